//! Files and pastes in, batches out. Readers only unwrap: none judges or repairs a delivery.

pub mod export;
pub mod lines;
pub mod record;
