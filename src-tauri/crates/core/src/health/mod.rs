//! Health as charts over time, and the alerts that follow from them.

mod alerts;
mod charts;

pub use alerts::{Alert, Circumstances, alerts};
pub use charts::{Chart, Grid, Sample, Series, Tally, Unit};
