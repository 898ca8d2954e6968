//! Headers as an ordered list with repeats, and the allow-list of those whose values are stored.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Header {
    pub name: String,
    /// Absent when the header is not on the allow-list.
    pub value: Option<String>,
}

impl Header {
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: name.into(), value: Some(value.into()) }
    }

    /// What follows `X-Shopify-` or `Shopify-`, for one of Shopify's own headers.
    pub fn shopify_name(&self) -> Option<&str> {
        after(after(&self.name, "x-").unwrap_or(&self.name), "shopify-")
    }

    /// Whether the value is on the allow-list, or among the `added` names.
    pub fn is_kept(&self, added: &[String]) -> bool {
        self.is_always_kept() || added.iter().any(|name| self.name.eq_ignore_ascii_case(name))
    }

    /// Whether the value is stored in every workspace, whatever a user has added to the list.
    pub fn is_always_kept(&self) -> bool {
        match self.shopify_name() {
            Some(name) => !CREDENTIAL_ENDINGS.iter().any(|ending| ends_with(name, ending)),
            None => {
                KEPT.iter().any(|kept| self.name.eq_ignore_ascii_case(kept))
                    || KEPT_PREFIXES.iter().any(|prefix| after(&self.name, prefix).is_some())
            }
        }
    }
}

const CREDENTIAL_ENDINGS: &[&str] = &["token", "secret", "key", "password"];
const KEPT_PREFIXES: &[&str] = &["content-", "x-b3-"];
const KEPT: &[&str] = &[
    "user-agent",
    "accept",
    "accept-encoding",
    "transfer-encoding",
    "host",
    "via",
    "forwarded",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-port",
    "x-forwarded-proto",
    "x-real-ip",
    "cf-connecting-ip",
    "cf-ray",
    "traceparent",
    "tracestate",
    "b3",
    "sentry-trace",
    "x-request-id",
    "x-correlation-id",
    "x-amzn-trace-id",
    "x-cloud-trace-context",
];

fn after<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    name.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}

fn ends_with(name: &str, ending: &str) -> bool {
    name.get(name.len().saturating_sub(ending.len())..).is_some_and(|end| end.eq_ignore_ascii_case(ending))
}

/// The first value of the header with this name, in any case.
pub fn find<'a>(headers: &'a [Header], name: &str) -> Option<&'a str> {
    headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?.value.as_deref()
}
