//! `diagnose`, `recover` and `fix`.

use std::path::{Path, PathBuf};

use hookproof_core::{
    diagnosis::{Conclusion, Differences, Fault, fixes},
    diff::Piece,
    explain::{count, grouped},
};
use hookproof_workbench::{
    Code, Error, Result, Source, Workbench,
    lab::{self, Experiment, LabReport, Subject},
};

use crate::{
    Answer,
    args::Diagnose,
    keys,
    output::{BAD, GOOD, Output, STRONG, WARY, plain, quiet, styled},
    progress::watched,
};

const EXCERPTS_SHOWN: usize = 3;

pub fn diagnose(arguments: Diagnose, workspace: Option<PathBuf>, ask_key: Option<String>, out: &mut Output) -> Answer {
    let Diagnose { subject, key_env, app_digest, signature, keep, all, reveal } = arguments;
    let from_variable = |name: String| match lab::secret_in(&name) {
        Some(secret) => Ok((name, secret)),
        // It is not repeated, since it may be the secret itself.
        None => Err(Error::new(Code::BadInput, "--key-env takes the name of a variable, and that one is not set.")),
    };
    let asked = ask_key.map(|label| Ok((label.clone(), keys::ask_secret(&label)?)));
    let keys = key_env.into_iter().map(from_variable).chain(asked).collect::<Result<_>>()?;
    let subject = match (subject.to_str().and_then(|id| id.parse().ok()), signature) {
        (_, Some(signature)) => Subject::Bare { body: bytes_of(&subject)?, signature },
        (Some(id), None) if !subject.exists() => Subject::Delivery(id),
        (_, None) => Subject::Source(Source::Path(subject)),
    };
    let bench = match workspace.or_else(|| Workbench::default_folder().ok()) {
        Some(folder) if keep => Some(Workbench::open(&folder)?),
        Some(folder) => Workbench::open_existing(&folder)?,
        None => None,
    };
    let report = watched(|job| {
        lab::run(bench.as_ref(), Experiment { subject, keys, app_digest, reveal: reveal.is_asked }, keep, job)
    })?;
    out.put(&report, |out, report| describe(out, report, if all { usize::MAX } else { EXCERPTS_SHOWN }))?;
    Ok(report.diagnosis.verdict != Conclusion::Unexplained)
}

fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut source: Box<dyn std::io::Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(std::fs::File::open(path).map_err(Error::file("read", path))?),
    };
    std::io::copy(&mut std::io::Read::take(&mut source, hookproof_core::capture::BODY_LIMIT as u64 + 1), &mut bytes)?;
    Ok(bytes)
}

fn describe(out: &mut Output, LabReport { diagnosis, subject, kept }: &LabReport, excerpts: usize) -> Result<()> {
    let is_proved = diagnosis.verdict != Conclusion::Unexplained;
    out.line([styled(diagnosis.verdict, if is_proved { GOOD } else { WARY }), styled(&diagnosis.headline, STRONG)])?;
    out.line([quiet(subject)])?;
    diagnosis.key.iter().try_for_each(|key| out.say(format!("Proved by a matching HMAC with the key “{key}”.")))?;
    diagnosis.faults.iter().try_for_each(|fault| out.say(format!("  - {}", fault.text)))?;
    diagnosis.differences.iter().try_for_each(|differences| print_differences(out, differences, "held  ", excerpts))?;
    if let Some(app) = diagnosis.app.as_ref().filter(|app| app.recipes.iter().any(|recipe| !recipe.is_empty())) {
        out.heading(if app.recipes.len() > 1 {
            "Your app's digest is exactly that of any of these"
        } else {
            "Your app's digest is exactly that of this"
        })?;
        let sentence =
            |recipe: &Vec<Fault>| recipe.iter().map(|fault| fault.text.as_str()).collect::<Vec<_>>().join(" ");
        app.recipes.iter().try_for_each(|recipe| out.say(format!("  - {}", sentence(recipe))))?;
        app.differences.iter().try_for_each(|differences| print_differences(out, differences, "hashed", excerpts))?;
    }
    if !diagnosis.advice.is_empty() {
        out.heading("The fix")?;
        diagnosis.advice.iter().try_for_each(|advice| out.say(advice))?;
        out.line([quiet("`hookproof fix` has a handler for each framework.")])?;
    }
    if !diagnosis.hints.is_empty() {
        out.heading("Hints, which are guesses")?;
        diagnosis.hints.iter().try_for_each(|hint| out.say(format!("  - {hint}")))?;
    }
    if !is_proved && diagnosis.tried.bodies > 0 {
        let tried = &diagnosis.tried;
        out.heading(format!(
            "Tried {} with {}, supposing each of these",
            count(tried.bodies, "body", "bodies"),
            tried.keys.join(", ")
        ))?;
        tried.repairs.iter().try_for_each(|repair| out.line([quiet(format!("  - {repair}"))]))?;
    }
    match kept {
        Some(id) => out.heading(format!("The recovered bytes are kept as delivery {id}.")),
        None if diagnosis.keepable => out.heading("Add --keep to keep the recovered bytes as a new delivery."),
        None => Ok(()),
    }
}

