//! One request as it was captured, before anything is decided about it.

use std::borrow::Cow;

use crate::{
    digest::{Digest, Digester},
    envelope::Envelope,
    headers::Header,
    message::{Credentials, Message},
    scrub,
    signature::{Keyring, Signer},
    time::Timestamp,
    vocabulary::Word,
};

/// The largest body that is kept.
pub const BODY_LIMIT: usize = 16 << 20;

crate::words! {
    /// What the user's app made of a delivery. A 200 shows only receipt, so it is `unknown`.
    #[derive(Default)]
    Outcome {
        #[default]
        Unknown = 0 "unknown",
        Succeeded = 1 "succeeded",
        Failed = 2 "failed",
    }
}

crate::words! {
    /// A channel on which Shopify may deliver without a signature.
    Channel {
        EventBridge = 1 "eventbridge",
        PubSub = 2 "pubsub",
    }
}

/// What a requeue needs to know of one envelope.
#[derive(Clone, Debug, PartialEq, serde::Serialize, ts_rs::TS)]
pub struct Layer {
    pub form: String,
    /// Names, and values as JSON text.
    pub fields: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Capture {
    /// The source's own id for this record.
    pub reference: Option<String>,
    pub received_at: Option<Timestamp>,
    pub url: Option<String>,
    pub headers: Vec<Header>,
    /// Absent when the body was past [`BODY_LIMIT`].
    pub body: Option<Vec<u8>>,
    pub succeeded: bool,
    pub error: Option<String>,
    pub reply_status: Option<u16>,
    pub attempts: Option<u32>,
    pub channel: Option<Channel>,
    /// The source had parsed the body, so these bytes are its print of it.
    pub parsed: bool,
    /// The queues' envelopes that it came in, the outermost first.
    pub envelope: Vec<Layer>,
    pub message: Option<Box<Message>>,
    /// What [`crate::tenant::Guard::claim`] made of its address, if it came to a guarded listener.
    pub tenant: Option<String>,
}

impl Capture {
    pub fn outcome(&self) -> Outcome {
        if self.error.is_some() || self.reply_status.is_some_and(|status| !(200..300).contains(&status)) {
            Outcome::Failed
        } else if self.succeeded {
            Outcome::Succeeded
        } else {
            Outcome::Unknown
        }
    }

    /// Sets one of Shopify's headers, named without its prefix, in place of any that it has.
    pub fn set_header(&mut self, name: &str, value: &str) {
        let is_it = |header: &Header| header.shopify_name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let place = self.headers.iter().position(is_it);
        let is_event = self.headers.iter().any(|header| header.name.eq_ignore_ascii_case("shopify-topic"));
        let new = format!("{}Shopify-{name}", if is_event { "" } else { "X-" });
        let header = Header::new(place.map_or(new, |place| self.headers[place].name.clone()), value);
        self.headers.retain(|header| !is_it(header));
        self.headers.insert(place.unwrap_or(self.headers.len()), header);
    }

    /// With the length that its headers declare.
    pub fn set_body(&mut self, body: Vec<u8>) {
        let lengths = self.headers.iter_mut().filter(|header| header.name.eq_ignore_ascii_case("content-length"));
        lengths.for_each(|header| header.value = Some(body.len().to_string()));
        self.body = Some(body);
    }

    pub fn sign(&mut self, signer: &Signer) {
        self.set_header("Hmac-Sha256", &signer.sign(self.body.as_deref().unwrap_or_default()));
    }

    pub fn is_signed_by(&self, signer: &Signer) -> bool {
        let header = Envelope::read(&self.headers).signatures.first().copied().unwrap_or_default();
        signer.signed(self.body.as_deref().unwrap_or_default(), header)
    }

    /// Makes it a new event.
    pub fn renew_ids(&mut self, webhook_id: &str) {
        self.set_header("Webhook-Id", webhook_id);
        if self.headers.iter().filter_map(Header::shopify_name).any(|name| name.eq_ignore_ascii_case("event-id")) {
            self.set_header("Event-Id", &crate::fixture::edit::derived_id(&[webhook_id]));
        }
    }

    /// Also where the body names the shop, after which it has to be signed again.
    pub fn move_to_shop(&mut self, shop: &str) {
        let old = Envelope::read(&self.headers).shop.map(|old| format!("\"{old}\""));
        let body = self.body.as_deref().and_then(|body| str::from_utf8(body).ok());
        if let Some(moved) = old.zip(body).map(|(old, body)| body.replace(&old, &format!("\"{shop}\""))) {
            self.set_body(moved.into());
        }
        self.set_header("Shop-Domain", shop);
    }

    /// Removes what must not be stored: values of headers off the allow-list, tokens, and the secrets of `keys`.
    pub fn drop_credentials(&mut self, added_headers: &[String], keys: &Keyring) {
        let secrets: Vec<_> = keys.secrets().collect();
        if let Some(message) = self.message.take() {
            let withheld = self.headers.iter().filter(|header| !header.is_kept(added_headers));
            let credentials = Credentials {
                body: self.body.as_deref().unwrap_or_default(),
                names: withheld.clone().map(|header| header.name.as_str()).collect(),
                values: withheld.filter_map(|header| header.value.as_deref()).chain(secrets.iter().copied()).collect(),
            };
            self.message = message.without(&credentials).map(Box::new);
        }
        self.headers.iter_mut().filter(|header| !header.is_kept(added_headers)).for_each(|header| header.value = None);
        self.url = self.url.as_deref().map(scrub::url);
        let values = self.headers.iter_mut().filter_map(|header| header.value.as_mut());
        let wrappings = self.envelope.iter_mut().flat_map(|layer| &mut layer.fields).map(|(_, value)| value);
        for text in values.chain(wrappings).chain(&mut self.error).chain(&mut self.url) {
            if let Cow::Owned(scrubbed) = scrub::text(text) {
                *text = scrubbed;
            }
            for secret in &secrets {
                if text.contains(secret) {
                    *text = text.replace(secret, scrub::DROPPED);
                }
            }
        }
    }

    /// Equal for two readings of one record: its ref, time, headers (in any order or case), body and outcome.
    /// Attempts are left out, because a queue counts each look at a message. A job that has failed anew is
    /// a new record.
    pub fn fingerprint(&self, body: Option<Digest>) -> i64 {
        let mut headers: Vec<_> = (self.headers.iter())
            .map(|header| {
                (header.name.to_ascii_lowercase(), header.value.as_deref().filter(|_| header.is_always_kept()))
            })
            .collect();
        headers.sort_unstable();
        let mut digester = Digester::default();
        digester.part(self.reference.as_deref().unwrap_or_default());
        digester.part(self.received_at.unwrap_or_default().0.to_le_bytes());
        digester.part(body.unwrap_or_default().0);
        digester.part([self.outcome().code()]);
        digester.part(self.error.as_deref().unwrap_or_default());
        if let Some(failed_at) = self.message.as_ref().and_then(|message| message.failed_at()) {
            digester.part(failed_at.0.to_le_bytes());
        }
        for (name, value) in headers {
            digester.part(name);
            digester.part(value.unwrap_or_default());
        }
        i64::from_le_bytes(digester.finish().prefix())
    }
}
