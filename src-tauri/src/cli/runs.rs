//! `replay`, `run` and `diff`.

use hookproof_core::{
    DeliveryId,
    diff::{Change, ChangeKind, Line, Row},
    explain::{count, grouped},
    review::Standing,
};
use hookproof_workbench::{
    Result, Run, Workbench,
    replay::{Comparison, RunLine},
};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{
    Answer,
    args::RunCommand,
    cards,
    output::{BAD, GOOD, Output, QUIET, STRONG, Text, WARY, clock, or_dash, plain, quiet, styled},
    progress::watched,
};

const PAGE: u32 = 1000;
const VALUE_WIDTH: usize = 70;

/// A change with its values as JSON in place, digit for digit.
#[derive(Serialize)]
struct PrintedChange<'a> {
    path: &'a str,
    kind: ChangeKind,
    before: Option<&'a RawValue>,
    after: Option<&'a RawValue>,
}

impl<'a> From<&'a Change> for PrintedChange<'a> {
    fn from(change: &'a Change) -> Self {
        let raw = |text: &'a Option<String>| serde_json::from_str(text.as_ref()?).ok();
        Self { path: &change.path, kind: change.kind, before: raw(&change.before), after: raw(&change.after) }
    }
}

#[derive(Serialize)]
struct PrintedLine<'a> {
    #[serde(flatten)]
    line: &'a RunLine,
    changes: Vec<PrintedChange<'a>>,
}

fn standing(standing: Standing) -> Text {
    styled(standing, [GOOD, WARY, QUIET][standing as usize - 1])
}

fn clipped(text: &str, width: usize) -> String {
    if text.chars().nth(width).is_some() { text.chars().take(width - 1).chain(['…']).collect() } else { text.into() }
}

pub fn print_changes(out: &mut Output, changes: &[Change]) -> Result<()> {
    let value = |sign, text: &Option<String>, style| {
        styled(text.as_ref().map_or(String::new(), |text| format!("{sign} {}", clipped(text, VALUE_WIDTH))), style)
    };
    out.table(changes.iter().map(|change| {
        [plain(format!("    {}", change.path)), value('-', &change.before, BAD), value('+', &change.after, GOOD)]
    }))
}

pub fn replay(query: &str, bench: &Workbench, out: &mut Output) -> Answer {
    out.put(&watched(|job| bench.replay(query, job))?, |out, run| {
        summarise(out, run)?;
        if run.report.deliveries == 0 {
            return out.say("No delivery matches.");
        }
        out.heading(format!("Next: `hookproof run show {0}`, or `hookproof batch create {0}`", run.run))
    })?;
    Ok(true)
}

pub fn summarise(out: &mut Output, Run { run, report, .. }: &Run) -> Result<()> {
    let replayed = count(report.deliveries, "delivery", "deliveries");
    out.line([
        styled(format!("Run {run}"), STRONG),
        plain(format!("{replayed} replayed. Nothing was sent, and the ledger is unchanged.")),
    ])?;
    out.table(report.grounds.iter().map(|(ground, number)| {
        let why = if ground.standing() == Standing::Ready { String::new() } else { ground.to_string() };
        [plain(format!("{:>9}", grouped(*number))), standing(ground.standing()), plain(why)]
    }))?;
    if !report.effects.is_empty() {
        let effects: Vec<_> =
            report.effects.iter().map(|(name, number)| format!("{name} {}", grouped(*number))).collect();
        out.say(format!(
            "Planned effects: {}. For {} they may have run.",
            effects.join(", "),
            count(report.may_have_run, "delivery", "deliveries")
        ))?;
    }
    if report.not_signed_again > 0 {
        out.say(format!(
            "{} kept their earlier verdict, as the key is out of reach.",
            grouped(report.not_signed_again)
        ))?;
    }
    out.table([
        [quiet("handler"), quiet(report.handler_version)],
        [quiet("rules"), quiet(&report.rule_version)],
        [quiet("input"), quiet(&report.input_digest)],
        [quiet("output"), quiet(&report.output_digest)],
    ])
}

