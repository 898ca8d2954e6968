//! An outage's report: its accounts, its timeline, and the queries that they came from.

use std::{io::Write, path::Path};

use hookproof_core::{explain::count, reconcile::Agreement, time::Timestamp, vocabulary::Word};
use hookproof_formats::export::Draft;
use hookproof_store::{Store, reconciling::Gap};
use serde::Serialize;

use super::Recovery;
use crate::{
    Error, Result, Workbench,
    bench::{log, now},
    reconcile::find_reconciliation,
};

#[derive(Serialize)]
struct Report {
    written_at: Timestamp,
    #[serde(flatten)]
    recovery: Recovery,
    timeline: Vec<(Timestamp, String)>,
    /// Each as what it was put to, and its text.
    queries: Vec<(&'static str, String)>,
    differences: Vec<Gap>,
}

fn gather(store: &Store, recovery: Recovery) -> Result<Report> {
    let (outage, mut differences) = (&recovery.outage, Vec::new());
    let mut queries = vec![("Hookproof", recovery.query.clone())];
    let mut timeline = vec![
        (outage.from, "The outage began.".into()),
        (outage.to, "The outage ended.".into()),
        (outage.marked_at, format!("{} marked it.", outage.marked_by)),
    ];
    for run in outage.runs.iter().filter_map(|run| store.replay_run(*run).transpose()) {
        let run = run?;
        let replayed = count(run.report.deliveries, "delivery", "deliveries");
        timeline.push((
            run.at,
            format!("Run {} replayed {replayed}, with the output digest {}.", run.run, run.report.output_digest),
        ));
        queries.push(("Hookproof", run.query));
    }
    for id in &outage.reconciliations {
        let run = find_reconciliation(store, *id)?;
        let found: Vec<_> = run.found.iter().map(|(agreement, number)| format!("{number} {agreement}")).collect();
        timeline.push((
            run.at,
            format!(
                "{} began reconciliation {id}, which found: {}.",
                run.by,
                if found.is_empty() { "nothing".into() } else { found.join(", ") }
            ),
        ));
        queries.extend(
            run.terms.windows.iter().map(|(shop, (from, to))| ("Shopify", format!("{shop} from {from} to {to}"))),
        );
        queries.extend(store.sources(*id)?.into_iter().map(|source| ("Shopify", source)));
        differences.extend(store.gaps(*id, &Agreement::ALL[1..], 0, u32::MAX)?);
    }
    // The audit log names what each act was on.
    let mut subjects = vec![("outage.waive", format!("outage {}", outage.outage))];
    subjects.extend(outage.reconciliations.iter().map(|id| ("reconcile.confirm", format!("reconciliation {id}"))));
    subjects.extend(outage.batches.iter().map(|id| ("batch.", format!("batch {id}"))));
    for (action, subject) in subjects {
        let is_about =
            |what: &str| what.split(&subject).skip(1).any(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()));
        let acts = store
            .audit_log(&subject, None, u32::MAX)?
            .into_iter()
            .filter(|act| act.action.starts_with(action) && is_about(&act.what));
        timeline.extend(acts.map(|act| {
            (
                act.at,
                format!(
                    "{}, {}: {}{}",
                    act.who,
                    act.action,
                    act.what,
                    act.why.map_or(String::new(), |why| format!(" ({why})"))
                ),
            )
        }));
    }
    timeline.sort();
    queries.dedup();
    Ok(Report { written_at: now(), recovery, timeline, queries, differences })
}

/// Users' text as it stands, in Markdown.
fn escaped(text: &str) -> String {
    let safe = |letter: char| match letter {
        _ if letter.is_control() => vec![' '],
        _ if "\\`*_[]<>|#&!~".contains(letter) => vec!['\\', letter],
        _ => vec![letter],
    };
    text.chars().flat_map(safe).collect()
}

fn table<const N: usize>(title: &str, heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: String = rows.map(|row| format!("| {} |\n", row.map(|cell| escaped(&cell)).join(" | "))).collect();
    if rows.is_empty() {
        rows
    } else {
        format!("\n## {title}\n\n| {} |\n|{}\n{rows}", heads.join(" | "), " --- |".repeat(N))
    }
}

impl Report {
    fn markdown(&self) -> String {
        let Recovery { outage, complete, accounts, steps, .. } = &self.recovery;
        let shops = if outage.shops.is_empty() { "every shop".into() } else { outage.shops.join(", ") };
        let verdict = if *complete { "Recovery is complete" } else { "Recovery is **not** complete" };
        let difference = |gap: &Gap| {
            let object = format!("{} {}", gap.object.noun(), gap.object.id);
            [
                gap.shop.clone(),
                object,
                gap.comparison.agreement.to_string(),
                gap.comparison.reason.clone(),
                gap.confirmed_by.clone().unwrap_or_default(),
            ]
        };
        [
            format!(
                "# {}\n\nFrom {} to {}, for {}. {verdict}, as of {}.\n",
                escaped(&outage.name),
                outage.from,
                outage.to,
                escaped(&shops),
                self.written_at
            ),
            table(
                "Events",
                ["Counted as", "Deliveries", "Differences from Shopify"],
                accounts
                    .iter()
                    .map(|one| [one.account.to_string(), one.deliveries.to_string(), one.findings.to_string()]),
            ),
            table(
                "Steps",
                ["Step", "Done", "How it stands"],
                steps.iter().map(|step| {
                    [step.stage.to_string(), if step.done { "yes" } else { "no" }.into(), step.text.clone()]
                }),
            ),
            table("Timeline", ["When", "What"], self.timeline.iter().map(|(at, what)| [at.to_string(), what.clone()])),
            table("Queries", ["Put to", "Query"], self.queries.iter().map(|(to, query)| [(*to).into(), query.clone()])),
            table(
                "Differences from Shopify",
                ["Shop", "Object", "Found", "Why", "Confirmed by"],
                self.differences.iter().map(difference),
            ),
        ]
        .concat()
    }
}

impl Workbench {
    /// As JSON if the file's name ends in `.json`, and otherwise as Markdown. It holds no payload.
    pub fn export_outage(&self, id: i64, file: &Path) -> Result<Recovery> {
        let store = self.store()?;
        let report = gather(&store, self.outage(id)?)?;
        let write = || {
            let mut draft = Draft::at(file)?;
            match file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json")) {
                true => draft.document(&report)?,
                false => draft.write_all(report.markdown().as_bytes())?,
            }
            draft.seal()?.publish()
        };
        write().map_err(Error::file("write", file))?;
        store.write(|writer| log(writer, "outage.report", format!("outage {id} to {}", file.display()), None))?;
        Ok(report.recovery)
    }
}
