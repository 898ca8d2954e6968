//! Personal values are masked until a person asks to see them. That is audited, and so is each file that they go to.

use std::{collections::HashSet, path::Path};

use hookproof_core::{DeliveryId, attempt::SendAttempt, card::Card, digest::Digest, personal::Veil};
use hookproof_store::{Store, Writer, erasure::Copy};

use crate::{
    Result, Workbench,
    bench::{find_card, log, now},
};

/// What this process has been asked to show.
#[derive(Default)]
pub(crate) struct Revealed {
    everything: bool,
    deliveries: HashSet<DeliveryId>,
}

pub fn veil_of(store: &Store) -> Result<Veil> {
    Ok(Veil { salt: Digest::of_parts([store.salt()?, "veil".into()]) })
}

/// What someone typed, without the emails and phone numbers in it.
pub fn veiled(store: &Store, text: &str) -> Result<String> {
    Ok(veil_of(store)?.text(text, b""))
}

pub fn matching(store: &Store, query: &str) -> Result<String> {
    Ok(format!("matching {}", veiled(store, query)?))
}

/// An app's reply can quote the payload.
pub fn veiled_attempt(store: &Store, card: &Card, attempt: &SendAttempt) -> Result<SendAttempt> {
    let mut attempt = attempt.clone();
    if let Some(answer) = attempt.answer.as_mut().filter(|answer| answer.reply.len() > 2) {
        let body = store.capture(card)?.and_then(|capture| capture.body).unwrap_or_default();
        answer.reply = veil_of(store)?.text(&answer.reply, &body);
    }
    Ok(attempt)
}

/// Records where these deliveries' bodies went, so that an erasure can say where they still are.
pub fn note_copy(writer: &Writer, kind: &str, place: &Path, ids: impl IntoIterator<Item = DeliveryId>) -> Result<()> {
    let mut ids: Vec<_> = ids.into_iter().collect();
    ids.sort_unstable();
    let ranges: Vec<_> = ids.chunk_by(|a, b| b - a <= 1).map(|run| (run[0], run[run.len() - 1])).collect();
    let place = std::path::absolute(place)?.display().to_string();
    Ok(writer.note_copy(&Copy { kind: kind.into(), place, at: now() }, &ranges)?)
}

impl Workbench {
    /// Shows these deliveries' personal values in this process, until [`Self::conceal`].
    pub fn reveal(&self, ids: &[DeliveryId]) -> Result<()> {
        let ids: Vec<_> = ids.iter().copied().filter(|id| !self.is_revealed(*id)).collect();
        if !ids.is_empty() {
            self.store()?.write(|writer| {
                ids.iter().try_for_each(|id| {
                    log(writer, "delivery.reveal", format!("delivery {}", find_card(writer, *id)?.id), None)
                })
            })?;
        }
        self.0.revealed.lock().deliveries.extend(ids);
        Ok(())
    }

    /// As [`Self::reveal`], for all that a run's report shows.
    pub fn reveal_run(&self, run: i64) -> Result<()> {
        self.run(run)?;
        self.store()?.write(|writer| log(writer, "run.reveal", format!("run {run}"), None))?;
        self.0.revealed.lock().everything = true;
        Ok(())
    }

    pub fn conceal(&self) {
        *self.0.revealed.lock() = Revealed::default();
    }

    /// A confirmed fact has nothing to hide.
    pub fn is_revealed(&self, id: DeliveryId) -> bool {
        let revealed = self.0.revealed.lock();
        id < 0 || revealed.everything || revealed.deliveries.contains(&id)
    }

    /// Nothing if all of them are revealed.
    pub(crate) fn veil_over(&self, store: &Store, ids: impl IntoIterator<Item = DeliveryId>) -> Result<Option<Veil>> {
        ids.into_iter().any(|id| !self.is_revealed(id)).then(|| veil_of(store)).transpose()
    }
}
