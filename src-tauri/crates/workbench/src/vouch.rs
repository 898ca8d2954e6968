//! A person's word in place of a signature, for one import.

use hookproof_core::{
    DeliveryId,
    capture::Capture,
    card::{Card, Signature},
    query::{Query, Term, Test},
    signature::Verdict,
    state::State,
    vocabulary::Word,
};
use hookproof_store::{Lane, Order};

use crate::{
    Code, Error, Job, Result, Workbench,
    bench::{actor, log, now, required},
    intake::{IMPORT_LOCK, drain},
};

/// Any of these passes a delivery that a person can vouch for.
pub fn unverifiable() -> Vec<Test> {
    Verdict::ALL.iter().copied().filter(|verdict| verdict.can_be_vouched_for()).map(Test::Signature).collect()
}

impl Workbench {
    /// Lets the deliveries of an import that have no signature, or no key, go on. Gives their number.
    pub fn vouch(&self, import: i64, reason: &str, job: &Job) -> Result<u64> {
        let reason = required(reason, "The reason")?;
        let _importing = self.lock(IMPORT_LOCK)?;
        self.catch_up_holding_lock(job)?;
        let query = Query(vec![Term::of(Test::Import(import)), Term { negated: false, any_of: unverifiable() }]);
        match self.vouch_holding_lock(
            import,
            self.store()?.ids(&query, Order::Arrival { after: None })?,
            &reason,
            job,
        )? {
            0 => Err(Error::new(
                Code::Refused,
                format!("Import {import} has nothing to vouch for. A mismatch cannot be vouched for."),
            )),
            vouched => Ok(vouched),
        }
    }

    pub(crate) fn vouch_holding_lock(
        &self,
        import: i64,
        mut ids: Vec<DeliveryId>,
        reason: &str,
        job: &Job,
    ) -> Result<u64> {
        ids.sort_unstable();
        ids.dedup();
        let store = self.store()?;
        let (context, note) = (self.context(&store)?, format!("{} vouched for it: {reason}", actor(&store)?));
        let vouch = |card: Card, capture: Option<Capture>| {
            let signature = Signature { verdict: Verdict::Vouched, ..card.signature.clone() };
            let capture =
                capture.filter(|_| card.state == State::Isolated && card.signature.verdict.can_be_vouched_for())?;
            let inspection = context.inspect_again(&Card { signature, ..card.clone() }, &capture)?;
            (inspection.card.signature.verdict == Verdict::Vouched).then_some((card, inspection))
        };
        let mut vouched = 0;
        self.reread(&ids, vouch, |chunk| {
            store.write(|writer| {
                for (card, inspection) in chunk.iter().flatten() {
                    if vouched == 0 {
                        log(writer, "import.vouch", format!("import {import}"), Some(reason))?;
                    }
                    writer.add_event(card, now(), Some(&note))?;
                    writer.enqueue_again(card.state, inspection)?;
                    vouched += 1;
                }
                Ok(())
            })
        })?;
        drain(&store, Lane::Imported, job)?;
        Ok(vouched)
    }
}
