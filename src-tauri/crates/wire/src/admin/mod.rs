//! A client of Shopify's Admin API that can only read, and that leaves most of the cost bucket to the production app.

mod reading;

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use hookproof_core::{envelope::shop_handle, scrub};
pub use reading::{Page, Scopes};
use reqwest::{Client, Url, header};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use crate::{
    RUNTIME,
    http::{self, Manner},
    root_cause,
    target::{self, AN_APP},
};

/// The newest version whose schema Shopify has published, which the tests check each query against.
pub const VERSION: &str = "2026-10";
const DOCUMENTS: &str = include_str!("queries.graphql");
/// The share of the bucket that is never touched, and the share that one query may cost.
const LEFT_TO_THE_APP: f64 = 0.6;
const ONE_QUERY: f64 = 0.25;
const MOST_COST: f64 = 1000.0;
const MOST_NODES: usize = 250;
const FIRST_PAGE: usize = 5;
const TRIES: u32 = 5;
const PATIENCE: Duration = Duration::from_secs(60);
/// A bucket that stays too low for this long is needed by the app.
const LONGEST_WAIT: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub enum Failure {
    /// Nothing more can be read from this shop just now.
    Shop(String),
    /// This query failed, and another may not.
    Query(String),
    /// The token may not read this.
    Denied(String),
    Cancelled,
}

type Result<T> = std::result::Result<T, Failure>;

pub enum Credentials {
    Token(SecretString),
    /// An app's id and secret, which Shopify trades for a token in the app owner's own stores.
    Client(String, SecretString),
}

/// The bucket as Shopify last told it.
struct Bucket {
    size: f64,
    available: f64,
    restored_a_second: f64,
    told_at: Instant,
}

pub struct Admin {
    client: Client,
    origin: Url,
    credentials: Credentials,
    token: Option<SecretString>,
    bucket: Option<Bucket>,
    /// What each query asks for each node.
    costs: HashMap<&'static str, f64>,
    /// The version that Shopify last answered in.
    pub served: String,
}

/// Data, and the errors that are about parts of it.
pub(crate) struct Reply {
    pub data: Value,
    pub errors: Vec<Value>,
}

fn document(name: &str) -> String {
    let parts = || DOCUMENTS.split("\n\n");
    let is_named =
        |part: &&str| part.strip_prefix("query ").and_then(|rest| rest.split(['(', ' ']).next()) == Some(name);
    let query = parts().find(is_named).expect("the query is in the file");
    let is_used = |part: &&str| {
        part.strip_prefix("fragment ")
            .and_then(|rest| rest.split(' ').next())
            .is_some_and(|name| query.contains(&format!("...{name}")))
    };
    [query].into_iter().chain(parts().filter(is_used)).collect::<Vec<_>>().join("\n")
}

pub(crate) fn code_of(error: &Value) -> &str {
    error["extensions"]["code"].as_str().unwrap_or_default()
}

pub(crate) fn message_of(error: &Value) -> String {
    scrub::reply(error["message"].as_str().or(error.as_str()).unwrap_or("an error")).chars().take(200).collect()
}

fn pause(length: Duration, is_cancelled: &dyn Fn() -> bool) -> Result<()> {
    let start = Instant::now();
    while !is_cancelled() && start.elapsed() < length {
        std::thread::sleep(length.saturating_sub(start.elapsed()).min(Duration::from_millis(50)));
    }
    if is_cancelled() { Err(Failure::Cancelled) } else { Ok(()) }
}

/// Where a shop's token may go: to Shopify, or to a stand-in on this computer.
pub fn origin(shop: &str, endpoint: Option<&str>) -> crate::Result<Url> {
    match endpoint.map(|endpoint| target::parse(endpoint, AN_APP)).transpose()? {
        Some(url) if target::is_loopback(&url) => Ok(url),
        Some(_) => {
            Err(crate::Error::Refused("A token goes only to Shopify, or to a stand-in on this computer.".into()))
        }
        None if shop_handle(shop).is_some() => target::parse(&format!("https://{shop}"), AN_APP),
        None => Err(crate::Error::BadTarget(format!("{shop} is not a myshopify.com domain."))),
    }
}

