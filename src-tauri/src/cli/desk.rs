//! `dead`, `pull` and `curl`.

use std::path::PathBuf;

use clap::Subcommand;
use hookproof_core::{
    DeliveryId,
    advice::Safety,
    explain::{count, grouped},
};
use hookproof_workbench::{
    Job, Result, Target, Workbench,
    desk::{DeadLetter, Decision, DeskView, Grouping},
};
use serde_json::json;

use crate::{
    Answer,
    args::{Selection, word},
    cards, intake,
    output::{BAD, GOOD, Output, QUIET, STRONG, Text, WARY, clock, or_dash, plain, quiet, styled},
    progress::watched,
    sending::{Aws, Redis},
};

#[derive(Subcommand)]
pub enum DeadCommand {
    /// Group dead letters, the largest group first
    Groups {
        #[command(flatten)]
        selection: Selection,
        #[arg(long, default_value = "cause", value_parser = word::<Grouping>())]
        by: Grouping,
    },
    /// List dead letters, with whether another try is safe and what to do
    List {
        #[command(flatten)]
        selection: Selection,
        #[arg(long, value_name = "N")]
        limit: Option<u32>,
    },
    /// Give deliveries, by number or by query, to an owner
    Assign {
        #[command(flatten)]
        selection: Selection,
        /// A name, or nobody [default: you]
        #[arg(long, value_name = "NAME")]
        to: Option<String>,
    },
    /// Write a note on deliveries, by number or by query
    Note {
        #[command(flatten)]
        selection: Selection,
        #[arg(long)]
        text: String,
    },
    /// Close dead letters, by number or by query, without requeuing them
    Resolve {
        #[command(flatten)]
        selection: Selection,
        #[arg(long)]
        reason: String,
    },
    /// Undo resolve
    Reopen {
        #[command(flatten)]
        selection: Selection,
        #[arg(long)]
        reason: String,
    },
    /// Write the open dead letters as CSV
    Export {
        #[command(flatten)]
        selection: Selection,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

#[derive(Subcommand)]
pub enum PullCommand {
    /// The failed jobs of a BullMQ queue
    Bullmq {
        queue: String,
        #[command(flatten)]
        redis: Redis,
    },
    /// The messages of an SQS dead-letter queue, with the usual AWS credentials
    Sqs {
        queue_url: String,
        #[command(flatten)]
        aws: Aws,
    },
}

pub fn safety(safety: Safety) -> Text {
    let style = match safety {
        Safety::Safe => GOOD,
        Safety::MayRepeat => WARY,
        Safety::Unsafe => BAD,
        Safety::Needless => QUIET,
    };
    styled(safety, style)
}

fn groups(out: &mut Output, desk: &DeskView) -> Result<()> {
    let [unattended, owned, batched, requeued, resolved] =
        [desk.unattended, desk.owned, desk.batched, desk.requeued, desk.resolved].map(grouped);
    out.say(format!(
        "{}: {unattended} unattended, {owned} owned, {batched} in a batch. Done: {requeued} requeued, {resolved} resolved.",
        count(desk.dead_letters, "dead letter", "dead letters"),
    ))?;
    for group in &desk.groups {
        out.line([])?;
        out.line([styled(format!("{:>9}", grouped(group.count)), STRONG), styled(&group.title, STRONG)])?;
        let topics: Vec<_> = group.topics.iter().map(|(topic, _)| topic.as_str()).collect();
        let facts = format!(
            "{}; {}; since {}",
            count(group.shop_count, "shop", "shops"),
            topics.join(", "),
            clock(group.oldest)
        );
        let meaning = group.meaning.map(|meaning| plain(format!("{}. {}", meaning.title, meaning.action)));
        [meaning, Some(quiet(facts)), Some(quiet(&group.query))]
            .into_iter()
            .flatten()
            .try_for_each(|line| out.line([plain("").wide(9), line]))?;
    }
    match desk.group_count - desk.groups.len() {
        0 => Ok(()),
        more => out.heading(format!("And {}.", count(more, "smaller group", "smaller groups"))),
    }
}

fn letter(out: &mut Output, DeadLetter { card, advice }: &DeadLetter) -> Result<()> {
    let [id, at, _, shop, title, reason] = cards::row(card);
    out.line([id, at, shop, title, or_dash(card.card.owner.as_ref()), reason])?;
    advice.iter().try_for_each(|advice| {
        out.line([plain("").wide(7), safety(advice.safety), plain(&advice.why), quiet(advice.meaning.action)])
    })
}

pub fn run(command: DeadCommand, bench: &Workbench, out: &mut Output) -> Answer {
    let job = &Job::default();
    let (selection, decision, done) = match command {
        DeadCommand::Groups { selection, by } => {
            return out.put(&bench.desk(&selection.text(bench)?, by, job)?, groups).map(|()| true);
        }
        DeadCommand::List { selection, limit } => {
            return bench
                .each_dead_letter(&selection.text(bench)?, limit, job, |one| out.put(&one, letter))
                .map(|()| true);
        }
        DeadCommand::Export { selection, out: file } => {
            let rows = bench.export_dead_letters(&selection.text(bench)?, &file, job)?;
            let said = format!("Wrote {} to {}.", count(rows, "dead letter", "dead letters"), file.display());
            return out.tell(&json!({ "exported": rows }), said).map(|()| true);
        }
        DeadCommand::Assign { selection, to } => {
            (selection, Decision::Assign(to.map_or_else(|| bench.actor(), Ok)?), "Assigned")
        }
        DeadCommand::Note { selection, text } => (selection, Decision::Note(text), "Wrote on"),
        DeadCommand::Resolve { selection, reason } => (selection, Decision::Resolve(reason), "Resolved"),
        DeadCommand::Reopen { selection, reason } => (selection, Decision::Reopen(reason), "Reopened"),
    };
    let changed = bench.decide(&selection.numbers_or_text(bench)?, &decision, job)?;
    out.tell(&json!({ "changed": changed }), format!("{done} {}.", count(changed, "delivery", "deliveries")))
        .map(|()| true)
}

pub fn pull(command: PullCommand, bench: &Workbench, out: &mut Output) -> Answer {
    let queue: Target = match command {
        PullCommand::Bullmq { queue, redis } => redis.queue(queue),
        PullCommand::Sqs { queue_url, aws } => aws.queue(queue_url),
    };
    let report = watched(|job| bench.pull(&queue, job))?;
    intake::report(&report, out)?;
    Ok(report.survey.rejected == 0 && !report.cancelled)
}

pub fn curl(id: DeliveryId, url: &str, bench: &Workbench, out: &mut Output) -> Answer {
    let command = bench.curl(id, url)?;
    out.put(&json!({ "command": command }), |out, _| out.bytes(command.as_bytes())).map(|()| true)
}
