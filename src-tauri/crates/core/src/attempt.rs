//! One try at handing a delivery to a target, and what its answer means.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    capture::Outcome,
    failure::{FailureClass, classify},
    scrub,
    signature::Verdict,
    time::Timestamp,
};

/// How much of a reply is kept, in characters.
pub const REPLY_LIMIT: usize = 2000;

crate::words! {
    Reception {
        Acknowledged = 1 "acknowledged",
        Failed = 2 "failed",
        /// No answer came, so the target may have acted all the same.
        Unknown = 3 "unknown",
    }
}

crate::words! {
    Purpose {
        Forward = 1 "forward",
        PassThrough = 2 "pass_through",
        Batch = 3 "batch",
        ByHand = 4 "by_hand",
    }
}

impl Purpose {
    /// Whether such an attempt is the delivery's real way to its app. The others only show what an app makes of it.
    pub fn counts(self) -> bool {
        matches!(self, Self::Forward | Self::Batch)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Answer {
    pub result: Reception,
    /// Absent when it was acknowledged.
    pub class: Option<FailureClass>,
    /// Absent unless the target answered over HTTP.
    pub status: Option<u16>,
    /// The start of the reply, or why there was none.
    pub reply: String,
    pub micros: i64,
    /// The wait that the target asked for, in nanoseconds.
    #[serde(skip)]
    pub retry_after: Option<i64>,
}

impl Answer {
    pub fn new(class: Option<FailureClass>, reply: &str) -> Self {
        let result = match class {
            None => Reception::Acknowledged,
            Some(FailureClass::Timeout) => Reception::Unknown,
            Some(_) => Reception::Failed,
        };
        let reply = scrub::reply(reply.trim()).chars().take(REPLY_LIMIT).collect();
        Self { result, class, status: None, reply, micros: 0, retry_after: None }
    }

    pub fn of_status(status: u16, reply: &str) -> Self {
        let class = (!(200..300).contains(&status)).then(|| classify(None, Some(status)));
        Self { status: Some(status), ..Self::new(class, reply) }
    }

    /// For an attempt that was begun by a process that then died.
    pub fn never_heard() -> Self {
        Self::new(Some(FailureClass::Timeout), "Hookproof stopped before the answer came")
    }

    pub fn is_worth_retrying(&self) -> bool {
        self.class.is_some_and(|class| class != FailureClass::Rejected)
    }

    /// In one line: "answered 503: try later".
    pub fn summary(&self) -> String {
        let line = self.reply.lines().next().filter(|line| !line.starts_with('<')).unwrap_or_default();
        let line: String = line.chars().take(200).collect();
        match self.status {
            Some(status) if line.is_empty() => format!("answered {status}"),
            Some(status) => format!("answered {status}: {line}"),
            None => line,
        }
    }

    /// What is wrong with an app that answers so to a delivery with this verdict.
    pub fn disagreement(&self, verdict: Verdict) -> Option<&'static str> {
        match (verdict, self.status?) {
            (Verdict::Mismatch | Verdict::Missing, 200..300) => {
                Some("Your app accepted a delivery that no key signed.")
            }
            (Verdict::Valid, 401 | 403) => Some("Your app refused a correctly signed delivery."),
            (_, 300..=399) => Some("Your app redirected, which Shopify counts as a failure."),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct SendAttempt {
    pub at: Timestamp,
    pub purpose: Purpose,
    pub batch: Option<i64>,
    pub target: String,
    /// Absent while it is under way, and if its process died.
    pub answer: Option<Answer>,
}

/// How the attempts to forward or requeue a delivery stand.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Sent {
    /// Of the last one.
    pub result: Reception,
    pub error: Option<String>,
    pub tries: u32,
}

impl Sent {
    /// For a delivery that was given up before any attempt.
    pub fn never(why: &str) -> Self {
        Self { result: Reception::Failed, error: Some(why.into()), tries: 0 }
    }
}

impl Outcome {
    /// What is known of the app's work once Hookproof's own attempts are counted in.
    pub fn after(self, sent: Option<Reception>) -> Self {
        match (self, sent) {
            (Self::Succeeded, _) | (_, None) => self,
            (_, Some(Reception::Failed)) => Self::Failed,
            (_, Some(_)) => Self::Unknown,
        }
    }
}
