//! Writes an approved batch to a folder: the deliveries as they came, a manifest, and the unresolved list.

use std::path::Path;

use hookproof_core::{DeliveryId, card::Card, digest::Digest, effects::EffectStatus, review::Ground};
use hookproof_formats::export::{Draft, Exported};
use hookproof_store::{
    batches::{Approval, BatchItem, Export, ItemStatus},
    runs::Run,
};
use serde::Serialize;
use ts_rs::TS;

use super::{find_batch, items_in, revise};
use crate::{
    Code, Error, Result, Workbench,
    bench::{actor, find_capture, find_card, log, now},
    replay::find_run,
};

const MANIFEST_FORMAT: u32 = 1;

#[derive(Debug, Serialize, TS)]
pub struct ExportReport {
    pub batch: i64,
    pub folder: String,
    pub exported: usize,
    /// Approved, but no longer safe. These are among the unresolved.
    pub lapsed: usize,
    pub unresolved: usize,
}

#[derive(Serialize)]
struct Manifest<'a> {
    format: u32,
    batch: i64,
    run: Run,
    approval: &'a Approval,
    exported_by: &'a str,
    exported_at: hookproof_core::time::Timestamp,
    deliveries_sha256: Digest,
    unresolved_sha256: Digest,
    unresolved: usize,
    items: Vec<Listed>,
}

/// An item of the manifest or of the unresolved list.
#[derive(Serialize)]
struct Listed {
    delivery: DeliveryId,
    #[serde(rename = "ref")]
    reference: Option<String>,
    shop: Option<String>,
    topic: Option<String>,
    webhook_id: Option<String>,
    body_sha256: Option<Digest>,
    body_bytes: i64,
    signature: hookproof_core::signature::Verdict,
    status: ItemStatus,
    ground: Ground,
    reason: String,
    effects: Option<EffectStatus>,
    waiver: Option<String>,
}

impl Listed {
    fn new(card: Card, item: BatchItem) -> Self {
        let Card { reference, shop, topic, webhook_id, body_sha256, body_bytes, signature, .. } = card;
        let BatchItem { delivery, status, ground, reason, effects, waiver, .. } = item;
        Self {
            delivery,
            reference,
            shop,
            topic,
            webhook_id,
            body_sha256,
            body_bytes,
            signature: signature.verdict,
            status,
            ground,
            reason,
            effects,
            waiver,
        }
    }
}

impl Workbench {
    /// Exports the items whose approval still holds, and marks them as handed off. With `again`, a batch whose files
    /// were lost is exported once more, after the same review.
    pub fn export_batch(&self, batch: i64, folder: &Path, again: bool) -> Result<ExportReport> {
        let (_batching, store) = (self.begin_batching()?, self.store()?);
        let found = find_batch(&store, batch)?;
        let refuse = |message: String, next: &str| Err(Error::new(Code::Refused, message).then(next));
        let Some(approval) = &found.approval else {
            return refuse(format!("Batch {batch} is not approved."), "Approve it first, with a reason.");
        };
        if let Some(earlier) = found.export.as_ref().filter(|_| !again) {
            let next = "Requeuing two exports would run everything twice. If those files are lost, export it again.";
            return refuse(format!("Batch {batch} was already exported to {}.", earlier.folder), next);
        }
        let standing: std::collections::HashSet<_> =
            revise::review_again(self, &store, &found)?.into_values().collect();
        let (members, mut unresolved): (Vec<_>, Vec<_>) = items_in(&store, batch, &[])?
            .into_iter()
            .partition(|item| ItemStatus::MEMBERS.contains(&item.status) && standing.contains(&item.delivery));
        unresolved.retain(|item| item.status != ItemStatus::Succeeded);
        if members.is_empty() {
            return refuse(format!("No approval in batch {batch} still holds."), "Replay again, and make a new batch.");
        }

        let failed = Error::file("export to", folder);
        std::fs::create_dir_all(folder).map_err(&failed)?;
        let draft = |name| Draft::new(folder, name).map_err(&failed);
        let (mut deliveries, mut left, mut manifest) =
            (draft("deliveries.jsonl")?, draft("unresolved.jsonl")?, draft("manifest.json")?);
        let mut items = Vec::new();
        for item in &members {
            let card = find_card(&store, item.delivery)?;
            deliveries.line(&Exported::from(&find_capture(&store, &card)?)).map_err(&failed)?;
            items.push(Listed::new(card, BatchItem { status: ItemStatus::HandedOff, ..item.clone() }));
        }
        for item in &unresolved {
            left.line(&Listed::new(find_card(&store, item.delivery)?, item.clone())).map_err(&failed)?;
        }
        let (deliveries, left) = (deliveries.seal().map_err(&failed)?, left.seal().map_err(&failed)?);
        let report = ExportReport {
            batch,
            folder: std::path::absolute(folder)?.display().to_string(),
            exported: members.len(),
            lapsed: unresolved.iter().filter(|item| item.status == ItemStatus::Lapsed).count(),
            unresolved: unresolved.len(),
        };
        let export =
            Export { by: actor(&store)?, at: now(), folder: report.folder.clone(), deliveries: members.len() as i64 };
        let contents = Manifest {
            format: MANIFEST_FORMAT,
            batch,
            run: find_run(&store, found.run)?,
            approval,
            exported_by: &export.by,
            exported_at: export.at,
            deliveries_sha256: deliveries.digest,
            unresolved_sha256: left.digest,
            unresolved: report.unresolved,
            items,
        };
        let manifest = manifest.document(&contents).and_then(|()| manifest.seal()).map_err(&failed)?;

        // The hand-off is recorded before the files get their names, so no export ever exists unrecorded.
        store.write(|writer| {
            let note = format!("handed off in batch {batch}; its outcome is unknown");
            members
                .into_iter()
                .try_for_each(|item| revise::advance(writer, batch, item, ItemStatus::HandedOff, &note))?;
            writer.set_export(batch, &export)?;
            log(writer, "batch.export", format!("{} of batch {batch} to {}", report.exported, report.folder), None)
        })?;
        [deliveries, left, manifest].into_iter().try_for_each(|file| file.publish()).map_err(&failed)?;
        Ok(report)
    }
}
