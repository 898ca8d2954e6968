//! BullMQ's failed jobs, read without a single write, and retried in place.

use std::{collections::BTreeMap, time::Duration};

use bullmq::{
    Job, Queue, QueueKeys, QueueOptions, options::RedisConnectionOptions, redis_connection::RedisConnection,
    types::JobState,
};
use hookproof_core::{attempt::Answer, failure::FailureClass, message};
use hookproof_formats::parcel::{Packing, Parcel};

use crate::{
    Error, Result, Sink, root_cause,
    target::{self, A_REDIS},
};

const PATIENCE: Duration = Duration::from_secs(10);
const PAGE: usize = 200;
const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 86_400);

fn trouble(error: impl std::error::Error + 'static) -> Error {
    Error::Unreachable(format!("Redis cannot be used: {}.", root_cause(&error).trim_end_matches('.')))
}

async fn connect(url: &str, name: &str, prefix: &str) -> Result<(RedisConnection, QueueKeys)> {
    let url = target::parse(url, A_REDIS)?.to_string();
    let keys = QueueKeys::new(name, Some(prefix));
    let connecting = async {
        // BullMQ's connection goes on trying for minutes, so a plain one finds out first whether anyone is there.
        redis::Client::open(url.as_str())?.get_multiplexed_async_connection().await?;
        let redis = RedisConnection::new_managed_only(&RedisConnectionOptions { url, ..Default::default() }).await?;
        let found: u32 = redis.cmd(redis::cmd("EXISTS").arg(keys.meta()).arg(keys.id())).await?;
        Ok::<_, bullmq::Error>((redis, found))
    };
    let silent = |_| Error::Unreachable("Redis does not answer.".into());
    let (redis, found) = tokio::time::timeout(PATIENCE, connecting).await.map_err(silent)?.map_err(trouble)?;
    if found > 0 {
        return Ok((redis, keys));
    }
    let mut scan = redis::cmd("SCAN");
    scan.arg(0).arg("MATCH").arg("*:meta").arg("COUNT").arg(100_000);
    let (_, metas): (u64, Vec<String>) = redis.cmd(&mut scan).await.unwrap_or_default();
    let known: Vec<_> = metas.iter().filter_map(|key| key.strip_suffix(":meta")).take(10).collect();
    let others = if known.is_empty() { String::new() } else { format!(" It has {}.", known.join(", ")) };
    Err(Error::BadTarget(format!("This Redis has no queue {prefix}:{name}.{others}")))
}

pub async fn pull(url: &str, name: &str, prefix: &str, sink: Sink<'_>) -> Result<Vec<String>> {
    let (redis, keys) = connect(url, name, prefix).await?;
    // All the ids at once, so that jobs that come and go meanwhile shift no page.
    let ids: Vec<String> = redis.cmd(redis::cmd("ZRANGE").arg(keys.failed()).arg(0).arg(-1)).await.map_err(trouble)?;
    for page in ids.chunks(PAGE) {
        let mut reads = redis::pipe();
        page.iter().for_each(|id| _ = reads.hgetall(keys.job_key(id)));
        let jobs: Vec<BTreeMap<String, String>> = redis.pipe(&reads).await.map_err(trouble)?;
        for (id, mut job) in page.iter().zip(jobs).filter(|(_, job)| job.contains_key("finishedOn")) {
            job.extend([("id".into(), id.clone()), ("queueQualifiedName".into(), keys.base())]);
            job.retain(|field, _| field != "returnvalue" && field != "stacktrace");
            let reason = job.entry("failedReason".into()).or_default();
            if reason.is_empty() {
                *reason = "the job failed".into();
            }
            sink(&serde_json::json!(job))?;
        }
    }
    Ok(Vec::new())
}

pub struct Jobs(Queue);

impl Jobs {
    pub async fn open(url: &str, name: &str, prefix: &str) -> Result<Self> {
        let (redis, _) = connect(url, name, prefix).await?;
        let options = QueueOptions { prefix: prefix.into(), ..QueueOptions::default() };
        Queue::with_connection(name, redis, options).await.map(Self).map_err(trouble)
    }

    pub async fn requeue(&self, parcel: &Parcel, packing: Packing) -> Answer {
        // Up to here nothing is written, so a failure is a certain one.
        let found = match self.find(parcel, packing).await {
            Ok(Err(why)) => return Answer::new(Some(FailureClass::Rejected), &why),
            Ok(Ok(found)) => found,
            Err(error) => return Answer::new(Some(FailureClass::Unavailable), &root_cause(&error)),
        };
        let written = match found {
            Some((mut job, JobState::Failed)) => job
                .retry("failed", None)
                .await
                .map(|()| Answer::new(None, &format!("job {} retried in place", job.id()))),
            Some((job, state)) if job.id() != parcel.key || job.delay() < TEN_YEARS.as_millis() as u64 / 2 => {
                Ok(Answer::new(None, &format!("job {} was already {}", job.id(), state.as_str())))
            }
            _ => self.add(parcel, packing).await,
        };
        written.unwrap_or_else(|error| {
            Answer::new(Some(FailureClass::Timeout), &format!("no answer: {}", root_cause(&error)))
        })
    }

    /// The job that the parcel came from, or else the one that an earlier attempt added for it; or why neither can go.
    async fn find(&self, parcel: &Parcel, packing: Packing) -> bullmq::Result<Result<Option<(Job, JobState)>, String>> {
        let (mut job, from) =
            (None, parcel.capture.message.as_ref().filter(|_| packing == Packing::Original).map(|one| &one.from));
        if let Some(message::Queue::Bullmq { id, name, created_at, data_digest, .. }) = from {
            let is_same = |job: &Job| job.name() == name && Some(job.timestamp().to_string()) == *created_at;
            job = self.0.get_job(id).await?.filter(is_same);
            let data: Option<String> =
                self.0.connection().cmd(redis::cmd("HGET").arg(self.0.keys().job_key(id)).arg("data")).await?;
            if job.is_some() && data.is_some_and(|data| message::data_digest(&data) != *data_digest) {
                return Ok(Err(format!("the data of job {id} has changed since it was approved")));
            }
        }
        let Some(job) = (if job.is_some() { job } else { self.0.get_job(&parcel.key).await? }) else {
            return Ok(Ok(None));
        };
        let state = self.0.get_job_state(job.id()).await?;
        Ok(Ok(Some((job, state))))
    }

    /// The library parses a job's data, which reorders keys and rounds decimals. So the job is added held back, given
    /// its exact text, and only then let go.
    async fn add(&self, parcel: &Parcel, packing: Packing) -> bullmq::Result<Answer> {
        let new = match parcel.as_job(packing) {
            Ok(new) => new,
            Err(why) => return Ok(Answer::new(Some(FailureClass::Rejected), &why)),
        };
        let options = serde_json::from_value(serde_json::json!(new.opts)).unwrap_or_default();
        let job = self.0.add(&new.name, &new.data).options(options).job_id(&parcel.key).delay(TEN_YEARS).await?;
        let key = self.0.keys().job_key(&parcel.key);
        self.0.connection().cmd::<()>(redis::cmd("HSET").arg(key).arg("data").arg(new.data.get())).await?;
        job.promote().await?;
        Ok(Answer::new(None, &format!("added as job {}", parcel.key)))
    }
}
