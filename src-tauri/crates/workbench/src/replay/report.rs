//! Reading a run. Its diffs are worked out when they are asked for, from the deliveries that it points at.

use hookproof_core::{
    DeliveryId,
    card::{Dedup, Version},
    diff::Change,
    digest::Digest,
    effects::PlannedEffect,
    payload::ObjectRef,
    review::{Ground, Standing},
    time::Timestamp,
    version::VersionDecision,
};
use hookproof_store::{
    Store,
    runs::{Run, RunItem},
};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Result, Workbench,
    bench::{find_card, log},
    bodies,
    held::Held,
    list::present,
    personal::veiled,
};

/// What a replay made of one delivery.
#[derive(Debug, Serialize, TS)]
pub struct RunLine {
    pub position: i64,
    pub id: DeliveryId,
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    pub shop: Option<String>,
    pub topic: Option<String>,
    pub object: Option<ObjectRef>,
    pub label: Option<String>,
    pub triggered_at: Option<Timestamp>,
    pub body_sha256: Option<Digest>,
    pub dedup: Dedup,
    pub version: Version,
    pub standing: Standing,
    pub ground: Ground,
    pub reason: String,
    /// What it changes, in a few words, if it is applied.
    pub gist: Option<String>,
    pub effects: Vec<PlannedEffect>,
    pub rule_version: Option<String>,
}

pub(crate) fn find_run(store: &Store, run: i64) -> Result<Run> {
    store.replay_run(run)?.ok_or_else(|| Error::not_found("run", run))
}

pub(super) fn shown(store: &Store, run: Run) -> Result<Run> {
    Ok(Run { query: veiled(store, &run.query)?, ..run })
}

pub(super) fn line(store: &Store, item: RunItem) -> Result<RunLine> {
    let card = present(store, find_card(store, item.delivery)?)?.card;
    let before = item.against.map(|id| Held::find(store, id)).transpose()?;
    Ok(RunLine {
        gist: (item.version == Some(VersionDecision::Applied)).then(|| bodies::gist(store, before.as_ref(), &card)),
        position: item.position,
        id: card.id,
        reference: card.reference,
        shop: card.shop,
        topic: card.topic,
        object: card.object,
        label: card.label,
        triggered_at: card.triggered_at,
        body_sha256: card.body_sha256,
        dedup: Dedup { decision: item.dedup, ..card.dedup },
        version: Version { decision: item.version, against: item.against, ..card.version },
        standing: item.ground.standing(),
        ground: item.ground,
        reason: item.reason,
        effects: item.effects,
        rule_version: item.rule_version,
    })
}

impl Workbench {
    /// Newest first.
    pub fn runs(&self) -> Result<Vec<Run>> {
        let store = self.store()?;
        store.runs()?.into_iter().map(|run| shown(&store, run)).collect()
    }

    pub fn run(&self, run: i64) -> Result<Run> {
        let store = self.store()?;
        shown(&store, find_run(&store, run)?)
    }

    pub fn replay_again(&self, run: i64, job: &crate::Job) -> Result<Run> {
        self.replay(&find_run(&*self.store()?, run)?.query, job)
    }

    /// Up to `limit` lines after position `after`, on one of `grounds`, or on any if that is empty.
    pub fn run_lines(&self, run: i64, grounds: &[Ground], after: i64, limit: u32) -> Result<Vec<RunLine>> {
        let store = self.store()?;
        find_run(&store, run)?;
        store.snapshot(|| {
            store.run_items(run, grounds, after, limit)?.into_iter().map(|item| line(&store, item)).collect()
        })
    }

    /// What a replayed delivery changed in the sandbox: nothing, unless it was applied.
    pub fn changes_of(&self, line: &RunLine) -> Result<Vec<Change>> {
        match line.version.decision {
            Some(VersionDecision::Applied) => Ok(self.diff_by_field(line.version.against, line.id)?.changes),
            _ => Ok(Vec::new()),
        }
    }

    pub fn remove_run(&self, run: i64) -> Result<Run> {
        let _batching = self.lock(crate::batch::BATCH_LOCK)?;
        self.store()?.write(|writer| {
            let found = find_run(writer, run)?;
            if let Some(batch) = writer.batches()?.iter().find(|batch| batch.run == run) {
                return Err(Error::new(Code::Refused, format!("Batch {} was made from run {run}.", batch.batch)));
            }
            writer.remove_run(run)?;
            log(writer, "run.remove", format!("run {run}"), None)?;
            Ok(found)
        })
    }
}
