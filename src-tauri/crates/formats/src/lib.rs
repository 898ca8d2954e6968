//! Files and pastes in, batches out. Readers only unwrap: none judges or repairs a delivery.
//!
//! Reading has two halves. [`read`] goes through a source once, in bounded memory, and cuts it into [`Piece`]s.
//! [`Piece::open`] turns a piece into entries, and can run on any thread.

mod containers;
mod entry;
pub mod export;
mod json;
pub mod parcel;
pub mod sheet;
mod table;
mod text;
mod window;

pub use containers::{Source, read};
pub use entry::{Content, Entry, Found, Piece};
pub use table::{Columns, Question, Role};

/// The most that one record may take in its source: room for the largest body in base64 or with many escapes.
pub const RECORD_LIMIT: usize = 40 << 20;

/// For a source in which nothing was found.
pub const LOOKED_FOR: &str = "Hookproof looked for a body with Shopify's headers (a topic, a webhook id or an HMAC) in \
    JSON, HAR, AWS, Pub/Sub and BullMQ messages, ngrok, webhook.site and Hookdeck exports, HTTP requests, curl \
    commands, CSV and logs.";
