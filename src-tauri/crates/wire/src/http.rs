//! Requests to a user's app. No redirect is followed, and loopback never goes through a proxy.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    time::Duration,
};

use hookproof_core::{
    attempt::{Answer, REPLY_LIMIT},
    capture::Capture,
    failure::FailureClass,
    time::SECOND,
};
use hookproof_formats::parcel::{request_headers, request_path};
use reqwest::{Client, Response, Url, header, redirect::Policy};

use crate::{
    Error, Result, root_cause,
    target::{self, AN_APP},
};

/// A reply that takes longer than this after its status is cut short.
const REPLY_PATIENCE: Duration = Duration::from_millis(500);

pub(crate) struct Endpoint {
    client: Client,
    url: Url,
}

pub(crate) fn client(url: &Url) -> Result<Client> {
    let mut builder = Client::builder().redirect(Policy::none()).retry(reqwest::retry::never());
    if target::is_loopback(url) {
        let here = [(Ipv4Addr::LOCALHOST, 0).into(), (Ipv6Addr::LOCALHOST, 0).into()];
        builder = builder.no_proxy().resolve_to_addrs("localhost", &here);
    }
    if url.scheme() == "http" {
        // Reading the system's certificates takes longer than a request to loopback does.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| Error::Unreachable(format!("No connection can be made: {}.", root_cause(&error))))
}

/// Where a capture goes: to `url` or, if that names no path, to the path that the capture first came to.
pub fn destination(url: &str, capture: &Capture) -> Result<String> {
    Ok(with_path(target::parse(url, AN_APP)?, capture).into())
}

fn with_path(mut url: Url, capture: &Capture) -> Url {
    if let Some((path, query)) = request_path(capture).filter(|_| url.path() == "/" && url.query().is_none()) {
        url.set_path(path);
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    }
    url
}

pub(crate) fn failure(error: &reqwest::Error) -> Answer {
    match root_cause(error) {
        cause if error.is_connect() => {
            Answer::new(Some(FailureClass::Unavailable), &format!("cannot connect: {cause}"))
        }
        cause if error.is_builder() => Answer::new(Some(FailureClass::Rejected), &format!("cannot be sent: {cause}")),
        cause => Answer::new(Some(FailureClass::Timeout), &format!("no answer: {cause}")),
    }
}

/// In nanoseconds.
pub(crate) fn retry_after(response: &Response) -> Option<i64> {
    let text = response.headers().get(header::RETRY_AFTER)?.to_str().ok()?.trim();
    let until = || (chrono::DateTime::parse_from_rfc2822(text).ok()?.to_utc() - chrono::Utc::now()).num_nanoseconds();
    text.parse::<f64>().ok().map(|seconds| (seconds * SECOND as f64) as i64).or_else(until)
}

impl Endpoint {
    pub fn new(url: &str) -> Result<Self> {
        let url = target::parse(url, AN_APP)?;
        Ok(Self { client: client(&url)?, url })
    }

    pub async fn post(&self, capture: Capture) -> Answer {
        let mut request = self.client.post(with_path(self.url.clone(), &capture));
        for (name, value) in request_headers(&capture) {
            request = request.header(name, value.as_bytes());
        }
        let mut response = match request.body(capture.body.unwrap_or_default()).send().await {
            Ok(response) => response,
            Err(error) => return failure(&error),
        };
        let mut reply = Vec::new();
        let reading = async {
            while reply.len() < 4 * REPLY_LIMIT
                && let Ok(Some(bytes)) = response.chunk().await
            {
                reply.extend_from_slice(&bytes);
            }
        };
        _ = tokio::time::timeout(REPLY_PATIENCE, reading).await;
        let answer = Answer::of_status(response.status().as_u16(), &String::from_utf8_lossy(&reply));
        Answer { retry_after: retry_after(&response), ..answer }
    }
}
