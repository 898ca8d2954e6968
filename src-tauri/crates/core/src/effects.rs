//! What the user's app would do for a delivery, and what is known of whether it already has. Effects are never run.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    DeliveryId,
    capture::Outcome,
    card::Card,
    failure::FailureClass,
    json::Fields,
    rules::{Kind, Obstacle, Rule},
    version::{Candidate, ObjectState},
};

crate::words! {
    EffectStatus {
        /// Nothing shows that it ran.
        Owed = 1 "owed",
        MayHaveRun = 2 "may_have_run",
        Done = 3 "done",
        /// A precondition fails.
        Blocked = 4 "blocked",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct PlannedEffect {
    pub name: String,
    pub does: String,
    pub status: EffectStatus,
    pub why: String,
}

/// A verified delivery about an object or one of its children, in any state.
#[derive(Clone, Debug)]
pub struct Relative {
    pub topic: String,
    /// About the object itself, not a child.
    pub own: bool,
    pub outcome: Outcome,
    pub failure: Option<FailureClass>,
    pub candidate: Candidate,
}

/// The status that all of a delivery's effects share, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Prospect {
    pub status: EffectStatus,
    pub why: String,
}

impl Prospect {
    pub fn effects(&self, rule: &Rule) -> Vec<PlannedEffect> {
        let plan = |effect: &crate::rules::Effect| PlannedEffect {
            name: effect.name.clone(),
            does: effect.does.clone(),
            status: self.status,
            why: self.why.clone(),
        };
        rule.effects.iter().map(plan).collect()
    }
}

/// Weighs a card's effects against every verified delivery about its object. `body` reads one of those; a body that
/// it cannot vouch for blocks the effects.
pub fn prospect<E>(
    card: &Card,
    rule: &Rule,
    relatives: &[Relative],
    body: impl FnMut(DeliveryId) -> Result<Option<Vec<u8>>, E>,
) -> Result<Prospect, E> {
    let found = |status, why: &str| Ok(Prospect { status, why: why.to_owned() });
    let attempts = || relatives.iter().filter(|other| other.own && Some(&other.topic) == card.topic.as_ref());
    if attempts().any(|attempt| attempt.outcome == Outcome::Succeeded) {
        return found(EffectStatus::Done, "the app finished a delivery of this event");
    }
    if let Some(why) = first_obstacle(card, rule, relatives, body)? {
        found(EffectStatus::Blocked, &why)
    } else if attempts().any(|attempt| attempt.failure == Some(FailureClass::Timeout)) {
        found(EffectStatus::MayHaveRun, "an attempt timed out")
    } else if attempts().any(|attempt| attempt.outcome == Outcome::Unknown) {
        found(EffectStatus::MayHaveRun, "a copy reached the app, with no word of its outcome")
    } else {
        found(EffectStatus::Owed, "no record that it ran")
    }
}

fn first_obstacle<E>(
    card: &Card,
    rule: &Rule,
    relatives: &[Relative],
    mut body: impl FnMut(DeliveryId) -> Result<Option<Vec<u8>>, E>,
) -> Result<Option<String>, E> {
    let unreadable = || Ok(Some("a delivery about it cannot be read, so its state is unchecked".into()));
    for obstacle in &rule.unless {
        for other in relatives.iter().filter(|other| obstacle.topic.as_ref() == Some(&other.topic)) {
            if obstacle.field.is_some() {
                let body = body(other.candidate.delivery)?;
                let Some(fields) = body.as_deref().and_then(Fields::of_body) else { return unreadable() };
                if !stands_in(&fields, obstacle) {
                    continue;
                }
            }
            return Ok(Some(obstacle.because.clone()));
        }
    }
    // A payload that was cut down to a few fields says nothing of the others, so each is read where it was last shown.
    let mut unanswered: Vec<_> = rule.unless.iter().filter(|obstacle| obstacle.topic.is_none()).collect();
    let mut states: Vec<_> = relatives.iter().filter(|other| other.own).map(|other| other.candidate).collect();
    while !unanswered.is_empty() && !states.is_empty() {
        let (newest, mut answered) = (ObjectState::of(states.iter().copied()).winners(), Vec::new());
        for state in &newest {
            if state.kind == Kind::Delete {
                return Ok(Some(format!("the {} was deleted", card.noun())));
            }
            let body = body(state.delivery)?;
            let Some(fields) = body.as_deref().and_then(Fields::of_body) else { return unreadable() };
            if let Some(obstacle) = unanswered.iter().find(|obstacle| stands_in(&fields, obstacle)) {
                return Ok(Some(obstacle.because.clone()));
            }
            answered.extend(unanswered.iter().copied().filter(|obstacle| is_shown(&fields, obstacle)));
        }
        unanswered.retain(|obstacle| !answered.contains(obstacle));
        states.retain(|state| newest.iter().all(|read| read.digest != state.digest));
    }
    Ok(None)
}

fn is_shown(fields: &Fields, obstacle: &Obstacle) -> bool {
    obstacle.field.as_ref().and_then(|path| fields.get(path.split(['.', '|']).next()?)).is_some()
}

fn stands_in(fields: &Fields, obstacle: &Obstacle) -> bool {
    obstacle.field.as_ref().and_then(|path| fields.at(path)).is_some_and(|value| {
        let text = value.scalar().unwrap_or(value.raw().into());
        obstacle.is.is_empty() || obstacle.is.iter().any(|barred| barred.eq_ignore_ascii_case(&text))
    })
}