impl Admin {
    pub fn new(shop: &str, endpoint: Option<&str>, credentials: Credentials) -> crate::Result<Self> {
        let origin = origin(shop, endpoint)?;
        let (client, costs) = (http::client(&origin, Manner::Usual)?, HashMap::new());
        Ok(Self { client, origin, credentials, token: None, bucket: None, costs, served: VERSION.into() })
    }

    /// The status, the wait that it asks for, and the body.
    fn post(
        &mut self,
        path: &str,
        token: Option<&SecretString>,
        body: &Value,
    ) -> std::result::Result<(u16, Option<i64>, Value), String> {
        let url = format!("{}/admin/{path}", self.origin.as_str().trim_end_matches('/'));
        let mut request = self
            .client
            .post(url)
            .timeout(PATIENCE)
            .header(header::CONTENT_TYPE, "application/json")
            .body(body.to_string());
        if let Some(token) = token {
            request = request.header("X-Shopify-Access-Token", token.expose_secret());
        }
        let exchange = async {
            let response = request.send().await?;
            let served = response.headers().get("x-shopify-api-version").and_then(|version| version.to_str().ok());
            self.served = served.unwrap_or(&self.served).chars().take(20).collect();
            Ok((
                response.status().as_u16(),
                http::retry_after(&response),
                serde_json::from_slice(&response.bytes().await?).unwrap_or_default(),
            ))
        };
        RUNTIME
            .block_on(exchange)
            .map_err(|error: reqwest::Error| format!("Shopify cannot be reached: {}", root_cause(&error)))
    }

    fn token(&mut self) -> Result<SecretString> {
        let grant = match (&self.credentials, &self.token) {
            (Credentials::Token(token), _) | (_, Some(token)) => return Ok(token.clone()),
            (Credentials::Client(id, secret), None) => {
                json!({ "grant_type": "client_credentials", "client_id": id, "client_secret": secret.expose_secret() })
            }
        };
        let (status, _, reply) = self.post("oauth/access_token", None, &grant).map_err(Failure::Shop)?;
        let refused = || {
            Failure::Shop(format!(
                "Shopify answered {status} to the client credentials, which work only in the app owner's own stores"
            ))
        };
        Ok(self.token.insert(reply["access_token"].as_str().ok_or_else(refused)?.into()).clone())
    }

    /// How many nodes a query should ask for.
    pub fn page_size(&self, query: &str) -> usize {
        let budget = self.bucket.as_ref().map_or(0.0, |bucket| bucket.size * ONE_QUERY).min(MOST_COST);
        self.costs.get(query).map_or(FIRST_PAGE, |each| (budget / each) as usize).clamp(1, MOST_NODES)
    }

    fn wait_for(&self, cost: f64) -> Duration {
        let Some(Bucket { size, available, restored_a_second, told_at }) = self.bucket else { return Duration::ZERO };
        let lacking = (size * LEFT_TO_THE_APP + cost).min(size) - available;
        Duration::try_from_secs_f64(lacking / restored_a_second.max(0.1))
            .unwrap_or_default()
            .saturating_sub(told_at.elapsed())
    }

    fn note_cost(&mut self, query: &'static str, nodes: usize, reply: &Value) {
        let (cost, status) = (&reply["extensions"]["cost"], &reply["extensions"]["cost"]["throttleStatus"]);
        if let [Some(size), Some(available), Some(restored_a_second)] =
            ["maximumAvailable", "currentlyAvailable", "restoreRate"].map(|name| status[name].as_f64())
        {
            self.bucket = Some(Bucket { size, available, restored_a_second, told_at: Instant::now() });
        }
        let asked = cost["requestedQueryCost"].as_f64().or(reply["errors"][0]["extensions"]["cost"].as_f64());
        self.costs.extend(asked.map(|asked| (query, (asked / nodes as f64).max(0.5))));
    }

