//! The register of subscriptions: filling it, and setting it against what has arrived.

use std::{collections::HashMap, path::Path};

use hookproof_core::{
    api_version, explain,
    query::Query,
    scrub,
    subscription::{self, Concern, Provenance, Standing, Stream, Subscription},
    time::Timestamp,
};
use hookproof_store::Store;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Code, Error, Job, Result, Workbench,
    bench::{find_card, log, now, required},
    context::rules_of,
    keys::shop_domain,
    shops::{find_connection, why},
};

#[derive(Debug, Serialize, TS)]
pub struct Register {
    pub subscriptions: Vec<Standing>,
    /// Traffic that belongs to none of them.
    pub strays: Vec<Concern>,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct Registration {
    pub added: usize,
    pub kept: usize,
    /// Gone from the source. They stay in the register, marked so.
    pub removed: usize,
    /// The topics among them that no rule knows.
    pub unknown: Vec<String>,
}

impl Registration {
    pub fn sentence(&self) -> String {
        let unknown = (!self.unknown.is_empty())
            .then(|| format!(" No rule knows {}: check the spelling.", self.unknown.join(", ")));
        format!("{} added, {} as before, {} gone.{}", self.added, self.kept, self.removed, unknown.unwrap_or_default())
    }
}

#[derive(Deserialize, TS)]
pub struct TypedSubscription {
    pub topic: String,
    pub address: String,
    pub api_version: Option<String>,
    pub shop: Option<String>,
    pub environment: Option<String>,
    pub owner: Option<String>,
}

fn given(text: Option<&str>) -> Option<String> {
    text.map(str::trim).filter(|text| !text.is_empty()).map(String::from)
}

fn find_subscription(store: &Store, id: i64) -> Result<Subscription> {
    store.subscriptions()?.into_iter().find(|one| one.id == id).ok_or_else(|| Error::not_found("subscription", id))
}

/// Makes the part of the register that `is_from_source` picks say what `read` says.
fn merge(
    store: &Store,
    read: Vec<Subscription>,
    is_from_source: impl Fn(&Subscription) -> bool,
    source: &str,
) -> Result<Registration> {
    store.write(|writer| {
        let (earlier, mut report) = (writer.subscriptions()?, Registration::default());
        for (_, new) in read.iter().enumerate().filter(|(place, new)| !read[..*place].iter().any(|other| other.is(new)))
        {
            let old = earlier.iter().find(|old| old.is(new));
            let owner = earlier
                .iter()
                .filter(|old| is_from_source(old) && old.topic == new.topic)
                .find_map(|old| old.owner.clone());
            writer.put_subscription(&Subscription { id: old.map_or(0, |old| old.id), owner, ..new.clone() })?;
            *if old.is_some() { &mut report.kept } else { &mut report.added } += 1;
        }
        for old in earlier
            .iter()
            .filter(|old| is_from_source(old) && old.removed_at.is_none() && !read.iter().any(|new| new.is(old)))
        {
            writer.put_subscription(&Subscription { removed_at: Some(now()), ..old.clone() })?;
            report.removed += 1;
        }
        let rules = rules_of(writer)?;
        report.unknown.extend(read.iter().map(|new| new.topic.clone()).filter(|topic| rules.get(topic).is_none()));
        let what = format!("{source}: {} added, {} gone", report.added, report.removed);
        log(writer, "subscription.read", what, None).map(|()| report)
    })
}

impl Workbench {
    /// Without `environment`, it is the NAME of `shopify.app.NAME.toml`.
    pub fn read_subscriptions_file(&self, file: &Path, environment: Option<&str>) -> Result<Registration> {
        let name = file.file_stem().and_then(|name| name.to_str()?.strip_prefix("shopify.app."));
        let environment = given(environment).or(given(name)).unwrap_or("default".into());
        let read = subscription::from_toml(&crate::read_text(file).map_err(Error::file("read", file))?, &environment)
            .map_err(|why| {
            Error::new(Code::BadInput, format!("{} cannot be read: {}.", file.display(), why.trim_end()))
        })?;
        let is_from_source = |one: &Subscription| one.source == Provenance::Toml && one.environment == environment;
        merge(&*self.store()?, read, is_from_source, &file.display().to_string())
    }

    /// Shopify lists only those that this app has made by API.
    pub fn fetch_subscriptions(&self, shop: &str, environment: Option<&str>, job: &Job) -> Result<Registration> {
        let store = self.store()?;
        let (connection, topics) = (find_connection(&store, shop)?, rules_of(&store)?.summaries());
        let (mut listed, shop) = (Vec::new(), &connection.shop);
        let fetched = self.admin(&connection).and_then(|mut admin| {
            let mut after = None;
            loop {
                let page = admin.subscriptions(after.as_deref(), &|| job.is_cancelled())?;
                listed.extend(page.items);
                let Some(cursor) = page.cursor else { break Ok(()) };
                after = Some(cursor);
            }
        });
        fetched.or_else(|failure| {
            Err(Error::new(Code::Unreachable, format!("{shop} cannot be read: {}.", why(failure)?)))
        })?;
        let is_from_source = |one: &Subscription| one.source == Provenance::Api && one.shop.as_ref() == Some(shop);
        let earlier = store.subscriptions()?.into_iter().find(is_from_source).map(|one| one.environment);
        let environment = given(environment).or(earlier).unwrap_or("production".into());
        let subscription = |[topic, address, version]: [String; 3]| Subscription {
            id: 0,
            topic: (topics.iter().find(|known| known.topic.replace(['/', '.'], "_").eq_ignore_ascii_case(&topic)))
                .map_or(topic.to_lowercase(), |known| known.topic.clone()),
            api_version: Some(version),
            address: scrub::url(&address),
            shop: Some(shop.clone()),
            environment: environment.clone(),
            source: Provenance::Api,
            owner: None,
            removed_at: None,
        };
        merge(&store, listed.into_iter().map(subscription).collect(), is_from_source, shop)
    }

