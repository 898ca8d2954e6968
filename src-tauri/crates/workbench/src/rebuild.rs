//! Makes the ledger, the search index and the queue anew, from the archive and from what people have decided.

use hookproof_core::{DeliveryId, capture::Capture, card::Card, explain::count, judge};
use hookproof_store::{Order, ledger::Posting};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Job, Phase, Result, Workbench,
    bench::{log, parse_query},
    context::Context,
    intake::IMPORT_LOCK,
};

#[derive(Debug, Default, Serialize, TS)]
pub struct Rebuilt {
    pub deliveries: u64,
    pub facts: usize,
    /// Those that had not been judged, and now are.
    pub queued: u64,
}

impl Workbench {
    /// No card moves, and nothing changes unless all of it does.
    pub fn rebuild(&self, job: &Job) -> Result<Rebuilt> {
        let (_held, store) = ((self.exclude_listeners()?, self.lock(IMPORT_LOCK)?), self.store()?);
        let (context, mut report) = (Context::keyless(&store)?, Rebuilt::default());
        // Of two copies, the ledger holds the first that it is given, which must be one that still has its body.
        let in_order =
            |query| -> Result<Vec<DeliveryId>> { Ok(store.ids(&parse_query(query)?, Order::Arrival { after: None })?) };
        let mut ids = [in_order("is:erased,pruned")?, in_order("-is:erased,pruned")?].concat();
        ids.reverse();
        let with_email = |card: Card, capture: Option<Capture>| {
            (capture.and_then(|capture| context.inspect_again(&card, &capture)?.email), card)
        };
        let wrong_sieves = self.wrong_sieves(job)?;
        store.write(|writer| {
            writer.clear_derived()?;
            writer.mend_sieves(&wrong_sieves)?;
            self.reread(&ids, with_email, |chunk| {
                let mut ledger = Posting::begin(writer);
                for (_, card) in chunk.iter().filter(|(_, card)| card.is_genuine() && !card.state.is_pending()) {
                    judge::post_again(card, &mut ledger)?;
                    ledger.file(card)?;
                }
                ledger.finish()?;

                report.deliveries += chunk.len() as u64;
                report.queued += chunk.iter().filter(|(_, card)| card.state.is_pending()).count() as u64;
                writer.index_again(chunk)?;
                job.report(Phase::Judging, report.deliveries, Some(ids.len() as u64));
                job.go_on()
            })?;
            let (mut ledger, facts) = (Posting::begin(writer), writer.confirmed_gaps()?);
            for (gap, fact) in facts.iter().filter_map(|gap| Some((gap, gap.comparison.fact.as_ref()?))) {
                ledger.confirm(&gap.shop, &gap.object, fact.candidate(gap.number))?;
                report.facts += 1;
            }
            ledger.finish()?;
            log(writer, "workspace.rebuild", count(report.deliveries, "delivery", "deliveries"), None)
        })?;
        self.catch_up_holding_lock(job).map(|_| report)
    }
}