    /// `variables` gives them for a number of nodes, and how many it has taken.
    pub(crate) fn ask(
        &mut self,
        query: &'static str,
        variables: &mut dyn FnMut(usize) -> (Value, usize),
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<Reply> {
        let (started, mut failures, mut has_renewed) = (Instant::now(), 0, false);
        loop {
            let (variables, nodes) = variables(self.page_size(query));
            let wait = self.wait_for(self.costs.get(query).map_or(0.0, |each| each * nodes as f64));
            if started.elapsed() + wait > LONGEST_WAIT {
                return Err(Failure::Shop("the production app is using the API's whole allowance".into()));
            }
            pause(wait, is_cancelled)?;
            let (token, body) = (self.token()?, json!({ "query": document(query), "variables": variables }));
            let (why, asked_wait) = match self.post(&format!("api/{VERSION}/graphql.json"), Some(&token), &body) {
                Ok((200, _, mut reply)) if reply.is_object() => {
                    self.note_cost(query, nodes.max(1), &reply);
                    let (data, errors) =
                        (reply["data"].take(), reply["errors"].as_array().cloned().unwrap_or_default());
                    let with = |code| errors.iter().find(|error| code_of(error) == code);
                    let is_partial = data.is_object() && errors.iter().all(|error| error["path"].is_array());
                    if with("THROTTLED").is_some() {
                        pause(Duration::from_millis(if self.bucket.is_some() { 50 } else { 1000 }), is_cancelled)?;
                        continue;
                    } else if with("SHOP_INACTIVE").is_some() {
                        return Err(Failure::Shop("the shop is inactive".into()));
                    } else if with("MAX_COST_EXCEEDED").is_some() && nodes > 1 {
                        self.costs.entry(query).and_modify(|each| *each *= 2.0).or_insert(MOST_COST);
                        continue;
                    } else if let Some(error) = with("INTERNAL_SERVER_ERROR").filter(|_| !is_partial || failures < 2) {
                        (format!("Shopify failed: {}", message_of(error)), None)
                    } else if is_partial {
                        return Ok(Reply { data, errors });
                    } else {
                        let failed = || {
                            Failure::Query(format!(
                                "Shopify refused the query: {}",
                                message_of(errors.first().unwrap_or(&reply["errors"]))
                            ))
                        };
                        return Err(
                            with("ACCESS_DENIED").map_or_else(failed, |error| Failure::Denied(message_of(error)))
                        );
                    }
                }
                // A token from client credentials lasts a day.
                Ok((401, ..)) if self.token.take().is_some() && !std::mem::replace(&mut has_renewed, true) => continue,
                Ok((status @ (200 | 429 | 500..), wait, _)) => (format!("Shopify answered {status}"), wait),
                Ok((status, ..)) => {
                    return Err(Failure::Shop(match status {
                        401 => "the token has been revoked, or is wrong; connect the shop again".into(),
                        402 => "the shop is frozen for want of payment".into(),
                        403 => "Shopify forbids this token to use the API".into(),
                        404 => "Shopify has no such shop".into(),
                        423 => "the shop is locked".into(),
                        _ => format!("Shopify answered {status}"),
                    }));
                }
                Err(why) => (why, None),
            };
            failures += 1;
            if failures == TRIES {
                return Err(if why.starts_with("Shopify failed") { Failure::Query(why) } else { Failure::Shop(why) });
            }
            let asked_wait = asked_wait.map(|nanos| Duration::from_nanos(nanos.max(0) as u64).min(LONGEST_WAIT));
            pause(asked_wait.unwrap_or(Duration::from_millis(125 << failures)), is_cancelled)?;
        }
    }
}
