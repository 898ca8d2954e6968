//! Each operation of Hookproof, written once as a method of [`Workbench`]. The window and the command line only
//! translate arguments and results.

pub mod batch;
mod bench;
pub mod bodies;
pub mod card;
pub mod check;
mod context;
mod demo;
mod error;
pub mod import;
mod intake;
mod job;
mod keychain;
pub mod keys;
pub mod lab;
pub mod list;
pub mod listen;
mod pipeline;
pub mod replay;
mod rules;
mod settings;
pub mod timeline;
mod vouch;

pub use bench::Workbench;
pub use error::{Code, Error, Result};
pub use hookproof_formats::{Columns, Role, Source};
pub use hookproof_store::{
    audit::Act,
    batches::{Approval, Batch, ItemStatus},
    ledger::LedgerObject,
    runs::Run,
    settings::{Settings, View},
};
pub use job::{Job, Phase, Progress};
