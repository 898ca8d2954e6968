//! `import`, `vouch` and `demo`.

use std::path::Path;

use hookproof_core::explain::{count, grouped};
use hookproof_workbench::{
    Result, Source, Workbench,
    import::{ImportOptions, ImportReport, Rejection},
};
use serde_json::json;

use crate::{
    Answer,
    args::Import,
    output::{self, Output, plain},
    progress::watched,
};

pub fn import(import: Import, bench: &Workbench, out: &mut Output) -> Answer {
    let Import { paths, as_dead_letters, vouch, columns } = import;
    let options = ImportOptions { as_dead_letters, vouch, columns: columns.into_iter().collect() };
    let report = watched(|job| bench.import(paths.into_iter().map(Source::Path).collect(), &options, job))?;
    self::report(&report, out).map(|()| report.is_complete())
}

pub fn report(report: &ImportReport, out: &mut Output) -> Result<()> {
    for Rejection { file, line, reason } in &report.survey.rejections {
        out.warn(if *line > 0 { format!("{file}:{line}: {reason}") } else { format!("{file}: {reason}") });
    }
    for question in &report.survey.questions {
        out.warn(format!(
            "Import it again with --column '{}={}', or another of those.",
            question.role, question.columns[0]
        ));
    }
    report.survey.warnings.iter().for_each(|warning| out.warn(warning));
    out.put(report, |out, report| {
        describe(out, report)?;
        let offers = [
            (
                report.survey.queued_without_outcome as i64,
                "from a queue with no outcome. If it is a dead-letter queue, add --as-dead-letters".into(),
            ),
            (
                report.unverifiable,
                format!("with no signature or no key. To vouch: hookproof vouch {} --reason TEXT", report.import),
            ),
            (
                report.mismatched,
                format!("with a mismatch. To rebuild the signed bytes: hookproof recover import:{}", report.import),
            ),
        ];
        offers
            .iter()
            .filter(|(number, _)| *number > 0)
            .try_for_each(|(number, offer)| out.say(format!("{} came {offer}", grouped(*number))))
    })
}

pub fn vouch(import: i64, reason: &str, bench: &Workbench, out: &mut Output) -> Answer {
    let vouched = watched(|job| bench.vouch(import, reason, job))?;
    out.tell(&json!({ "vouched": vouched }), format!("Vouched for {}.", count(vouched, "delivery", "deliveries")))
        .map(|()| true)
}

fn describe(out: &mut Output, report: &ImportReport) -> Result<()> {
    let others = [
        (report.already_present, "already present"),
        (report.survey.rejected, "rejected"),
        (report.survey.ignored, "not deliveries"),
    ];
    let others = others
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, what)| format!(", {} {what}", grouped(*number as i64)));
    if !report.survey.read_as.is_empty() {
        out.say(format!("Read as {}.", report.survey.read_as.keys().cloned().collect::<Vec<_>>().join("; ")))?;
    }
    let start = if report.cancelled { "Cancelled after importing" } else { "Imported" };
    out.say(format!("{start} {}{}.", count(report.imported, "delivery", "deliveries"), others.collect::<String>()))?;
    out.table(
        report.states.iter().map(|(state, number)| [plain(format!("{:>9}", grouped(*number))), output::state(*state)]),
    )
}

pub fn demo(folder: Option<&Path>, out: &mut Output) -> Answer {
    let (bench, report) = watched(|job| Workbench::demo(folder, job))?;
    let (folder, mut document) = (bench.folder().display(), json!(report));
    document["workspace"] = json!(folder.to_string());
    out.put(&document, |out, _| {
        describe(out, &report)?;
        out.heading("The demo has a workspace of its own. To look around:")?;
        out.say(format!("  export HOOKPROOF_WORKSPACE='{folder}'"))?;
        out.say("  hookproof list state:dead_letter")?;
        out.say("  hookproof replay state:dead_letter")
    })?;
    Ok(report.is_complete())
}
