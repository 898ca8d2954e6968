//! Meets `customers/data_request` with one JSON file.

use std::path::Path;

use hookproof_core::{DeliveryId, explain::count, privacy::Demand};
use hookproof_formats::export::Draft;
use hookproof_store::{
    Store,
    erasure::{Copy, Fulfilment},
};
use serde::Serialize;
use serde_json::{json, value::RawValue};

use crate::{
    Code, Error, Job, Result, Workbench,
    bench::{actor, find_card, log, now},
    personal::note_copy,
};

#[derive(Serialize)]
struct Exported {
    #[serde(flatten)]
    about: serde_json::Value,
    /// As JSON if it is that, and otherwise as text.
    body: Option<Box<RawValue>>,
}

#[derive(Serialize)]
struct Document {
    #[serde(flatten)]
    about: serde_json::Value,
    deliveries: Vec<Exported>,
}

fn exported(store: &Store, id: DeliveryId) -> Result<Exported> {
    let card = find_card(store, id)?;
    let capture = store.capture(&card)?.unwrap_or_default();
    let notes: Vec<_> = store.history(&card)?.into_iter().filter_map(|event| event.author.and(event.note)).collect();
    let text = capture.body.as_deref().map(String::from_utf8_lossy);
    Ok(Exported {
        about: json!({
            "delivery": id, "topic": card.topic, "received_at": card.arrived_at(), "verified": card.is_genuine(),
            "body_sha256": card.body_sha256, "removal": card.removal, "error": capture.error, "notes": notes,
        }),
        body: text
            .and_then(|text| serde_json::from_str(&text).or_else(|_| serde_json::value::to_raw_value(&text)).ok()),
    })
}

impl Workbench {
    /// Writes all that the workspace holds on the request's customer.
    pub fn export_customer(&self, id: DeliveryId, file: &Path, job: &Job) -> Result<Fulfilment> {
        let (store, (plan, card, found)) = (self.store()?, self.prepare_privacy(id, job)?);
        if plan.request.demand != Demand::Data {
            return Err(Error::new(Code::Refused, format!("Delivery {id} asks for an erasure, and not for data.")));
        }
        let shop = card.shop.as_deref().unwrap_or_default();
        let read = store.gaps_about(shop, &found.objects().unwrap_or_default())?;
        let read: Vec<_> = read
            .into_iter()
            .map(|gap| json!({ "object": gap.object, "read_at": gap.read_at, "fields": gap.current }))
            .collect();
        let document = Document {
            about: json!({ "shop": shop, "customer": plan.request.customer, "exported_at": now(), "read_from_shopify": read }),
            deliveries: found.own.iter().map(|id| exported(&store, *id)).collect::<Result<_>>()?,
        };
        let failed = Error::file("write", file);
        let sealed = Draft::at(file)
            .and_then(|mut draft| draft.document(&document).and_then(|()| draft.seal()))
            .map_err(&failed)?;
        let copy =
            Copy { kind: "data export".into(), place: std::path::absolute(file)?.display().to_string(), at: now() };
        let done =
            Fulfilment { at: now(), by: actor(&store)?, deliveries: plan.deliveries, copies: vec![copy.clone()] };
        store.write(|writer| {
            note_copy(writer, &copy.kind, file, found.own)?;
            writer.put_fulfilment(&card, &done)?;
            log(
                writer,
                "privacy.export",
                format!("{} for request {id}, to {}", count(done.deliveries, "delivery", "deliveries"), copy.place),
                None,
            )
        })?;
        sealed.publish().map_err(&failed).map(|()| done)
    }
}
