//! `shop` and `reconcile`.

use clap::{Args, Subcommand};
use hookproof_core::{
    explain::{count, grouped},
    reconcile::{Agreement, Proposal, Resource},
    vocabulary::Word,
};
use hookproof_workbench::{Gap, Reconciliation, Result, Workbench, reconcile::Window, shops::Access};

use crate::{
    Answer,
    args::{Selection, word},
    cards, keys,
    output::{BAD, GOOD, Output, STRONG, Text, WARY, clock, or_dash, plain, quiet, styled},
    progress::watched,
    runs::print_changes,
};

const PAGE: u32 = 1000;

#[derive(Subcommand)]
pub enum ShopCommand {
    /// Connect a shop. Its access token is asked for, or read from standard input, and goes into the keychain
    Connect {
        shop: String,
        /// Read the token from this variable each time; only the name is stored
        #[arg(long, value_name = "VAR")]
        env: Option<String>,
        /// Use client credentials: the secret is then the app's own
        #[arg(long, value_name = "ID")]
        client_id: Option<String>,
        /// A stand-in for Shopify on this computer
        #[arg(long, value_name = "URL")]
        endpoint: Option<String>,
    },
    List,
    /// Ask Shopify what the token may read
    Test {
        shop: String,
    },
    /// Forget a shop's token
    Disconnect {
        shop: String,
    },
}

#[derive(Subcommand)]
pub enum ReconcileCommand {
    /// Read what has changed in a window of time; exits 1 if anything is open or unread
    Window(WindowArgs),
    /// Read the objects of the cards that match; exits 1 if anything is open or unread
    Cards {
        #[command(flatten)]
        selection: Selection,
    },
    /// Go on with one that was cancelled or met a problem
    Resume {
        reconciliation: i64,
    },
    List,
    /// List the differences, each with Shopify's state and what to do
    Show {
        reconciliation: i64,
        /// With the objects that agree
        #[arg(long)]
        all: bool,
    },
    /// Put what Shopify showed in the ledger, as facts
    Confirm {
        reconciliation: i64,
        /// These findings [default: all that have a fact]
        findings: Vec<i64>,
        #[arg(long)]
        reason: String,
    },
}

#[derive(Args)]
pub struct WindowArgs {
    /// [default: every connected shop]
    #[arg(long = "shop", value_name = "DOMAIN", value_delimiter = ',')]
    shops: Vec<String>,
    /// Such as 2h or "2027-01-02 09:30" [default: ten minutes before the watermark, or a day ago]
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// [default: a minute ago]
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    /// [default: those in the register of subscriptions, or else all]
    #[arg(long = "type", value_name = "TYPE", value_delimiter = ',', value_parser = word::<Resource>())]
    resources: Vec<Resource>,
}

fn access(out: &mut Output, access: &Access) -> Answer {
    out.put(access, |out, access| match &access.problem {
        Some(problem) => out.line([styled(format!("{} cannot be read: {problem}.", access.shop), BAD)]),
        None => {
            let readable: Vec<_> = access.readable.iter().map(Resource::to_string).collect();
            let blind = if access.sees_all_orders { "" } else { " Orders older than 60 days are invisible to it." };
            out.say(format!(
                "The token of {} reads: {}.{blind}",
                access.shop,
                if readable.is_empty() { "nothing".into() } else { readable.join(", ") }
            ))
        }
    })?;
    Ok(access.problem.is_none())
}

pub fn shop(command: ShopCommand, bench: &Workbench, out: &mut Output) -> Answer {
    match command {
        ShopCommand::Connect { shop, env, client_id, endpoint } => {
            let secret = keys::secret(&shop, env, "Use --env VAR to name a variable.")?;
            return access(
                out,
                &watched(|job| bench.connect_shop(&shop, secret, client_id.as_deref(), endpoint.as_deref(), job))?,
            );
        }
        ShopCommand::Test { shop } => return access(out, &watched(|job| bench.shop_access(&shop, job))?),
        ShopCommand::List => out.listing(&bench.shops()?, ["SHOP", "SECRET", "RECONCILED UP TO"], |connection| {
            [
                plain(&connection.shop),
                keys::home(connection.home, &connection.place),
                or_dash(connection.watermark.map(clock)),
            ]
        }),
        ShopCommand::Disconnect { shop } => out.tell(&bench.disconnect_shop(&shop)?, format!("Disconnected {shop}.")),
    }?;
    Ok(true)
}

fn agreement(agreement: Agreement) -> Text {
    styled(agreement, if agreement == Agreement::Agrees { GOOD } else { WARY })
}

