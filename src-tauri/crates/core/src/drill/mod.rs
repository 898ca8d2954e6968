//! What a drill sends, what it concludes from an app's state, and what it advises. Sending is not done here.

mod checks;
pub mod payloads;
pub mod state;

pub use checks::{Check, advice};
