//! The workspace on disk: one SQLite database that the window and the command line share.
//!
//! This crate stores and finds; it decides nothing. Reads are methods of [`Store`]. Writes are methods of [`Writer`],
//! which exists only inside a transaction.

mod archive;
pub mod audit;
mod backup;
pub mod batches;
mod cards;
mod connection;
pub mod desk;
pub mod erasure;
mod error;
mod integrity;
mod keys;
pub mod ledger;
mod migrate;
pub mod pack;
mod pruning;
mod queue;
pub mod reconciling;
pub mod registers;
pub mod runs;
mod search;
pub mod sending;
pub mod settings;
mod sieve;
mod terms;
mod text;
pub mod traffic;
mod twins;
mod values;

pub use archive::{Origin, Place};
pub use cards::Event;
pub use connection::{DATABASE, Store, Writer};
pub use error::{Error, Result};
pub use queue::{Indexed, Lane};
pub use search::Order;
