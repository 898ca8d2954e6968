//! Files and pastes in, batches out. Readers only unwrap: none judges or repairs a delivery.
//!
//! Reading has two halves. [`read`] goes through a source once, in bounded memory, and cuts it into [`Piece`]s.
//! [`Piece::open`] turns a piece into entries, and can run on any thread.

mod containers;
mod entry;
pub mod export;
pub mod fixtures;
mod json;
pub mod junit;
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

/// A small text file, in UTF-8 or in whatever its byte order mark names.
pub fn read_text(path: &std::path::Path) -> std::io::Result<String> {
    std::io::read_to_string(
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(std::fs::File::open(path)?),
    )
}
