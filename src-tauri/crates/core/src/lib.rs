//! Every decision Hookproof makes, as pure functions: no I/O, and no clock but the one that bounds a diff's effort.
//!
//! A delivery is first [inspected](inspect::inspect) on its own (signature, envelope, payload), which can run on any
//! thread, and then [judged](judge::judge) against a ledger. The listener, import and replay all take these two steps.

pub mod advice;
pub mod api_version;
pub mod attempt;
pub mod capture;
pub mod card;
pub mod cause;
pub mod dedup;
pub mod diagnosis;
pub mod diff;
pub mod digest;
pub mod drill;
pub mod effects;
pub mod envelope;
pub mod explain;
pub mod failure;
pub mod findings;
pub mod fixture;
pub mod headers;
pub mod health;
pub mod inspect;
pub mod json;
pub mod judge;
pub mod message;
pub mod payload;
pub mod personal;
pub mod privacy;
pub mod query;
pub mod reconcile;
pub mod review;
pub mod rules;
pub mod sandbox;
pub mod schedule;
pub mod scrub;
pub mod signature;
pub mod state;
pub mod subscription;
pub mod tenant;
pub mod time;
pub mod version;
pub mod vocabulary;
pub mod wrapping;

/// A delivery's number in its workspace.
pub type DeliveryId = i64;
