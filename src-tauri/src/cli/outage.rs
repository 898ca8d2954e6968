//! `outage`.

use std::path::PathBuf;

use clap::Subcommand;
use hookproof_core::explain::grouped;
use hookproof_workbench::{
    Result, Workbench,
    outage::{OutageStage, Recovery},
};

use crate::{
    Answer,
    output::{GOOD, Output, STRONG, Text, WARY, clock, plain, quiet, styled},
    progress::watched,
};

#[derive(Subcommand)]
pub enum OutageCommand {
    /// Mark a window of time in which deliveries were lost or failed
    Mark {
        name: String,
        /// Such as 6h or "2027-01-02 09:30"
        #[arg(long, value_name = "TIME")]
        from: String,
        /// [default: now]
        #[arg(long, value_name = "TIME")]
        to: Option<String>,
        /// [default: every shop]
        #[arg(long = "shop", value_name = "DOMAIN")]
        shops: Vec<String>,
    },
    List,
    /// Count its events, and say what is left to do; exits 1 unless it is complete
    Show {
        outage: i64,
    },
    /// Replay its dead letters in the sandbox
    Replay {
        outage: i64,
    },
    /// Read from Shopify what has changed since it began
    Reconcile {
        outage: i64,
    },
    /// Go on without reading Shopify
    Waive {
        outage: i64,
        #[arg(long)]
        reason: String,
    },
    /// Make a requeue batch of its dead letters
    Batch {
        outage: i64,
    },
    /// Write its report, as Markdown or, to a .json file, as JSON
    Report {
        outage: i64,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    Remove {
        outage: i64,
    },
}

fn verdict(recovery: &Recovery) -> Text {
    if recovery.complete { styled("complete", GOOD) } else { styled("not complete", WARY) }
}

fn describe(out: &mut Output, recovery: &Recovery) -> Result<()> {
    let id = recovery.outage.outage;
    out.line([styled(format!("Outage {id}: {}", recovery.outage.name), STRONG), verdict(recovery)])?;
    out.line([quiet(&recovery.query)])?;
    out.table(
        recovery
            .accounts
            .iter()
            .map(|one| [plain(format!("{:>9}", grouped(one.deliveries + one.findings))), plain(one.account)]),
    )?;
    out.line([])?;
    out.table(recovery.steps.iter().map(|step| {
        [if step.done { styled("done", GOOD) } else { styled("to do", WARY) }, plain(step.stage), plain(&step.text)]
    }))?;
    let open = recovery.reconciliation.as_ref().filter(|run| run.open > 0);
    let next = match (recovery.steps.iter().find(|step| !step.done && step.stage != OutageStage::Archive), open) {
        (Some(step), Some(run)) if step.stage == OutageStage::Reconcile => {
            format!("reconcile show {}", run.reconciliation)
        }
        (Some(step), _) if let (OutageStage::Batch, Some(batch)) = (step.stage, recovery.outage.batches.last()) => {
            format!("batch show {batch}")
        }
        (Some(step), _) if !recovery.complete => format!("outage {} {id}", step.stage),
        _ => format!("outage report {id} --out FILE"),
    };
    out.heading(format!("Next: `hookproof {next}`"))
}

pub fn run(command: OutageCommand, bench: &Workbench, out: &mut Output) -> Answer {
    match command {
        OutageCommand::Mark { name, from, to, shops } => {
            out.put(&bench.mark_outage(&name, &from, to.as_deref(), &shops)?, describe)
        }
        OutageCommand::List => out.listing(&bench.outages()?, ["ID", "FROM", "TO", "STATE", "NAME"], |one| {
            [
                plain(one.outage.outage),
                quiet(clock(one.outage.from)),
                quiet(clock(one.outage.to)),
                verdict(one),
                plain(&one.outage.name),
            ]
        }),
        OutageCommand::Show { outage } => {
            let recovery = bench.outage(outage)?;
            return out.put(&recovery, describe).map(|()| recovery.complete);
        }
        OutageCommand::Replay { outage } => {
            out.put(&watched(|job| bench.replay_outage(outage, job))?, crate::runs::summarise)
        }
        OutageCommand::Reconcile { outage } => {
            return crate::reconcile::summarise(out, &watched(|job| bench.reconcile_outage(outage, job))?);
        }
        OutageCommand::Waive { outage, reason } => out.put(&bench.waive_reconciliation(outage, &reason)?, describe),
        OutageCommand::Batch { outage } => {
            out.put(&watched(|job| bench.batch_outage(outage, job))?, crate::batches::summarise)
        }
        OutageCommand::Report { outage, out: file } => {
            out.tell(&bench.export_outage(outage, &file)?, format!("Wrote {}.", file.display()))
        }
        OutageCommand::Remove { outage } => {
            out.tell(&bench.remove_outage(outage)?, format!("Removed outage {outage}."))
        }
    }?;
    Ok(true)
}
