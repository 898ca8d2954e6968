//! `batch`.

use std::path::PathBuf;

use clap::Subcommand;
use hookproof_core::{
    DeliveryId,
    explain::{count, grouped},
};
use hookproof_workbench::{
    Batch, ItemStatus, Packing, Result, Workbench,
    batch::{BatchLine, ExportFormat, ExportOptions},
};
use serde::Serialize;

use crate::{
    Answer,
    args::word,
    cards,
    output::{GOOD, Output, STRONG, Text, WARY, clock, or_dash, plain, quiet, styled},
    sending,
};

#[derive(Subcommand)]
pub enum BatchCommand {
    /// Sort a run's deliveries into ready, held and left out
    Create {
        run: i64,
    },
    List,
    /// Show each item, and why it stands as it does
    Show {
        batch: i64,
    },
    /// Let a held delivery in
    Include {
        batch: i64,
        id: DeliveryId,
        #[arg(long)]
        reason: String,
    },
    /// Hold a delivery out
    Hold {
        batch: i64,
        id: DeliveryId,
    },
    /// Approve the items, and reserve them
    Approve {
        batch: i64,
        #[arg(long)]
        reason: String,
    },
    /// Write the deliveries, a manifest and the unresolved list to a folder
    Export {
        batch: i64,
        /// Also write the files that this queue takes
        #[arg(long, default_value = "jsonl", value_parser = word::<ExportFormat>())]
        format: ExportFormat,
        /// What goes in a queue's message
        #[arg(long, default_value = "original", value_parser = word::<Packing>())]
        envelope: Packing,
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Export once more, because the first files were lost before they were requeued
        #[arg(long)]
        again: bool,
    },
    /// Check an exported folder against its manifest; it needs no workspace
    Verify {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The digest that the reviewer saw
        #[arg(long)]
        digest: Option<String>,
    },
    /// Deliver an approved batch or an exported folder; Ctrl-C stops, and the same command goes on
    Send(Box<sending::Send>),
    /// Take in an operator's result file, or what `aws sqs send-message-batch` printed
    Results {
        path: PathBuf,
    },
    /// Give up approved, exported or unanswered items, so that another batch may take them
    Release {
        batch: i64,
        /// [default: all]
        ids: Vec<DeliveryId>,
        #[arg(long)]
        reason: String,
    },
    /// Delete a batch that was never approved
    Discard {
        batch: i64,
    },
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    batch: Batch,
    lines: Vec<BatchLine>,
}

pub fn status(status: ItemStatus) -> Text {
    styled(status, if ItemStatus::MEMBERS.contains(&status) && status != ItemStatus::Unknown { GOOD } else { WARY })
}

pub fn summarise(out: &mut Output, batch: &Batch) -> Result<()> {
    out.line([styled(format!("Batch {}", batch.batch), STRONG), quiet(format!("from run {}", batch.run))])?;
    out.table(batch.items.iter().map(|(item, number)| [plain(format!("{:>9}", grouped(*number))), status(*item)]))?;
    let tally = batch.tally;
    out.say(format!(
        "Of the {} in it, {} may have run already, {} have no baseline, and {} were let in by a person.",
        grouped(tally.deliveries),
        grouped(tally.may_have_run),
        grouped(tally.state_unknown),
        grouped(tally.overruled),
    ))?;
    if let Some(approval) = &batch.approval {
        out.say(format!("Approved by {} at {}: {}", approval.by, clock(approval.at), approval.reason))?;
    }
    batch.export.iter().try_for_each(|export| {
        out.say(format!(
            "Exported by {} at {} to {}, with digest {}",
            export.by,
            clock(export.at),
            export.folder,
            export.digest
        ))
    })
}

fn show(out: &mut Output, Shown { batch, lines }: &Shown) -> Result<()> {
    summarise(out, batch)?;
    out.line([])?;
    out.listing(lines, ["ID", "STATUS", "SHOP", "TOPIC", "REASON"], |BatchLine { item, card }| {
        let waiver = item.waiver.as_ref().map_or(String::new(), |waiver| format!(" (let in: {waiver})"));
        let title = plain(cards::title(card.card.topic.as_deref(), card.card.label.as_deref()));
        [
            plain(item.delivery),
            status(item.status),
            cards::shop(card.card.shop.as_deref()),
            title,
            plain(item.reason.clone() + &waiver),
        ]
    })
}

pub fn run(command: BatchCommand, bench: &Workbench, out: &mut Output) -> Answer {
    match command {
        BatchCommand::Create { run } => out.put(&bench.create_batch(run)?, summarise),
        BatchCommand::Include { batch, id, reason } => out.put(&bench.include(batch, id, Some(&reason))?, summarise),
        BatchCommand::Hold { batch, id } => out.put(&bench.include(batch, id, None)?, summarise),
        BatchCommand::Approve { batch, reason } => out.put(&bench.approve_batch(batch, &reason)?, summarise),
        BatchCommand::Release { batch, ids, reason } => out.put(&bench.release(batch, &ids, &reason)?, summarise),
        BatchCommand::Discard { batch } => out.tell(&bench.discard_batch(batch)?, format!("Discarded batch {batch}.")),
        BatchCommand::Show { batch } => {
            out.put(&Shown { batch: bench.batch(batch)?, lines: bench.batch_lines(batch, &[], 0, u32::MAX)? }, show)
        }
        BatchCommand::List => {
            out.listing(&bench.batches()?, ["BATCH", "RUN", "MADE", "ITEMS", "APPROVED BY", "EXPORTED TO"], |batch| {
                [
                    plain(batch.batch),
                    plain(batch.run),
                    quiet(clock(batch.created_at)),
                    plain(grouped(batch.tally.deliveries)),
                    or_dash(batch.approval.as_ref().map(|approval| &approval.by)),
                    or_dash(batch.export.as_ref().map(|export| &export.folder)),
                ]
            })
        }
        BatchCommand::Verify { folder, digest } => return sending::verify(&folder, digest.as_deref(), out),
        BatchCommand::Send(send) => return sending::send(*send, Some(bench), out),
        BatchCommand::Results { path } => out.put(&bench.import_results(&path)?, |out, report| {
            out.say(if report.new == 0 { "The workspace had all of these results." } else { "Took in the results." })?;
            summarise(out, &report.batch)
        }),
        BatchCommand::Export { batch, format, envelope, out: folder, again } => {
            let report = bench.export_batch(batch, &folder, &ExportOptions { format, packing: envelope, again })?;
            report.warnings.iter().for_each(|warning| out.warn(warning));
            if report.lapsed > 0 {
                out.warn(format!(
                    "{} lapsed, and went on the unresolved list.",
                    count(report.lapsed, "approval", "approvals")
                ));
            }
            let exported = count(report.exported, "delivery", "deliveries");
            out.tell(
                &report,
                format!(
                    "Exported {exported} to {}; {} unresolved. Its digest is {}.",
                    report.folder, report.unresolved, report.digest
                ),
            )
        }
    }?;
    Ok(true)
}
