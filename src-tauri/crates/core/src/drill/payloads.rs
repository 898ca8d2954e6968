//! The invented deliveries of a drill. Plain ones come through `JSON.stringify` unchanged, so that an app which writes
//! them again fails only the check for that.

use chrono::{FixedOffset, SecondsFormat};

use crate::{
    api_version,
    capture::Capture,
    fixture::edit::derived_id,
    headers::Header,
    rules::{Kind, Rules},
    signature::Signer,
    time::{SECOND, Timestamp},
};

pub const PRIVACY: [&str; 3] = ["customers/data_request", "customers/redact", "shop/redact"];

/// One version of one object.
#[derive(Clone)]
pub struct Specimen {
    pub topic: String,
    pub shop: String,
    pub id: u64,
    /// From 0. Each has its own time, note, price and status.
    pub version: u8,
    pub created_at: Timestamp,
    /// Of the times in the body, in hours.
    pub offset: i32,
    /// Raw JSON that ends the note.
    pub remark: String,
}

/// Whether a drill can make an object for this topic.
pub fn can_make(topic: &str) -> bool {
    let rule = Rules::shipped().exact(topic);
    PRIVACY.contains(&topic)
        || topic == "app/uninstalled"
        || rule.is_some_and(|found| found.rule.identity == ["id"] && found.rule.kind != Kind::Disconnect)
}

impl Specimen {
    fn updated_at(&self) -> Timestamp {
        Timestamp(self.created_at.0 / SECOND * SECOND + i64::from(self.version) * 60 * SECOND)
    }

    pub fn body(&self) -> String {
        let Self { id, version, shop, remark, .. } = self;
        let zone = FixedOffset::east_opt(self.offset * 3600).expect("an offset is within a day");
        let [created, updated] = [self.created_at, self.updated_at()]
            .map(|at| at.utc().with_timezone(&zone).to_rfc3339_opts(SecondsFormat::Secs, false));
        let rule = Rules::shipped().exact(&self.topic).map(|found| found.rule.clone());
        let gid = rule.as_ref().and_then(|rule| rule.gid.clone()).unwrap_or_default();
        let (mark, price, part) =
            (format!("drill-{id}-v{version}"), format!("{}.50", 19 + version), id % 1_000_000_000 + 7_000_000_000);
        let person =
            format!(r#""email":"{mark}@example.com","first_name":"Drill","last_name":"Customer","phone":null"#);
        let rest = match (self.topic.as_str(), gid.as_str()) {
            ("shop/redact", _) => return format!(r#"{{"shop_id":{part},"shop_domain":"{shop}"}}"#),
            ("app/uninstalled", _) => {
                return format!(r#"{{"id":{part},"name":"{mark}","myshopify_domain":"{shop}","domain":"{shop}"}}"#);
            }
            (topic @ ("customers/redact" | "customers/data_request"), _) => {
                let asked = if topic == PRIVACY[0] {
                    format!(r#""orders_requested":[],"data_request":{{"id":{id}}}"#)
                } else {
                    r#""orders_to_redact":[]"#.into()
                };
                return format!(
                    r#"{{"shop_id":{part},"shop_domain":"{shop}","customer":{{"id":{id},"email":"{mark}@example.com","phone":null}},{asked}}}"#
                );
            }
            _ if rule.as_ref().is_some_and(|rule| rule.kind == Kind::Delete) => {
                return format!(r#"{{"id":{id},"admin_graphql_api_id":"gid://shopify/{gid}/{id}"}}"#);
            }
            (topic, "Order" | "DraftOrder") => {
                let status = if topic == "orders/paid" {
                    "paid"
                } else {
                    ["pending", "authorized", "paid"][usize::from(*version).min(2)]
                };
                let item = format!(
                    r#"{{"id":{part},"product_id":7000000001,"variant_id":7000000002,"title":"Drill mug","sku":"DRILL-1","quantity":1,"price":"{price}"}}"#
                );
                format!(
                    r##""name":"#{id}","order_number":{part},"email":"{mark}@example.com","currency":"USD","financial_status":"{status}","fulfillment_status":null,"cancelled_at":null,"subtotal_price":"{price}","total_tax":"0.00","total_price":"{price}","test":true,"customer":{{"id":{part},{person}}},"line_items":[{item}],"refunds":[],"fulfillments":[]"##
                )
            }
            (_, "Customer") => format!(r#"{person},"state":"enabled","addresses":[]"#),
            _ => format!(
                r#""title":"{mark}","handle":"drill-{id}","status":"active","order_id":{part},"variants":[{{"id":{part},"sku":"DRILL-1","price":"{price}"}}]"#
            ),
        };
        format!(
            r#"{{"id":{id},"admin_graphql_api_id":"gid://shopify/{gid}/{id}","created_at":"{created}","updated_at":"{updated}","note":"{mark}{remark}","tags":"{mark}",{rest}}}"#
        )
    }

    /// The same specimen always has the same webhook id, in any shop.
    pub fn capture(&self, signer: &Signer) -> Capture {
        let id = derived_id(&[&self.topic, &self.id.to_string(), &self.version.to_string()]);
        let headers =
            vec![Header::new("Content-Type", "application/json"), Header::new("User-Agent", "Shopify-Captain-Hook")];
        let mut capture = Capture { headers, body: Some(self.body().into()), ..Capture::default() };
        let triggered = Timestamp(self.updated_at().0 + SECOND / 2).to_string();
        for (name, value) in [
            ("Topic", &*self.topic),
            ("Shop-Domain", &self.shop),
            ("API-Version", api_version::CURRENT),
            ("Triggered-At", &triggered),
            ("Event-Id", ""),
        ] {
            capture.set_header(name, value);
        }
        capture.renew_ids(&id);
        capture.sign(signer);
        capture
    }
}
