//! A person's word that findings are true. Each then stands in the ledger as a fact, and never as a delivery.

use hookproof_core::{
    explain::count,
    judge::resting_state,
    reconcile::in_terms_of,
    state::State,
    version::{ObjectState, VersionDecision},
};
use hookproof_store::{Writer, ledger::Posting, reconciling::Gap};
use serde::Serialize;
use ts_rs::TS;

use super::find_reconciliation;
use crate::{
    Code, Error, Result, Workbench,
    bench::{actor, log, now, required},
    pipeline::CHUNK_ITEMS,
};

#[derive(Debug, Default, Serialize, TS)]
pub struct Confirmed {
    pub confirmed: u64,
    /// Cards that have left `reconcile`.
    pub settled: u64,
    /// Those that stay there, because what was read does not tell their versions apart.
    pub unsettled: u64,
}

impl Confirmed {
    pub fn sentence(&self) -> String {
        let settled = (self.settled > 0).then(|| format!(" {} settled.", count(self.settled, "card is", "cards are")));
        let left = (self.unsettled > 0).then(|| {
            format!(
                " {} as what was read does not tell their versions apart.",
                count(self.unsettled, "card stays,", "cards stay,")
            )
        });
        format!(
            "Confirmed {}.{}{}",
            count(self.confirmed, "finding", "findings"),
            settled.unwrap_or_default(),
            left.unwrap_or_default()
        )
    }

    fn settle(&mut self, writer: &Writer, gap: &Gap, held: &ObjectState, by: &str) -> Result<()> {
        let Some(entry) = writer.entry(&gap.shop, &gap.object)? else { return Ok(()) };
        let (winners, fields) = (held.winners(), gap.current.as_deref().unwrap_or_default());
        let (_, cards) = writer.cards_about(&entry, 0, u32::MAX)?;
        for mut card in
            cards.into_iter().filter(|card| card.state == State::Reconcile && card.object.as_ref() == Some(&gap.object))
        {
            let body = writer.capture(&card)?.and_then(|capture| capture.body).unwrap_or_default();
            let is_what_was_read =
                card.version.updated_at == gap.updated_at && in_terms_of(fields, &body) == fields.as_bytes();
            let decision = match (winners.iter().any(|winner| Some(winner.digest) == card.body_sha256), winners.len()) {
                (true, 2..) => {
                    self.unsettled += 1;
                    continue;
                }
                (true, _) => VersionDecision::Applied,
                (false, _) if is_what_was_read => VersionDecision::Applied,
                (false, _) => VersionDecision::Stale,
            };
            (card.version.decision, card.version.against) = (Some(decision), Some(-gap.number));
            let note = format!("settled by what Shopify showed, which {by} confirmed");
            writer.move_card(&mut card, resting_state(Some(decision)), now(), &note)?;
            self.settled += 1;
        }
        Ok(())
    }
}

impl Workbench {
    /// Confirms these findings or, with none given, all that are open and have a fact. One that has none, such as an
    /// object that is not visible, is only marked as looked at.
    pub fn confirm_findings(&self, id: i64, numbers: &[i64], reason: &str) -> Result<Confirmed> {
        let (reason, store) = (required(reason, "The reason")?, self.store()?);
        let (by, mut report, mut after) = (actor(&store)?, Confirmed::default(), 0);
        find_reconciliation(&store, id)?;
        let is_chosen =
            |gap: &&Gap| if numbers.is_empty() { gap.comparison.fact.is_some() } else { numbers.contains(&gap.number) };
        while let gaps @ [.., last] = &store.gaps(id, &[], after, CHUNK_ITEMS as u32)?[..] {
            after = last.number;
            store.write(|writer| -> Result<()> {
                let (mut ledger, before) = (Posting::begin(writer), report.confirmed);
                for gap in gaps.iter().filter(is_chosen) {
                    let was_open = writer.confirm_gap(gap.number, &by)?;
                    report.confirmed += u64::from(was_open);
                    if let Some(fact) = gap.comparison.fact.as_ref().filter(|_| was_open) {
                        report.settle(
                            writer,
                            gap,
                            &ledger.confirm(&gap.shop, &gap.object, fact.candidate(gap.number))?,
                            &by,
                        )?;
                    }
                }
                ledger.finish()?;
                let what =
                    format!("{} of reconciliation {id}", count(report.confirmed - before, "finding", "findings"));
                if report.confirmed > before { log(writer, "reconcile.confirm", what, Some(&reason)) } else { Ok(()) }
            })?;
        }
        if report.confirmed == 0 {
            let next = "One that is not visible has nothing to confirm: look at it in Shopify, and mark it as checked by its number.";
            return Err(
                Error::new(Code::Refused, format!("Reconciliation {id} has no such finding that is open.")).then(next)
            );
        }
        Ok(report)
    }
}
