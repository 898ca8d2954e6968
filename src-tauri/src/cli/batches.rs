//! `batch`.

use hookproof_core::explain::{count, grouped};
use hookproof_workbench::{Batch, ItemStatus, Result, Workbench, batch::BatchLine};
use serde::Serialize;

use crate::{
    Answer,
    args::{BatchCommand, ExportFormat},
    cards,
    output::{GOOD, Output, STRONG, Text, WARY, clock, or_dash, plain, quiet, styled},
};

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    batch: Batch,
    lines: Vec<BatchLine>,
}

fn status(status: ItemStatus) -> Text {
    styled(status, if ItemStatus::MEMBERS.contains(&status) { GOOD } else { WARY })
}

fn summarise(out: &mut Output, batch: &Batch) -> Result<()> {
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
        out.say(format!("Exported by {} at {} to {}", export.by, clock(export.at), export.folder))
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
        BatchCommand::Export { batch, format: ExportFormat::Jsonl, out: folder, again } => {
            let report = bench.export_batch(batch, &folder, again)?;
            if report.lapsed > 0 {
                out.warn(format!(
                    "{} lapsed, and went on the unresolved list.",
                    count(report.lapsed, "approval", "approvals")
                ));
            }
            let exported = count(report.exported, "delivery", "deliveries");
            out.tell(&report, format!("Exported {exported} to {}; {} unresolved.", report.folder, report.unresolved))
        }
    }?;
    Ok(true)
}
