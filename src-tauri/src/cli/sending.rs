//! `batch send`, `batch verify` and `forward`, and the options that all sending shares.

use std::path::{Path, PathBuf};

use clap::{
    ArgGroup, Args, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use hookproof_core::{
    attempt::Reception,
    explain::{count, grouped},
    schedule::Pace,
};
use hookproof_workbench::{
    Packing, Pause, PauseField, Result, Target, Workbench,
    batch::{
        self,
        send::{self, Consignment, Plan, SendOptions, SendReport},
    },
    listen::Forwarding,
};

use crate::{
    Answer,
    args::word,
    batches::status,
    cards,
    output::{BAD, GOOD, Output, clock, or_dash, plain, quiet, styled},
    progress::watched,
};

const UNRESOLVED_SHOWN: usize = 50;

#[derive(Args)]
pub struct Redis {
    /// Keep a password in the variable, where other users cannot see it
    #[arg(
        long,
        env = "REDIS_URL",
        hide_env_values = true,
        value_name = "URL",
        default_value = "redis://127.0.0.1:6379"
    )]
    redis: String,
    /// The prefix of BullMQ's keys
    #[arg(long, default_value = "bull")]
    prefix: String,
}

impl Redis {
    pub fn queue(self, queue: String) -> Target {
        Target::Bullmq { redis: self.redis, queue, prefix: self.prefix }
    }
}

#[derive(Args)]
pub struct Aws {
    /// An AWS profile
    #[arg(long)]
    profile: Option<String>,
}

impl Aws {
    pub fn queue(self, queue_url: String) -> Target {
        Target::Sqs { queue_url, profile: self.profile }
    }
}

#[derive(Args)]
pub struct Pacing {
    /// Attempts a second [default: 10 for a batch; no limit when forwarding]
    #[arg(long, value_name = "N")]
    rate: Option<f64>,
    /// Attempts at once for each shop [default: 2 for a batch; 4 when forwarding]
    #[arg(long, value_name = "N")]
    per_shop: Option<u32>,
    /// Attempts for each delivery [default: 5 for a batch; 8 when forwarding]
    #[arg(long, value_name = "N")]
    tries: Option<u32>,
    /// How long to wait for an answer [default: 10]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
}

impl Pacing {
    pub fn over(self, usual: Pace) -> Pace {
        Pace {
            rate: self.rate.or(usual.rate),
            per_shop: self.per_shop.unwrap_or(usual.per_shop),
            tries: self.tries.unwrap_or(usual.tries),
            timeout: self.timeout.unwrap_or(usual.timeout),
        }
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("target").required(true)))]
pub struct Send {
    /// A batch's number, or an exported folder
    #[arg(value_name = "BATCH|DIR")]
    what: PathBuf,
    /// Post to this address; without a path, each goes to the path that it first came to
    #[arg(long, group = "target")]
    url: Option<String>,
    /// Retry the jobs in this BullMQ queue, or add them
    #[arg(long, group = "target", value_name = "QUEUE")]
    bullmq: Option<String>,
    /// Send to this SQS queue
    #[arg(long, group = "target", value_name = "QUEUE_URL")]
    sqs: Option<String>,
    /// The number of deliveries that you expect to go, in place of being asked
    #[arg(long, value_name = "COUNT")]
    confirm: Option<usize>,
    /// Only say what would be sent
    #[arg(long, conflicts_with = "confirm")]
    dry_run: bool,
    /// Send no more than this many now
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Also send those that failed, or that were not answered
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(["failed", "unknown"]).map(|word| if word == "failed" { Reception::Failed } else { Reception::Unknown }))]
    again: Vec<Reception>,
    /// What goes in a queue's message
    #[arg(long, default_value = "original", value_parser = word::<Packing>())]
    envelope: Packing,
    /// For a folder: refuse unless this is its digest
    #[arg(long)]
    digest: Option<String>,
    /// For a folder: how long ago it may have been exported [default: 24]
    #[arg(long, value_name = "HOURS")]
    max_age: Option<f64>,
    #[command(flatten)]
    pacing: Pacing,
    #[command(flatten)]
    redis: Redis,
    #[command(flatten)]
    aws: Aws,
}

#[derive(Args)]
#[group(required = true)]
pub struct Which {
    #[arg(long)]
    shop: Vec<String>,
    /// It may have one * for anything
    #[arg(long)]
    topic: Vec<String>,
}

#[derive(Subcommand)]
pub enum ForwardCommand {
    /// Show what waits to be forwarded, and what is paused
    Status,
    /// Hold back a shop or a topic; receipt goes on
    Pause(Which),
    Resume(Which),
    /// Make dead letters of all that still waits
    Abandon {
        #[arg(long)]
        reason: String,
    },
}

fn question(plan: &Plan) -> String {
    let place = if plan.remote { ", which is not on this computer" } else { "" };
    format!("{} of batch {} to {}{place}", count(plan.deliveries, "delivery", "deliveries"), plan.batch, plan.target)
}

