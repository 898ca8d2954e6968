//! Shopify's quarterly API versions.

use chrono::{Months, NaiveDate, NaiveTime};

use crate::time::Timestamp;

/// The version that Hookproof writes its own deliveries and queries in.
pub const CURRENT: &str = "2027-01";

/// When the twelve months that Shopify promises a version are over. Nothing for one such as `unstable`.
pub fn supported_until(version: &str) -> Option<Timestamp> {
    let released: NaiveDate = format!("{}-01", version.trim()).parse().ok()?;
    Timestamp::of(&released.checked_add_months(Months::new(12))?.and_time(NaiveTime::MIN).and_utc())
}
