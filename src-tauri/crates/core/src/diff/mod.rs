//! What differs between two bodies, by field and by line.

mod fields;
mod lines;

pub use fields::{Change, ChangeKind, FieldDiff, by_field, by_value};
pub use lines::{Line, Piece, Row, side_by_side};
