//! `privacy`, `retention`, `clear-unverified`, `backup` and `restore`.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use hookproof_core::{
    DeliveryId,
    explain::{count, grouped},
};
use hookproof_workbench::{
    Code, Copy, Error, Result, Workbench,
    privacy::{PrivacyPlan, PrivacyRequest},
};
use serde_json::json;

use crate::{
    Answer, cards, confirm,
    output::{BAD, GOOD, Output, Text, WARY, clock, or_dash, plain, quiet, styled},
    progress::watched,
};

#[derive(Subcommand)]
pub enum PrivacyCommand {
    /// List the requests with their deadlines
    List,
    /// Say what meeting a request would take in
    Show { id: DeliveryId },
    /// Meet customers/data_request: write all that is held on that customer
    Export {
        id: DeliveryId,
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
    /// Meet customers/redact or shop/redact. This cannot be undone
    Erase {
        id: DeliveryId,
        /// The number of deliveries that you expect to be erased, in place of being asked
        #[arg(long, value_name = "COUNT")]
        confirm: Option<usize>,
    },
}

#[derive(Args)]
pub struct Retention {
    /// Say what keeping bodies for this many days would prune
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// Prune those, and from then on once a day
    #[arg(long, requires = "days")]
    apply: bool,
    /// Prune no more
    #[arg(long, conflicts_with = "days")]
    off: bool,
}

fn standing(request: &PrivacyRequest) -> Text {
    match (&request.fulfilment, request.objection) {
        (Some(done), _) => styled(format!("met by {}, {}", done.by, clock(done.at)), GOOD),
        (_, Some(why)) => quiet(format!("not to be acted on: {why}")),
        _ if request.is_overdue => styled("overdue", BAD),
        _ => styled("open", WARY),
    }
}

fn copies(out: &mut Output, copies: &[Copy]) -> Result<()> {
    if !copies.is_empty() {
        out.heading("These files hold some of them too, and are yours to deal with")?;
    }
    out.table(copies.iter().map(|copy| [quiet(clock(copy.at)), plain(&copy.kind), plain(&copy.place)]))
}

fn deed(plan: &PrivacyPlan) -> String {
    let customer = plan.request.customer.as_ref().map_or(String::new(), |id| format!("customer {id} in "));
    format!(
        "{} of {customer}{}",
        count(plan.deliveries, "delivery", "deliveries"),
        plan.request.shop.as_deref().unwrap_or_default()
    )
}

pub fn run(command: PrivacyCommand, bench: &Workbench, out: &mut Output) -> Answer {
    let plan = |out: &Output, id| {
        watched(|job| bench.plan_privacy(id, job))
            .inspect(|plan| plan.warnings.iter().for_each(|warning| out.warn(warning)))
    };
    match command {
        PrivacyCommand::List => {
            out.listing(&bench.privacy_requests()?, ["ID", "REQUEST", "SHOP", "CUSTOMER", "DUE", "STATE"], |one| {
                [
                    plain(one.delivery),
                    plain(one.demand),
                    cards::shop(one.shop.as_deref()),
                    or_dash(one.customer.as_ref()),
                    plain(clock(one.due)),
                    standing(one),
                ]
            })
        }
        PrivacyCommand::Show { id } => out.put(&plan(out, id)?, |out, plan| {
            out.say(format!(
                "{} takes in {}, and is due by {}.",
                plan.request.demand,
                deed(plan),
                clock(plan.request.due)
            ))?;
            out.line([quiet(&plan.query)])?;
            copies(out, &plan.copies)
        }),
        PrivacyCommand::Export { id, out: file } => {
            let done = watched(|job| bench.export_customer(id, &file, job))?;
            out.tell(
                &done,
                format!("Wrote {} to {}.", count(done.deliveries, "delivery", "deliveries"), file.display()),
            )
        }
        PrivacyCommand::Erase { id, confirm } => {
            let ask =
                || plan(out, id).and_then(|plan| confirm::ask(&format!("erase {}", deed(&plan)), plan.deliveries));
            let confirmed = confirm.map_or_else(ask, Ok)?;
            out.put(&watched(|job| bench.erase(id, confirmed, job))?, |out, done| {
                out.say(format!(
                    "Erased {}. Their cards and digests stay.",
                    count(done.deliveries, "delivery", "deliveries")
                ))?;
                copies(out, &done.copies)
            })
        }
    }?;
    if bench.is_unshredded()? {
        out.warn("Erased bytes may linger in the workspace's files until a long read ends. Hookproof clears them when it next writes here.");
    }
    Ok(true)
}

pub fn retention(Retention { days, apply, off }: Retention, bench: &Workbench, out: &mut Output) -> Answer {
    let pruning = match days {
        _ if apply || off => bench.set_retention(days)?,
        days => days.or(bench.settings()?.retention_days).map(|days| bench.preview_retention(days)).transpose()?,
    };
    let set = bench.settings()?.retention_days;
    out.put(&json!({ "retention_days": set, "applied": apply, "pruning": pruning }), |out, _| {
        out.say(set.map_or("Bodies are kept for ever.".into(), |days| {
            format!("Bodies are kept for {}.", count(days, "day", "days"))
        }))?;
        let Some(pruning) = &pruning else { return Ok(()) };
        let (verb, bodies) =
            (if apply { "Pruned" } else { "With --apply, this would prune" }, count(pruning.bodies, "body", "bodies"));
        out.say(format!("{verb} {bodies} from before {} ({} bytes).", clock(pruning.before), grouped(pruning.bytes)))?;
        out.say(format!(
            "{} as old stay: failures, privacy requests and each object's current version.",
            grouped(pruning.kept)
        ))
    })?;
    Ok(true)
}

pub fn clear_unverified(reason: &str, bench: &Workbench, out: &mut Output) -> Answer {
    let cleared = bench.clear_unverified(reason)?;
    out.tell(&json!({ "cleared": cleared }), format!("Dropped {}.", count(cleared, "body", "bodies"))).map(|()| true)
}

pub fn backup(file: &Path, bench: &Workbench, out: &mut Output) -> Answer {
    let backup = watched(|job| bench.back_up(file, job))?;
    out.tell(
        &backup,
        format!(
            "Wrote {} to {}. It is not encrypted.",
            count(backup.deliveries, "delivery", "deliveries"),
            backup.file
        ),
    )
    .map(|()| true)
}

pub fn restore(file: &Path, replace: bool, bench: &Workbench, out: &mut Output) -> Answer {
    if let held @ 1.. = bench.overview()?.deliveries * i64::from(!replace) {
        let message = format!("This workspace holds {}.", count(held, "delivery", "deliveries"));
        return Err(Error::new(Code::Refused, message)
            .then("Add --replace to put the backup in their place, or name another --workspace."));
    }
    out.put(&watched(|job| bench.restore(file, job))?, |out, restored| out.say(restored.sentence())).map(|()| true)
}
