//! What the headers claim. None of it is signed.

use crate::headers::{self, Header};

#[derive(Debug, Default)]
pub struct Envelope<'a> {
    /// Every signature header, in order.
    pub signatures: Vec<&'a str>,
    pub shop: Option<&'a str>,
    pub topic: Option<&'a str>,
    /// Present in the Events format only.
    pub action: Option<&'a str>,
    pub webhook_id: Option<&'a str>,
    pub event_id: Option<&'a str>,
    pub triggered_at: Option<&'a str>,
    pub api_version: Option<&'a str>,
    pub test: Option<&'a str>,
    pub content_type: Option<&'a str>,
    pub content_length: Option<u64>,
    /// A header that identifies the delivery and came twice with different values.
    pub conflict: Option<&'a str>,
}

impl<'a> Envelope<'a> {
    pub fn read(headers: &'a [Header]) -> Self {
        let mut envelope = Self {
            content_type: headers::find(headers, "content-type"),
            content_length: headers::find(headers, "content-length").and_then(|length| length.trim().parse().ok()),
            ..Self::default()
        };
        for header in headers {
            let (Some(name), Some(value)) = (header.shopify_name(), &header.value) else { continue };
            let value = value.trim_matches([' ', '\t']);
            if value.is_empty() {
                continue;
            }
            let (slot, identifies) = match name.to_ascii_lowercase().as_str() {
                "hmac-sha256" => {
                    envelope.signatures.push(value);
                    continue;
                }
                "shop-domain" => (&mut envelope.shop, true),
                "topic" => (&mut envelope.topic, true),
                "action" => (&mut envelope.action, true),
                "webhook-id" => (&mut envelope.webhook_id, true),
                "triggered-at" => (&mut envelope.triggered_at, true),
                "event-id" => (&mut envelope.event_id, false),
                "api-version" => (&mut envelope.api_version, false),
                "test" => (&mut envelope.test, false),
                _ => continue,
            };
            if !slot.get_or_insert(value).eq_ignore_ascii_case(value) && identifies {
                envelope.conflict = Some(&header.name);
            }
        }
        envelope
    }

    /// The topic that rules are looked up by: `orders/paid`, or `Product/update` in the Events format.
    pub fn full_topic(&self) -> Option<String> {
        match (self.topic?, self.action) {
            (topic, Some(action)) if !topic.contains('/') => Some(format!("{topic}/{}", action.to_ascii_lowercase())),
            (topic, _) => Some(topic.to_owned()),
        }
    }
}

/// A shop's domain in lower case, without a port or a trailing dot.
pub fn normalise_shop(shop: &str) -> String {
    let shop = shop.trim();
    let host = shop.rsplit_once(':').filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
    host.map_or(shop, |(host, _)| host).trim_end_matches('.').to_ascii_lowercase()
}

/// The `north` of `north.myshopify.com`; nothing for any other kind of domain.
pub fn shop_handle(shop: &str) -> Option<&str> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_';
    shop.strip_suffix(".myshopify.com").filter(|handle| !handle.is_empty() && handle.bytes().all(allowed))
}