fn describe(out: &mut Output, run: &Reconciliation) -> Result<()> {
    let (id, read) = (run.reconciliation, count(run.found.values().sum::<i64>(), "object", "objects"));
    out.line([styled(format!("Reconciliation {id}"), STRONG), plain(format!("{read} compared."))])?;
    out.table(
        run.terms
            .windows
            .iter()
            .map(|(shop, (from, to))| [quiet(shop), quiet(format!("{} to {}", clock(*from), clock(*to)))]),
    )?;
    out.table(run.found.iter().map(|(found, number)| [plain(format!("{:>9}", grouped(*number))), agreement(*found)]))?;
    run.problems.iter().try_for_each(|problem| out.line([styled(problem, BAD)]))?;
    if run.left > 0 {
        out.heading(format!("It is not finished: `hookproof reconcile resume {id}`"))?;
    }
    Ok(())
}

pub fn summarise(out: &mut Output, run: &Reconciliation) -> Answer {
    out.put(run, describe)?;
    if run.open > 0 && !out.json {
        out.heading(format!("Nothing changes until you confirm: `hookproof reconcile show {0}`, then `hookproof reconcile confirm {0} --reason TEXT`", run.reconciliation))?;
    }
    Ok(run.open + run.left == 0)
}

fn finding(out: &mut Output, gap: &Gap) -> Result<()> {
    let object = format!("{} {} {}", gap.object.noun(), gap.object.id, gap.label.as_deref().unwrap_or_default());
    out.line([])?;
    out.line([
        plain(gap.number),
        cards::shop(Some(&gap.shop)),
        styled(object.trim_end(), STRONG),
        agreement(gap.comparison.agreement),
        plain(&gap.comparison.reason),
    ])?;
    out.line([quiet(format!("    {}, read {}", gap.source, clock(gap.read_at)))])?;
    match &gap.current {
        Some(current) if gap.comparison.changes.is_empty() => out.line([quiet(format!("    {current}"))]),
        _ => print_changes(out, &gap.comparison.changes),
    }?;
    match (&gap.confirmed_by, gap.comparison.carrier) {
        (Some(by), _) => out.say(format!("    Confirmed by {by}.")),
        _ if gap.comparison.proposal == Proposal::Nothing => Ok(()),
        _ if !gap.is_open => out.say("    A later reconciliation has looked again."),
        (_, carrier) => out.say(format!(
            "    {}{}",
            gap.action,
            carrier.map_or(String::new(), |id| format!(" That is delivery {id}."))
        )),
    }
}

pub fn run(command: ReconcileCommand, bench: &Workbench, out: &mut Output) -> Answer {
    match command {
        ReconcileCommand::Window(WindowArgs { shops, from, to, resources }) => {
            return summarise(
                out,
                &watched(|job| bench.reconcile_window(&Window { shops, from, to, resources }, job))?,
            );
        }
        ReconcileCommand::Cards { selection } => {
            let query = selection.numbers_or_text(bench)?;
            return summarise(out, &watched(|job| bench.reconcile_cards(&query, job))?);
        }
        ReconcileCommand::Resume { reconciliation } => {
            return summarise(out, &watched(|job| bench.resume_reconciliation(reconciliation, job))?);
        }
        ReconcileCommand::List => {
            out.listing(&bench.reconciliations()?, ["ID", "AT", "OBJECTS", "OPEN", "FINISHED", "OF"], |run| {
                let of =
                    run.terms.query.clone().unwrap_or(run.terms.windows.keys().cloned().collect::<Vec<_>>().join(", "));
                let finished = if run.left == 0 { plain("yes") } else { styled("no", WARY) };
                [
                    plain(run.reconciliation),
                    quiet(clock(run.at)),
                    plain(run.found.values().sum::<i64>()),
                    plain(run.open),
                    finished,
                    plain(of),
                ]
            })?
        }
        ReconcileCommand::Show { reconciliation, all } => {
            let (run, mut after) = (bench.reconciliation(reconciliation)?, 0);
            (!out.json).then(|| describe(out, &run)).transpose()?;
            while let gaps @ [.., last] = &bench.findings(reconciliation, Agreement::ALL, after, PAGE)?[..] {
                let is_shown = |gap: &&Gap| all || gap.comparison.proposal != Proposal::Nothing;
                gaps.iter().filter(is_shown).try_for_each(|gap| out.put(gap, finding))?;
                after = last.number;
            }
        }
        ReconcileCommand::Confirm { reconciliation, findings, reason } => {
            let report = bench.confirm_findings(reconciliation, &findings, &reason)?;
            out.tell(&report, report.sentence())?;
        }
    }
    Ok(true)
}
