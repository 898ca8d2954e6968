//! What a person decides about dead letters, for one of them or for all that a query matches.

use hookproof_core::{card::Card, explain::count, query::NOBODY, state::State};
use hookproof_store::{Order, Writer};
use serde::Deserialize;
use ts_rs::TS;

use crate::{
    Code, Error, Job, Result, Workbench,
    bench::{actor, find_card, log, now, required},
    personal::{matching, veiled},
    pipeline::CHUNK_ITEMS,
};

const TEXT_LIMIT: usize = 2000;

#[derive(Deserialize, TS)]
#[serde(tag = "act", content = "text", rename_all = "snake_case")]
pub enum Decision {
    /// To this person, or to `nobody`.
    Assign(String),
    Note(String),
    /// With a reason, as is the next.
    Resolve(String),
    Reopen(String),
}

impl Decision {
    /// Whether the card was one that this applies to.
    fn apply(&self, writer: &Writer, card: &mut Card, text: &str, by: &str) -> Result<bool> {
        let is_open = matches!(card.state, State::DeadLetter | State::Reconcile);
        match self {
            Self::Assign(_) => {
                let owner = (!text.eq_ignore_ascii_case(NOBODY)).then(|| text.to_owned());
                if card.owner == owner || !(is_open || card.state == State::Isolated) {
                    return Ok(false);
                }
                card.owner = owner;
                writer.save_card(card)?;
                writer.add_event(card, now(), Some(&format!("{by} gave it to {text}")))?;
            }
            Self::Note(_) if !card.state.is_pending() => writer.add_event_by(card, now(), Some(text), Some(by))?,
            Self::Resolve(_) if is_open => {
                card.resolution = Some(veiled(writer, text)?);
                writer.move_card(card, State::Resolved, now(), &format!("by {by}: {text}"))?;
            }
            // One that a later success resolved has nothing left to do.
            Self::Reopen(_) if card.removal.is_none() && card.resolution.take().is_some() => {
                let state = if card.failure.is_some() { State::DeadLetter } else { State::Reconcile };
                writer.move_card(card, state, now(), &format!("reopened by {by}: {text}"))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Workbench {
    /// Gives how many of the matching cards it applied to.
    pub fn decide(&self, query: &str, decision: &Decision, job: &Job) -> Result<u64> {
        let (action, text, what, applies_to) = match decision {
            Decision::Assign(text) => ("dead.assign", text, "The owner", "open, with another owner"),
            Decision::Note(text) => ("dead.note", text, "The note", "judged"),
            Decision::Resolve(text) => {
                ("dead.resolve", text, "The reason", "a dead letter or waiting to be reconciled")
            }
            Decision::Reopen(text) => ("dead.reopen", text, "The reason", "one that a person resolved"),
        };
        let text = required(text, what)?;
        if text.len() > TEXT_LIMIT {
            return Err(Error::new(Code::BadInput, format!("{what} is longer than {TEXT_LIMIT} bytes.")));
        }
        let query = required(query, "The query")
            .map_err(|error| error.then("For all dead letters, write state:dead_letter."))?;
        let ids = self.store_for(job)?.ids(&self.search(&query, job)?, Order::Arrival { after: None })?;
        let store = self.store()?;
        let (by, mut applied) = (actor(&store)?, 0);
        // Each chunk commits with its own line in the audit log, and lets the listener write in between.
        for chunk in ids.chunks(4 * CHUNK_ITEMS) {
            applied += store.write(|writer| -> Result<u64> {
                let mut applied = 0;
                for id in chunk {
                    applied += u64::from(decision.apply(writer, &mut find_card(writer, *id)?, &text, &by)?);
                }
                let what = format!("{} {}", count(applied, "delivery", "deliveries"), matching(writer, &query)?);
                match decision {
                    _ if applied == 0 => {}
                    Decision::Assign(_) => log(writer, action, format!("{what}, to {text}"), None)?,
                    Decision::Note(_) => log(writer, action, what, None)?,
                    _ => log(writer, action, what, Some(&text))?,
                }
                Ok(applied)
            })?;
        }
        if applied == 0 {
            return Err(Error::new(Code::Refused, format!("Nothing that matches is {applies_to}.")));
        }
        Ok(applied)
    }
}