pub fn send(send: Send, bench: Option<&Workbench>, out: &mut Output) -> Answer {
    let number = send.what.to_str().and_then(|text| text.parse().ok());
    let what = number.map_or(Consignment::Folder(send.what), Consignment::Batch);
    let target = match (send.url, send.bullmq, send.sqs) {
        (_, Some(queue), _) => send.redis.queue(queue),
        (.., Some(queue_url)) => send.aws.queue(queue_url),
        (url, ..) => Target::Url { url: url.unwrap_or_default() },
    };
    let (pace, packing, max_age_hours) = (send.pacing.over(Pace::BATCH), send.envelope, send.max_age);
    let options =
        SendOptions { target, pace, packing, limit: send.limit, again: send.again, digest: send.digest, max_age_hours };
    let plan = send::plan(bench, &what, &options)?;
    out.warn(format!("Approved {} ago by {}: {}", plan.age, plan.approval.by, plan.approval.reason));
    plan.warnings.iter().for_each(|warning| out.warn(warning));
    if send.dry_run || plan.deliveries == 0 {
        return out.tell(&plan, format!("This would send {}.", question(&plan))).map(|()| plan.deliveries > 0);
    }
    let confirmed =
        send.confirm.map_or_else(|| crate::confirm::ask(&format!("send {}", question(&plan)), plan.deliveries), Ok)?;
    let report = watched(|job| send::send(bench, &what, &options, confirmed, job))?;
    out.put(&report, summarise).map(|()| report.is_complete())
}

fn summarise(out: &mut Output, report: &SendReport) -> Result<()> {
    out.say(format!(
        "{} acknowledged {}. Batch {} now stands so:",
        report.target,
        count(report.acknowledged, "delivery", "deliveries"),
        report.batch
    ))?;
    out.table(report.items.iter().map(|(item, number)| [plain(format!("{:>9}", grouped(*number))), status(*item)]))?;
    report.stopped.iter().try_for_each(|why| out.say(format!("{why} Run the same command to go on.")))?;
    if !report.unresolved.is_empty() {
        out.heading("Unresolved")?;
        out.table(report.unresolved.iter().take(UNRESOLVED_SHOWN).map(|item| {
            [
                plain(item.delivery),
                status(item.status),
                cards::shop(item.shop.as_deref()),
                or_dash(item.topic.as_ref()),
                plain(&item.reason),
            ]
        }))?;
        if report.unresolved.len() > UNRESOLVED_SHOWN {
            out.say(format!("… and {} more.", report.unresolved.len() - UNRESOLVED_SHOWN))?;
        }
    }
    report
        .results
        .iter()
        .try_for_each(|file| out.heading(format!("Give {file} to the reviewer, for `hookproof batch results`.")))
}

pub fn verify(folder: &Path, digest: Option<&str>, out: &mut Output) -> Answer {
    let found = batch::verify(folder, digest)?;
    out.put(&found, |out, found| {
        let (approval, tally) = (&found.approval, found.approval.tally);
        let unknowns = format!(
            "{} may have run already, {} have no baseline, {} were let in",
            tally.may_have_run, tally.state_unknown, tally.overruled
        );
        out.table([
            [
                quiet("batch"),
                plain(format!("{}, with {}", found.batch, count(found.deliveries, "delivery", "deliveries"))),
            ],
            [quiet("approved"), plain(format!("{} ago by {}, at {}", found.age, approval.by, clock(approval.at)))],
            [quiet("reason"), plain(&approval.reason)],
            [quiet("of those"), plain(unknowns)],
            [quiet("exported"), plain(format!("by {}, at {}", found.exported_by, clock(found.exported_at)))],
            [quiet("digest"), plain(&found.digest)],
        ])?;
        found.faults.iter().try_for_each(|fault| out.line([styled(fault, BAD)]))?;
        match (found.ok, digest) {
            (false, _) => Ok(()),
            (true, Some(_)) => {
                out.line([styled("Every body matches the manifest, and the manifest its digest.", GOOD)])
            }
            (true, None) => out.line([
                styled("Every body matches the manifest.", GOOD),
                plain("Compare the digest with the reviewer's."),
            ]),
        }
    })?;
    Ok(found.ok)
}

pub fn forward(command: ForwardCommand, bench: &Workbench, out: &mut Output) -> Answer {
    let set = |Which { shop, topic }, paused| {
        let named = |field, names: Vec<String>| names.into_iter().map(move |name| Pause { field, name });
        named(PauseField::Shop, shop)
            .chain(named(PauseField::Topic, topic))
            .try_for_each(|pause| bench.pause_forwarding(pause, paused).map(drop))
    };
    match command {
        ForwardCommand::Status => {}
        ForwardCommand::Pause(which) => set(which, true)?,
        ForwardCommand::Resume(which) => set(which, false)?,
        ForwardCommand::Abandon { reason } => {
            let abandoned = bench.abandon_forwarding(&reason)?;
            let said = format!("Gave up forwarding {}.", count(abandoned, "delivery", "deliveries"));
            return out.tell(&serde_json::json!({ "abandoned": abandoned }), said).map(|()| true);
        }
    }
    out.put(&bench.forwarding()?, |out, Forwarding { backlogs, pauses }| {
        for backlog in backlogs {
            out.say(format!(
                "{} for {}, since {}.",
                count(backlog.waiting, "delivery waits", "deliveries wait"),
                backlog.target,
                clock(backlog.oldest)
            ))?;
        }
        pauses.iter().try_for_each(|pause| out.say(format!("Paused: {} {}", pause.field, pause.name)))?;
        if backlogs.is_empty() { out.say("Nothing waits to be forwarded.") } else { Ok(()) }
    })?;
    Ok(true)
}
