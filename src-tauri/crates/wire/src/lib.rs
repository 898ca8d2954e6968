//! Every connection that Hookproof opens. The calls here block, and decide nothing about what is sent.

pub mod admin;
mod bullmq;
pub mod http;
mod sqs;
mod target;

use std::{
    sync::{Arc, LazyLock},
    time::{Duration, Instant},
};

use hookproof_core::{attempt::Answer, failure::FailureClass, scrub};
use hookproof_formats::parcel::{Packing, Parcel};
pub use target::Target;
use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("a thread can be started")
});

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadTarget(String),
    #[error("{0}")]
    Unreachable(String),
    /// Going on would do harm.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Sink(#[from] std::io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The innermost cause, which is the one that says what happened, without any credential in it.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    scrub::text(&root.to_string()).into_owned()
}

/// Gets each message as a line of JSON, and fails when it wants no more.
pub type Sink<'a> = &'a mut dyn FnMut(&serde_json::Value) -> std::io::Result<()>;

/// Reads a queue's dead letters, and leaves them where they are. Gives what a person should know of it.
pub fn pull(source: &Target, sink: Sink) -> Result<Vec<String>> {
    RUNTIME.block_on(async {
        match source {
            Target::Bullmq { redis, queue, prefix } => bullmq::pull(redis, queue, prefix, sink).await,
            Target::Sqs { queue_url, profile } => sqs::Sqs::open(queue_url, profile.as_deref()).await?.pull(sink).await,
            Target::Url { .. } => Err(Error::BadTarget("Only a queue can be pulled from.".into())),
        }
    })
}

enum Line {
    Http(http::Endpoint),
    Bullmq(Box<bullmq::Jobs>),
    Sqs(sqs::Sqs),
}

/// An open way to a target.
#[derive(Clone)]
pub struct Courier {
    line: Arc<Line>,
    packing: Packing,
    timeout: Duration,
}

impl Courier {
    /// A queue is looked up at once, so that a wrong name fails before anything is sent.
    pub fn open(target: &Target, packing: Packing, timeout: Duration) -> Result<Self> {
        let line = RUNTIME.block_on(async {
            Ok::<_, Error>(match target {
                Target::Url { url } => Line::Http(http::Endpoint::new(url, http::Manner::Usual)?),
                Target::Bullmq { redis, queue, prefix } => {
                    Line::Bullmq(bullmq::Jobs::open(redis, queue, prefix).await?.into())
                }
                Target::Sqs { queue_url, profile } => {
                    Line::Sqs(sqs::Sqs::open(queue_url, profile.as_deref()).await?.for_sending().await?)
                }
            })
        })?;
        Ok(Self { line: Arc::new(line), packing, timeout })
    }

    pub fn in_manner(url: &str, manner: http::Manner, timeout: Duration) -> Result<Self> {
        Ok(Self { line: Arc::new(Line::Http(http::Endpoint::new(url, manner)?)), packing: Packing::default(), timeout })
    }

    async fn attempt(&self, parcel: Parcel) -> Answer {
        let started = Instant::now();
        let sending = async {
            match &*self.line {
                Line::Http(endpoint) => endpoint.post(parcel.capture).await,
                Line::Bullmq(jobs) => jobs.requeue(&parcel, self.packing).await,
                Line::Sqs(queue) => queue.send(&parcel, self.packing).await,
            }
        };
        let silent =
            |_| Answer::new(Some(FailureClass::Timeout), &format!("no answer in {} s", self.timeout.as_secs_f64()));
        let answer = tokio::time::timeout(self.timeout, sending).await.unwrap_or_else(silent);
        Answer { micros: started.elapsed().as_micros() as i64, ..answer }
    }

    /// Makes one attempt, and waits for its answer.
    pub fn deliver(&self, parcel: Parcel) -> Answer {
        RUNTIME.block_on(self.attempt(parcel))
    }

    /// Makes one attempt, and gives its answer to `answered` on another thread.
    pub fn dispatch(&self, parcel: Parcel, answered: impl FnOnce(Answer) + Send + 'static) {
        let courier = self.clone();
        RUNTIME.spawn(async move { answered(courier.attempt(parcel).await) });
    }
}