fn print_differences(out: &mut Output, differences: &Differences, name: &str, most: usize) -> Result<()> {
    let Differences { held_bytes, signed_bytes, count: total, excerpts } = differences;
    let sizes =
        format!("{} bytes {}, {} signed", grouped(*held_bytes as i64), name.trim(), grouped(*signed_bytes as i64));
    out.heading(format!("{}: {sizes}", count(*total, "difference", "differences")))?;
    let text = |pieces: &[Piece]| {
        pieces
            .iter()
            .map(|piece| if piece.marked { format!("⟦{}⟧", piece.text) } else { piece.text.clone() })
            .collect::<String>()
    };
    for excerpt in excerpts.iter().take(most) {
        out.line([quiet(format!("{:>8}", excerpt.offset)), styled(name, BAD), plain(text(&excerpt.held))])?;
        out.line([quiet("").wide(8), styled("signed", GOOD), plain(text(&excerpt.signed))])?;
    }
    if excerpts.len() > most { out.line([quiet("  --all shows the rest.")]) } else { Ok(()) }
}

pub fn recover(query: &str, bench: &Workbench, out: &mut Output) -> Answer {
    let report = watched(|job| bench.recover(query, job))?;
    out.put(&report, |out, report| {
        let rows = [
            (report.recovered, "recovered, and kept as new deliveries"),
            (report.already_kept, "kept before"),
            (report.key_at_fault, "whole, but the key is at fault"),
            (report.unexplained, "unexplained"),
        ];
        out.table(rows.map(|(number, what)| [plain(format!("{:>9}", grouped(number as i64))), plain(what)]))?;
        let causes: Vec<_> = report.causes.iter().map(|(cause, number)| format!("{cause} {number}")).collect();
        if causes.is_empty() { Ok(()) } else { out.say(format!("Causes: {}.", causes.join(", "))) }
    })?;
    Ok(report.unexplained + report.key_at_fault == 0 && !report.cancelled)
}

pub fn fix(framework: Option<&str>, out: &mut Output) -> Answer {
    let all = fixes();
    let Some(framework) = framework else {
        return out.listing(&all, ["NAME", "FRAMEWORK"], |fix| [plain(&fix.id), plain(&fix.framework)]).map(|()| true);
    };
    let found =
        all.iter().find(|fix| fix.id.eq_ignore_ascii_case(framework) || fix.framework.eq_ignore_ascii_case(framework));
    let unknown = || {
        Error::new(Code::NotFound, format!("There is no handler for {framework}.")).then("`hookproof fix` lists them.")
    };
    out.put(found.ok_or_else(unknown)?, |out, fix| out.bytes(fix.code.as_bytes())).map(|()| true)
}
