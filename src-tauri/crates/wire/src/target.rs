//! Where deliveries are sent or pulled from. A target may hold a password, so only its name is ever stored or shown.

use std::net::IpAddr;

use hookproof_core::{digest::Digest, scrub};
use reqwest::Url;
use serde::Deserialize;
use ts_rs::TS;

use crate::{Error, Result};

#[derive(Clone, Deserialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Target {
    Url { url: String },
    Bullmq { redis: String, queue: String, prefix: String },
    Sqs { queue_url: String, profile: Option<String> },
}

/// `example` shows what is wanted, and its scheme is the one that is taken, with or without TLS.
pub(crate) fn parse(text: &str, example: &str) -> Result<Url> {
    let schemes: &[&str] = if example == A_REDIS { &["redis", "rediss"] } else { &["http", "https"] };
    let url = Url::parse(text.trim()).ok().filter(|url| schemes.contains(&url.scheme()) && url.host_str().is_some());
    url.ok_or_else(|| match text.contains('@') {
        true => {
            Error::BadTarget("The address cannot be read. In a password, write / as %2F, # as %23 and ? as %3F.".into())
        }
        false => Error::BadTarget(format!("“{}” is not an address such as {example}.", scrub::url(text))),
    })
}

pub(crate) const AN_APP: &str = "http://127.0.0.1:3000/webhooks";
pub(crate) const A_REDIS: &str = "redis://127.0.0.1:6379";
pub(crate) const A_QUEUE: &str = "https://sqs.us-east-1.amazonaws.com/123456789012/webhooks";

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

impl Target {
    fn address(&self) -> Result<Url> {
        match self {
            Self::Url { url } => parse(url, AN_APP),
            Self::Bullmq { redis, .. } => parse(redis, A_REDIS),
            Self::Sqs { queue_url, .. } => parse(queue_url, A_QUEUE),
        }
    }

    /// Without any credential. It fails for an address that cannot be used.
    pub fn name(&self) -> Result<String> {
        let mut address = self.address()?;
        _ = (address.set_username(""), address.set_password(None));
        Ok(match self {
            Self::Url { .. } => match scrub::url(address.as_str()) {
                // Two addresses that differ only in what is not shown are still two targets.
                name if name.contains(scrub::DROPPED) => {
                    format!("{name} ({})", &Digest::of(address.as_str().as_bytes()).short()[..5])
                }
                name => name,
            },
            Self::Bullmq { queue, prefix, .. } => {
                format!("BullMQ queue {prefix}:{queue} on {}", scrub::url(address.as_str()))
            }
            Self::Sqs { .. } => format!("SQS queue {}{}", address.origin().ascii_serialization(), address.path()),
        })
    }

    pub fn port(&self) -> Option<u16> {
        self.address().ok()?.port_or_known_default()
    }

    pub fn is_loopback(&self) -> bool {
        self.address().is_ok_and(|url| is_loopback(&url))
    }
}
