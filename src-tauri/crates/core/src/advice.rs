//! What support staff may do with a dead letter, and whether another try is safe, in plain words.

use serde::Serialize;
use ts_rs::TS;

use crate::{
    effects::{EffectStatus, PlannedEffect},
    failure::FailureClass,
    review::{Ground, Standing},
};

crate::words! {
    Safety {
        Safe = 1 "safe",
        /// Its effects may have run already.
        MayRepeat = 2 "may_repeat",
        Unsafe = 3 "unsafe",
        /// Another try cannot help, or is already arranged.
        Needless = 4 "needless",
    }
}

/// A class of failure, for someone who does not read stack traces.
#[derive(Clone, Copy, Debug, Serialize, TS)]
pub struct Meaning {
    pub title: &'static str,
    pub means: &'static str,
    pub action: &'static str,
}

pub fn meaning(class: FailureClass) -> Meaning {
    use FailureClass::*;
    let (title, means, action) = match class {
        Timeout => (
            "Timed out",
            "Something gave up waiting, so the work may have been done all the same.",
            "Requeue once the slow service has recovered.",
        ),
        RateLimited => ("Rate limited", "A service asked the app to slow down.", "Requeue at a gentle pace."),
        Contention => {
            ("Lock conflict", "Two pieces of work got in each other's way.", "Requeue; this passes by itself.")
        }
        Unavailable => {
            ("Service down", "The app, or a service it needs, could not be reached.", "Requeue once it is back.")
        }
        Rejected => (
            "Refused",
            "The request was turned down, and the same request will be turned down again.",
            "Have a developer fix the cause, then requeue.",
        ),
        AppError => ("App error", "The app's own code failed.", "Have a developer fix the cause, then requeue."),
        InvalidPayload => {
            ("Unreadable body", "The body is not what its topic promises.", "Resolve it, or correct the topic's rule.")
        }
        MissingHeader | ConflictingHeader | UnknownShop | BodyMismatch | DigestMismatch | UnknownTopic | TooLarge
        | WrongTenant | NoTenant => {
            ("Isolated", "It was set aside before it could change anything.", "Have a developer open its card.")
        }
    };
    Meaning { title, means, action }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Advice {
    #[serde(flatten)]
    pub meaning: Meaning,
    pub safety: Safety,
    pub why: String,
}

/// `ground`, `reason` and `effects` are what a replay of this one delivery finds.
pub fn advise(class: FailureClass, ground: Ground, reason: &str, effects: &[PlannedEffect]) -> Advice {
    let mut meaning = meaning(class);
    let listed = || effects.iter().map(|effect| effect.does.to_lowercase()).collect::<Vec<_>>().join(", ");
    let (safety, why) = match (ground.standing(), effects.first()) {
        (Standing::Ready, None) => {
            (Safety::Safe, "It is the newest word on its object, and its topic does nothing once only.".into())
        }
        (Standing::Ready, Some(effect)) if effect.status == EffectStatus::MayHaveRun => {
            (Safety::MayRepeat, format!("Since {}, this could happen twice: {}.", effect.why, listed()))
        }
        (Standing::Ready, Some(_)) => {
            (Safety::Safe, format!("Nothing shows that this has happened yet: {}.", listed()))
        }
        (Standing::Held, _) => {
            meaning.action = "Resolve it, or let it into a batch with a reason of its own.";
            (Safety::Unsafe, format!("A batch would hold it: {reason}."))
        }
        (Standing::LeftOut, _) => {
            meaning.action = match ground {
                Ground::Taken => "Leave it to that batch.",
                Ground::Invalid => meaning.action,
                _ => "Resolve it.",
            };
            (Safety::Needless, format!("A batch would leave it out: {reason}."))
        }
    };
    Advice { meaning, safety, why }
}
