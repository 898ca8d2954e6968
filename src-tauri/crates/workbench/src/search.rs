//! Looks for a query's free text through the bodies, on every core, with progress and a way to stop.

use hookproof_core::{
    DeliveryId,
    query::{Query, Term, Test},
};
use hookproof_store::Order;
use rayon::prelude::*;

use crate::{Job, Phase, Result, Workbench, bench::parse_query};

/// Each round takes twice as many deliveries as the last, so that a common text fills a page at once.
const FIRST_ROUND: u32 = 1024;
const LARGEST_ROUND: u32 = 65_536;
const LARGEST_PART: usize = 4096;

/// What the last search has learnt. A body never changes, so its next page, its count and a fresh look after new
/// deliveries read none twice.
#[derive(Default)]
pub(crate) struct Searched {
    /// The texts, and the marks that a restore and a removal of bodies move.
    subject: (Query, i64, i64),
    /// Whether each delivery matches, by its number.
    verdicts: Vec<Option<bool>>,
}

impl Searched {
    fn verdict(&self, id: DeliveryId) -> Option<bool> {
        self.verdicts.get(id as usize).copied().flatten()
    }

    fn note(&mut self, ids: impl IntoIterator<Item = DeliveryId>, verdict: bool) {
        for place in ids.into_iter().map(|id| id as usize) {
            self.verdicts.resize(self.verdicts.len().max(place + 1), None);
            self.verdicts[place] = Some(verdict);
        }
    }
}

impl Workbench {
    /// A query as a person typed it, with the deliveries that have its free text in place of that text.
    pub(crate) fn search(&self, query: &str, job: &Job) -> Result<Query> {
        self.search_for_page(query, None, None, job)
    }

    /// As [`Self::search`], but good only for the `limit` newest matches that follow `after`.
    pub(crate) fn search_for_page(
        &self,
        query: &str,
        after: Option<DeliveryId>,
        limit: Option<u32>,
        job: &Job,
    ) -> Result<Query> {
        let (mut cards, texts) = parse_query(query)?.cards_and_texts();
        if !texts.0.is_empty() {
            cards.0.push(Term::of(Test::Among(self.read_through(&cards, texts, after, limit, job)?)));
        }
        Ok(cards)
    }

    /// The deliveries that match both `cards` and `texts`, newest first, until there are `enough`.
    pub(crate) fn read_through(
        &self,
        cards: &Query,
        texts: Query,
        mut after: Option<DeliveryId>,
        enough: Option<u32>,
        job: &Job,
    ) -> Result<Vec<DeliveryId>> {
        let store = self.store_for(job)?;
        let subject = (texts, store.epoch()?, store.removals()?);
        let earlier = self.0.searched.lock().take_if(|earlier| earlier.subject == subject);
        let mut searched = earlier.unwrap_or(Searched { subject, verdicts: Vec::new() });
        let (mut found, mut round, mut done, mut total) = (Vec::new(), FIRST_ROUND, 0, None);
        while enough.is_none_or(|enough| found.len() < enough as usize) {
            let ids = store.first_ids(cards, Order::Arrival { after }, Some(round))?;
            let mut unread: Vec<_> = ids.iter().copied().filter(|id| searched.verdict(*id).is_none()).collect();
            unread.sort_unstable();
            let part = (unread.len() / rayon::current_num_threads() + 1).min(LARGEST_PART);
            let read = |ids| Ok(self.store_for(job)?.matches_among(&searched.subject.0, ids)?);
            let matches = unread.par_chunks(part).map(read).collect::<Result<Vec<_>>>()?;
            searched.note(unread.iter().copied(), false);
            searched.note(matches.concat(), true);
            found.extend(ids.iter().filter(|id| searched.verdict(**id) == Some(true)));
            if ids.len() < round as usize {
                break;
            }
            (after, done, round) = (ids.last().copied(), done + ids.len() as u64, LARGEST_ROUND.min(round * 2));
            if round == LARGEST_ROUND && !unread.is_empty() {
                total = Some(total.map_or_else(|| store.count(cards), Ok)?);
                job.report(Phase::Searching, done, total.map(|total| done.max(total as u64)));
            }
            job.go_on()?;
        }
        if total.is_some() {
            job.report(Phase::Searching, done, Some(done));
        }
        *self.0.searched.lock() = Some(searched);
        Ok(found)
    }
}
