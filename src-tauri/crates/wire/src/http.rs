//! Requests to a user's app. No redirect is followed, and loopback never goes through a proxy.

use std::{
    net::{Ipv4Addr, Ipv6Addr},
    time::Duration,
};

use bytes::Bytes;
use hookproof_core::{
    attempt::{Answer, REPLY_LIMIT},
    capture::Capture,
    failure::FailureClass,
    scrub,
    time::SECOND,
};
use hookproof_formats::parcel::{request_headers, request_path};
use http_body_util::channel::Channel;
use reqwest::{Body, Client, Response, Url, header, redirect::Policy};

use crate::{
    Error, Result, root_cause,
    target::{self, AN_APP},
};

/// A reply that takes longer than this after its status is cut short.
const REPLY_PATIENCE: Duration = Duration::from_millis(500);

const BETWEEN_WRITES: Duration = Duration::from_millis(150);

pub(crate) struct Endpoint {
    client: Client,
    url: Url,
    manner: Manner,
}

/// How a request is put on the wire, where a drill asks for something unusual.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Manner {
    #[default]
    Usual,
    LowerCase,
    /// In two writes, the first of this many bytes.
    SplitAt(usize),
}

pub(crate) fn client(url: &Url, manner: Manner) -> Result<Client> {
    let mut builder = Client::builder().redirect(Policy::none()).retry(reqwest::retry::never());
    if manner != Manner::LowerCase {
        builder = builder.http1_title_case_headers();
    }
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
    pub fn new(url: &str, manner: Manner) -> Result<Self> {
        let url = target::parse(url, AN_APP)?;
        Ok(Self { client: client(&url, manner)?, url, manner })
    }

    pub async fn post(&self, capture: Capture) -> Answer {
        let mut request = self.client.post(with_path(self.url.clone(), &capture));
        for (name, value) in request_headers(&capture) {
            request = request.header(name, value.as_bytes());
        }
        let mut body = capture.body.unwrap_or_default();
        request = if let Manner::SplitAt(at) = self.manner {
            let (length, rest) = (body.len(), body.split_off(at.min(body.len())));
            let (mut writes, channel) = Channel::<_, std::io::Error>::new(1);
            tokio::spawn(async move {
                _ = writes.send_data(Bytes::from(body)).await;
                tokio::time::sleep(BETWEEN_WRITES).await;
                _ = writes.send_data(rest.into()).await;
            });
            request.header(header::CONTENT_LENGTH, length).body(Body::wrap(channel))
        } else {
            request.body(body)
        };
        let mut response = match request.send().await {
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
        // An app may echo the address that it was called by.
        let own =
            self.url.query_pairs().map(|(_, value)| value.into_owned()).chain(self.url.password().map(String::from));
        let own = own.chain(self.url.path().split('/').filter(|part| scrub::url(part) != *part).map(String::from));
        let reply = own
            .filter(|secret| secret.len() >= 8)
            .fold(String::from_utf8_lossy(&reply).into_owned(), |reply, secret| reply.replace(&secret, scrub::DROPPED));
        let answer = Answer::of_status(response.status().as_u16(), &reply);
        Answer { retry_after: retry_after(&response), ..answer }
    }
}

/// An address of the user's own test instance, which tells or resets its state.
pub struct Page {
    client: Client,
    url: Url,
}

impl Page {
    pub fn new(url: &str) -> Result<Self> {
        let url = target::parse(url, AN_APP)?;
        Ok(Self { client: client(&url, Manner::Usual)?, url })
    }

    /// The body of a 2xx reply to a GET or, with `post`, to an empty POST.
    pub fn ask(&self, post: bool, timeout: Duration, limit: usize) -> Result<Vec<u8>> {
        let trouble = |what: String| Error::Unreachable(format!("{} {what}.", scrub::url(self.url.as_str())));
        let failed = |error: reqwest::Error| trouble(format!("cannot be read: {}", root_cause(&error)));
        let method = if post { reqwest::Method::POST } else { reqwest::Method::GET };
        crate::RUNTIME.block_on(async {
            let mut response =
                self.client.request(method, self.url.clone()).timeout(timeout).send().await.map_err(failed)?;
            if !response.status().is_success() {
                return Err(trouble(format!("answered {}", response.status().as_u16())));
            }
            let mut body = Vec::new();
            while let Some(bytes) = response.chunk().await.map_err(failed)?.filter(|_| body.len() <= limit) {
                body.extend_from_slice(&bytes);
            }
            Ok(body)
        })
    }
}
