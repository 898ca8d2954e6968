//! The register of subscriptions, set against what really arrives.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    api_version,
    capture::Capture,
    headers, scrub,
    time::{self, DAY, HOUR, Timestamp},
};

const RETIREMENT_NOTICE: i64 = 90 * DAY;
/// Topics that can rightly be quiet for ever.
const RARE: &[&str] =
    &["customers/data_request", "customers/redact", "shop/redact", "app/", "app_subscriptions/", "shop/update"];

crate::words! {
    Provenance {
        Toml = 1 "toml",
        Api = 2 "api",
        Typed = 3 "typed",
    }
}

crate::words! {
    Trouble {
        /// Gone from its source.
        Removed = 1 "removed",
        Silent = 2 "silent",
        Unregistered = 3 "unregistered",
        OldAddress = 4 "old_address",
        Drift = 5 "version_drift",
        Retiring = 6 "retiring",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Subscription {
    pub id: i64,
    pub topic: String,
    pub api_version: Option<String>,
    pub address: String,
    /// Absent for every shop.
    pub shop: Option<String>,
    pub environment: String,
    pub source: Provenance,
    pub owner: Option<String>,
    pub removed_at: Option<Timestamp>,
}

/// The verified deliveries that share a shop, topic, version and address.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    pub shop: String,
    pub topic: String,
    pub api_version: Option<String>,
    pub address: Option<String>,
    pub count: i64,
    pub first: Timestamp,
    pub last: Timestamp,
    /// The newest that failed: when it came, and its number.
    pub last_failure: Option<(Timestamp, i64)>,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Concern {
    pub trouble: Trouble,
    pub text: String,
    /// What to do first.
    pub first: &'static str,
    /// Selects its deliveries.
    pub query: String,
}

#[derive(Clone, Debug, Serialize, TS)]
#[ts(rename = "Registered")]
pub struct Standing {
    #[serde(flatten)]
    pub subscription: Subscription,
    pub receipts: i64,
    pub last_receipt: Option<Timestamp>,
    pub last_failure: Option<i64>,
    /// Why that one failed.
    pub last_error: Option<String>,
    pub concerns: Vec<Concern>,
    pub query: String,
}

/// Where a delivery was sent: its host, unless that is this computer or unknown, and its path.
pub fn address_of(capture: &Capture) -> Option<String> {
    let (host, path) = split(capture.url.as_deref()?);
    let forwarded = || ["x-forwarded-host", "host"].into_iter().find_map(|name| headers::find(&capture.headers, name));
    let host = Some(host).filter(|host| !host.is_empty()).or_else(forwarded).unwrap_or_default();
    let is_local = ["localhost", "127.", "[::1]", "0.0.0.0"].iter().any(|local| host.starts_with(local));
    Some(format!("{}{path}", if is_local { "" } else { host }).chars().take(200).collect())
}

fn split(address: &str) -> (&str, &str) {
    let address = address.split('?').next().unwrap_or_default();
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    address.split_at(address.find('/').unwrap_or(address.len()))
}

impl Subscription {
    fn covers(&self, stream: &Stream) -> bool {
        self.topic == stream.topic && self.shop.as_ref().is_none_or(|shop| *shop == stream.shop)
    }

    /// What is not known on either side is taken to agree.
    fn is_at(&self, stream: &Stream) -> bool {
        let own = scrub::url(&self.address);
        let Some((host, path)) = stream.address.as_deref().map(split) else { return true };
        // Pub/Sub can push to any address, so such a subscription is known only by the deliveries that have none.
        if !own.starts_with(['h', '/']) {
            return false;
        }
        let (own_host, own_path) = split(&own);
        own_path.trim_end_matches('/') == path.trim_end_matches('/')
            && (own_host.is_empty() || host.is_empty() || own_host.eq_ignore_ascii_case(host))
    }

    /// Whether two entries are one subscription.
    pub fn is(&self, other: &Self) -> bool {
        (&self.topic, &self.address, &self.shop, &self.environment, self.source)
            == (&other.topic, &other.address, &other.shop, &other.environment, other.source)
    }
}

fn concern(trouble: Trouble, text: String, query: String) -> Concern {
    let first = match trouble {
        Trouble::Removed => {
            "Subscribe again if that was not meant: Shopify deletes a subscription made by API after repeated failures."
        }
        Trouble::Silent => "Check in Shopify that it still exists, and reconcile the quiet time.",
        Trouble::Unregistered => "Register it, or remove the subscription in Shopify.",
        Trouble::OldAddress => "Keep the old address answering: Shopify's retries go there for four hours.",
        Trouble::Drift => "Deploy the registered version, or correct the register.",
        Trouble::Retiring => "Compare the payloads with a newer version's, and move to that.",
    };
    Concern { trouble, text, first, query }
}

/// Each subscription's standing, and the concerns that belong to none. Silence is measured up to the newest delivery of
/// any kind, so that an old archive does not look as if everything had stopped.
pub fn review(register: &[Subscription], streams: &[Stream], today: Timestamp) -> (Vec<Standing>, Vec<Concern>) {
    let word = crate::query::word;
    let (start, end) = (
        streams.iter().map(|stream| stream.first).min().unwrap_or(today),
        streams.iter().map(|stream| stream.last).max().unwrap_or(today),
    );
    let live = || register.iter().filter(|one| one.removed_at.is_none());
    let stand = |own: &Subscription| {
        let mine: Vec<_> = streams.iter().filter(|stream| own.covers(stream) && own.is_at(stream)).collect();
        let (receipts, last) =
            (mine.iter().map(|stream| stream.count).sum::<i64>(), mine.iter().max_by_key(|stream| stream.last));
        let query = [Some(word("topic", &own.topic)), own.shop.as_ref().map(|shop| word("shop", shop))]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
        let mut found = Vec::new();
        let first = mine.iter().map(|stream| stream.first).min().unwrap_or(start);
        let (quiet, usual) =
            last.map_or((end.since(start), 0), |last| (end.since(last.last), last.last.since(first) / receipts.max(1)));
        let patience = if receipts >= 50 { (20 * usual).max(6 * HOUR) } else { (10 * usual).max(7 * DAY) };
        if own.removed_at.is_some() {
            let is_replaced = live().any(|other| {
                other.topic == own.topic && other.shop == own.shop && other.environment == own.environment
            });
            found.extend((!is_replaced).then(|| (Trouble::Removed, format!("{} is gone from its source", own.topic))));
        } else if quiet > patience && !RARE.iter().any(|rare| own.topic.starts_with(rare)) {
            found.push((
                Trouble::Silent,
                format!("no {} has come in {}, while other deliveries have", own.topic, time::span(quiet)),
            ));
        }
        if let Some(version) = own.api_version.as_ref().filter(|_| own.removed_at.is_none()) {
            let is_registered = |arriving: &&String| {
                live().any(|other| other.topic == own.topic && other.api_version.as_ref() == Some(arriving))
            };
            let drifted = last.and_then(|last| last.api_version.as_ref()).filter(|arriving| !is_registered(arriving));
            found.extend(drifted.map(|arriving| {
                (Trouble::Drift, format!("{} is registered as {version}, and arrives as {arriving}", own.topic))
            }));
            let left = api_version::supported_until(version)
                .map(|until| until.since(today))
                .filter(|left| *left < RETIREMENT_NOTICE);
            let when = |left: i64| {
                if left < 0 {
                    "is past its twelve months".into()
                } else {
                    format!("is promised for {} more", time::span(left))
                }
            };
            found.extend(left.map(|left| (Trouble::Retiring, format!("API version {version} {}", when(left)))));
        }
        Standing {
            subscription: own.clone(),
            receipts,
            last_receipt: last.map(|last| last.last),
            last_failure: mine.iter().filter_map(|stream| stream.last_failure).max().map(|(_, id)| id),
            last_error: None,
            concerns: found.into_iter().map(|(trouble, text)| concern(trouble, text, query.clone())).collect(),
            query,
        }
    };

    // By topic and, where the topic is registered at another, by address.
    let mut strays = BTreeMap::<(&str, Option<&str>), (i64, Timestamp)>::new();
    for stream in streams
        .iter()
        .filter(|stream| !register.is_empty() && !live().any(|own| own.covers(stream) && own.is_at(stream)))
    {
        let elsewhere = stream.address.as_deref().filter(|_| live().any(|own| own.covers(stream)));
        let (count, last) = strays.entry((&stream.topic, elsewhere)).or_default();
        (*count, *last) = (*count + stream.count, stream.last.max(*last));
    }
    let stray = |((topic, address), (count, last)): ((&str, Option<&str>), (i64, Timestamp))| match (
        address,
        crate::explain::count(count, "delivery", "deliveries"),
    ) {
        (None, count) => (end.since(last) < 7 * DAY).then(|| {
            concern(
                Trouble::Unregistered,
                format!("{count} of {topic} came under no subscription"),
                word("topic", topic),
            )
        }),
        (Some(address), count) => (end.since(last) < DAY).then(|| {
            concern(
                Trouble::OldAddress,
                format!("{count} of {topic} came to {address}, which is not its address"),
                format!("{} {}", word("topic", topic), word("address", address)),
            )
        }),
    };
    (register.iter().map(stand).collect(), strays.into_iter().filter_map(stray).collect())
}

/// The subscriptions in a `shopify.app.toml`.
pub fn from_toml(text: &str, environment: &str) -> Result<Vec<Subscription>, String> {
    let file: toml::Table = text.parse().map_err(|error: toml::de::Error| error.to_string())?;
    let text_at = |table: &toml::Value, name: &str| table.get(name).and_then(toml::Value::as_str).map(String::from);
    let list_at =
        |table: &toml::Value, name: &str| table.get(name).and_then(toml::Value::as_array).cloned().unwrap_or_default();
    let words_at = |table: &toml::Value, name: &str| -> Vec<String> {
        list_at(table, name).iter().filter_map(|word| word.as_str().map(String::from)).collect()
    };
    let (base, mut found) = (file.get("application_url").and_then(toml::Value::as_str).unwrap_or_default(), Vec::new());
    let mut add = |section: &toml::Value, topic: String, uri: Option<String>| {
        let uri = uri.ok_or(format!("the subscription to {topic} has no uri"))?;
        let address =
            scrub::url(&if uri.starts_with('/') { format!("{}{uri}", base.trim_end_matches('/')) } else { uri });
        let (api_version, environment) = (text_at(section, "api_version"), environment.into());
        found.push(Subscription {
            id: 0,
            topic,
            api_version,
            address,
            shop: None,
            environment,
            source: Provenance::Toml,
            owner: None,
            removed_at: None,
        });
        Ok::<_, String>(())
    };
    if let Some(section) = file.get("webhooks") {
        for entry in list_at(section, "subscriptions") {
            [words_at(&entry, "topics"), words_at(&entry, "compliance_topics")]
                .concat()
                .into_iter()
                .try_for_each(|topic| add(section, topic, text_at(&entry, "uri")))?;
        }
        let older = [
            ("customer_data_request_url", "customers/data_request"),
            ("customer_deletion_url", "customers/redact"),
            ("shop_deletion_url", "shop/redact"),
        ];
        for (uri, topic) in older
            .into_iter()
            .filter_map(|(name, topic)| Some((text_at(section.get("privacy_compliance")?, name)?, topic)))
        {
            add(section, topic.into(), Some(uri))?;
        }
    }
    if let Some(section) = file.get("events") {
        for entry in [list_at(section, "subscription"), list_at(section, "subscriptions")].concat() {
            let kind = text_at(&entry, "topic").unwrap_or_default();
            words_at(&entry, "actions")
                .into_iter()
                .try_for_each(|action| add(section, format!("{kind}/{action}"), text_at(&entry, "uri")))?;
        }
    }
    if file.contains_key("webhooks") || file.contains_key("events") {
        Ok(found)
    } else {
        Err("it has neither [webhooks] nor [events]".into())
    }
}