    pub fn add_subscription(&self, typed: &TypedSubscription) -> Result<Subscription> {
        let new = Subscription {
            id: 0,
            topic: required(&typed.topic, "The topic")?,
            api_version: given(typed.api_version.as_deref()),
            address: scrub::url(&required(&typed.address, "The address")?),
            shop: given(typed.shop.as_deref()).map(|shop| shop_domain(&shop)).transpose()?,
            environment: given(typed.environment.as_deref()).unwrap_or("production".into()),
            source: Provenance::Typed,
            owner: given(typed.owner.as_deref()),
            removed_at: None,
        };
        if let Some(version) = new
            .api_version
            .as_ref()
            .filter(|version| api_version::supported_until(version).is_none() && *version != "unstable")
        {
            return Err(Error::new(
                Code::BadInput,
                format!("“{version}” is not an API version, such as {}.", api_version::CURRENT),
            ));
        }
        self.store()?.write(|writer| {
            if rules_of(writer)?.get(&new.topic).is_none() {
                return Err(Error::new(Code::BadInput, format!("No rule knows the topic “{}”.", new.topic))
                    .then("Write it as orders/create, or add a rule for it."));
            } else if writer.subscriptions()?.iter().any(|old| old.is(&new)) {
                return Err(Error::new(Code::Refused, "That subscription is already in the register."));
            }
            log(writer, "subscription.add", format!("{} at {}", new.topic, new.address), None)?;
            Ok(Subscription { id: writer.put_subscription(&new)?, ..new })
        })
    }

    /// An empty owner is none.
    pub fn own_subscription(&self, id: i64, owner: &str) -> Result<Subscription> {
        self.store()?.write(|writer| {
            let owned = Subscription { owner: given(Some(owner)), ..find_subscription(writer, id)? };
            writer.put_subscription(&owned)?;
            log(
                writer,
                "subscription.own",
                format!("{}, to {}", owned.topic, owned.owner.as_deref().unwrap_or("nobody")),
                None,
            )
            .map(|()| owned)
        })
    }

    pub fn remove_subscription(&self, id: i64) -> Result<Subscription> {
        self.store()?.write(|writer| {
            let found = find_subscription(writer, id)?;
            writer.remove_subscription(id)?;
            log(writer, "subscription.remove", format!("{} at {}", found.topic, found.address), None).map(|()| found)
        })
    }

    pub fn register(&self, job: &Job) -> Result<Register> {
        let store = self.store()?;
        let mut register = store.subscriptions()?;
        register.sort_by(|a, b| (&a.topic, &a.shop).cmp(&(&b.topic, &b.shop)));
        let streams = if register.is_empty() { Vec::new() } else { self.streams(&store, job)? };
        let (mut subscriptions, strays) = subscription::review(&register, &streams, now());
        for line in &mut subscriptions {
            line.last_error =
                line.last_failure.map(|id| find_card(&store, id)).transpose()?.map(|card| explain::reason(&card));
        }
        Ok(Register { subscriptions, strays })
    }

    fn streams(&self, store: &Store, job: &Job) -> Result<Vec<Stream>> {
        let parts = self.in_parts((1, store.last_delivery()?), job, |store, range| {
            let mut streams = HashMap::<_, Stream>::new();
            store.each_brief(&Query::default(), range, &Default::default(), |brief| {
                let (one, at) = (&brief.sample, Timestamp(brief.sample.at));
                if one.verdict.is_some_and(|verdict| verdict.is_trusted()) {
                    let key = (one.shop, one.topic, brief.api_version, brief.address);
                    let stream = streams.entry(key).or_insert_with(|| Stream { first: at, ..Stream::default() });
                    (stream.count, stream.first, stream.last) =
                        (stream.count + 1, stream.first.min(at), stream.last.max(at));
                    stream.last_failure = stream.last_failure.max(one.failure.map(|_| (at, brief.id)));
                }
            })?;
            Ok(streams)
        })?;
        let name = |id: Option<i64>| id.map(|id| store.name_of(id)).transpose().map(Option::flatten);
        let named = |((shop, topic, version, address), stream)| {
            let (shop, topic) = (name(Some(shop))?.unwrap_or_default(), name(Some(topic))?.unwrap_or_default());
            Ok(Stream { shop, topic, api_version: name(version)?, address: name(address)?, ..stream })
        };
        parts.into_iter().flatten().map(named).collect()
    }
}
