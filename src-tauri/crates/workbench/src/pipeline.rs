//! Overlaps the two halves of a bulk operation: work that any core can do, and work that must be done in order.

use std::{sync::mpsc, thread};

use hookproof_core::{DeliveryId, capture::Capture, card::Card};
use hookproof_store::{Store, pack};
use rayon::prelude::*;

use crate::{Job, Result, Workbench, bench::find_card};

/// A chunk ends at whichever of these comes first, which bounds both memory and the time a write lock is held.
pub const CHUNK_ITEMS: usize = 4096;
pub const CHUNK_BYTES: usize = 8 << 20;

/// Runs `produce` on another thread, and `consume` on this one with each chunk that it sends. Sending gives `false`
/// once the consumer has failed.
pub fn overlap<Chunk: Send>(
    produce: impl FnOnce(&dyn Fn(Chunk) -> bool) -> Result<()> + Send,
    consume: impl FnMut(Chunk) -> Result<()>,
) -> Result<()> {
    let (chunks, waiting) = mpsc::sync_channel(1);
    thread::scope(|scope| {
        let producer = scope.spawn(move || produce(&|chunk| chunks.send(chunk).is_ok()));
        let consumed = waiting.into_iter().try_for_each(consume);
        consumed.and(producer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

impl Workbench {
    /// Splits a range of deliveries' numbers over the cores, each with a connection of its own.
    pub(crate) fn in_parts<T: Send>(
        &self,
        (first, last): (DeliveryId, DeliveryId),
        job: &Job,
        work: impl Fn(&Store, (DeliveryId, DeliveryId)) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let size = ((last - first) / rayon::current_num_threads() as i64 + 1).max(CHUNK_ITEMS as i64);
        let starts: Vec<_> = (first..=last).step_by(size as usize).collect();
        starts.into_par_iter().map(|start| work(&*self.store_for(job)?, (start, last.min(start + size - 1)))).collect()
    }

    /// Reads stored deliveries back, gives each to `work` on any core, and the results to `consume` in order.
    /// `work` gets no capture for a frame that is damaged, and must check the body's digest itself.
    pub(crate) fn reread<T: Send>(
        &self,
        ids: &[DeliveryId],
        work: impl Fn(Card, Option<Capture>) -> T + Sync,
        consume: impl FnMut(Vec<T>) -> Result<()>,
    ) -> Result<()> {
        let mut ids = ids.iter();
        let mut next_chunk = || -> Result<Option<Vec<T>>> {
            let (store, mut chunk, mut bytes) = (self.store()?, Vec::new(), 0);
            store.snapshot(|| -> Result<()> {
                while chunk.len() < CHUNK_ITEMS / 2
                    && bytes < CHUNK_BYTES
                    && let Some(id) = ids.next()
                {
                    let (card, packed) = (find_card(&store, *id)?, store.packed(*id)?);
                    bytes += packed.len();
                    chunk.push((card, packed));
                }
                Ok(())
            })?;
            let unpack = |(card, packed): (Card, Vec<u8>)| {
                let capture = pack::restore(&card, &packed);
                work(card, capture)
            };
            Ok((!chunk.is_empty()).then(|| chunk.into_par_iter().map(unpack).collect()))
        };
        overlap(
            |send| {
                while next_chunk()?.is_some_and(send) {}
                Ok(())
            },
            consume,
        )
    }
}