pub fn run(command: RunCommand, bench: &Workbench, out: &mut Output) -> Answer {
    match command {
        RunCommand::List => out.listing(&bench.runs()?, ["RUN", "AT", "DELIVERIES", "OUTPUT", "QUERY"], |run| {
            let output = run.report.output_digest.chars().take(12).collect::<String>();
            [
                plain(run.run),
                quiet(clock(run.at)),
                plain(grouped(run.report.deliveries)),
                quiet(output),
                plain(&run.query),
            ]
        })?,
        RunCommand::Show { run, reveal } => {
            reveal.is_asked.then(|| bench.reveal_run(run)).transpose()?;
            show(&bench.run(run)?, bench, out)?
        }
        RunCommand::Remove { run } => out.tell(&bench.remove_run(run)?, format!("Removed run {run}."))?,
        RunCommand::Compare { first, second } => {
            let comparison = bench.compare_runs(first, second)?;
            out.put(&comparison, compare)?;
            return Ok(comparison.differences.is_empty());
        }
    }
    Ok(true)
}

fn show(run: &Run, bench: &Workbench, out: &mut Output) -> Result<()> {
    if !out.json {
        summarise(out, run)?;
    }
    for after in (0..run.report.deliveries).step_by(PAGE as usize) {
        for line in &bench.run_lines(run.run, &[], after, PAGE)? {
            let changes = bench.changes_of(line)?;
            out.put(&PrintedLine { line, changes: changes.iter().map(PrintedChange::from).collect() }, |out, _| {
                out.line([])?;
                let title = styled(cards::title(line.topic.as_deref(), line.label.as_deref()), STRONG);
                out.line([
                    quiet(format!("delivery {}", line.id)),
                    title,
                    cards::shop(line.shop.as_deref()),
                    or_dash(line.version.decision),
                    standing(line.standing),
                    plain(&line.reason),
                ])?;
                for effect in &line.effects {
                    out.line([
                        plain(format!("    would: {}", effect.does)),
                        quiet(format!("({}: {})", effect.status, effect.why)),
                    ])?;
                }
                match line.version.against {
                    None if !changes.is_empty() => {
                        out.line([quiet(format!("    {}", line.gist.as_deref().unwrap_or_default()))])
                    }
                    _ => print_changes(out, &changes),
                }
            })?;
        }
    }
    Ok(())
}

pub fn compare(out: &mut Output, comparison: &Comparison) -> Result<()> {
    let Comparison { first, second, same, different, only_in_first, only_in_second, differences } = comparison;
    let (first, second) = (format!("run {}", first.run), format!("run {}", second.run));
    out.say(format!(
        "{same} the same, {different} different, {only_in_first} only in {first}, {only_in_second} only in {second}."
    ))?;
    let side =
        |line: &Option<RunLine>| or_dash(line.as_ref().map(|line| format!("{}: {}", line.standing, line.reason)));
    let rows = differences
        .iter()
        .map(|one| [plain(one.delivery), side(&one.first), side(&one.second), plain(one.aspects.join(", "))]);
    let titles = ["ID", &first, &second, "DIFFERS IN"].map(|title| quiet(title.to_uppercase()));
    if differences.is_empty() { Ok(()) } else { out.table([titles].into_iter().chain(rows)) }
}

pub fn diff(before: DeliveryId, after: DeliveryId, side_by_side: bool, bench: &Workbench, out: &mut Output) -> Answer {
    if !side_by_side {
        let changes = bench.diff_by_field(Some(before), after)?.changes;
        if out.json {
            changes.iter().try_for_each(|change| out.tell(&PrintedChange::from(change), ""))?;
        } else {
            print_changes(out, &changes)?;
        }
        return Ok(true);
    }
    let side = |sign, line: Option<&Line>, style| {
        let text = |line: &Line| line.pieces.iter().map(|piece| piece.text.as_str()).collect::<String>();
        styled(
            line.map_or(String::new(), |line| format!("{:>4} {sign} {}", line.number, clipped(&text(line), 52))),
            style,
        )
        .wide(59)
    };
    for row in bench.diff_by_line(Some(before), after, false)? {
        out.put(&row, |out, row| match row {
            Row::Same { before, after } => out.line([side(' ', Some(before), QUIET), side(' ', Some(after), QUIET)]),
            Row::Differs { before, after } => {
                out.line([side('-', before.as_ref(), BAD), side('+', after.as_ref(), GOOD)])
            }
            Row::Fold { lines } => {
                out.line([quiet(format!("       … {}", count(*lines, "equal line", "equal lines")))])
            }
        })?;
    }
    Ok(true)
}
