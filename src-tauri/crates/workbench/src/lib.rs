//! Each operation of Hookproof, written once as a method of [`Workbench`]. The window and the command line only
//! translate arguments and results.

pub mod backup;
pub mod batch;
mod bench;
pub mod bodies;
pub mod card;
pub mod check;
mod context;
mod demo;
pub mod desk;
pub mod drill;
mod error;
pub mod fixtures;
pub mod guard;
pub mod handler;
pub mod health;
pub mod held;
pub mod import;
mod intake;
mod job;
mod keychain;
pub mod keys;
pub mod lab;
pub mod list;
pub mod listen;
pub mod outage;
mod personal;
mod pipeline;
pub mod privacy;
mod pull;
pub mod rebuild;
pub mod reconcile;
pub mod replay;
pub mod retention;
pub mod rules;
mod search;
mod send;
mod settings;
pub mod shops;
pub mod subscriptions;
pub mod timeline;
mod vouch;

pub use bench::Workbench;
pub use error::{Code, Error, Result};
pub use hookproof_formats::{Columns, Role, Source, parcel::Packing, read_text};
pub use hookproof_store::{
    audit::Act,
    batches::{Approval, Batch, ItemStatus},
    erasure::{Copy, Fulfilment},
    ledger::LedgerObject,
    reconciling::{Connection, Gap, Reconciliation},
    registers::Outage,
    runs::Run,
    sending::{Pause, PauseField},
    settings::{Settings, View},
};
pub use hookproof_wire::Target;
pub use job::{Job, Phase, Progress};
