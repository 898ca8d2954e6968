//! `view`, `rule`, `config`, `audit`, `check` and `rebuild`.

use hookproof_core::explain::count;
use hookproof_workbench::{Error, Settings, Workbench};
use serde_json::json;

use crate::{
    Answer,
    args::{ConfigChanges, RuleCommand, ViewCommand, query_of},
    output::{BAD, Output, clock, or_dash, plain, quiet, styled},
    progress::watched,
};

pub fn view(command: ViewCommand, bench: &Workbench, out: &mut Output) -> Answer {
    match command {
        ViewCommand::Save { name, query } => {
            let query = query_of(&query);
            out.tell(&bench.save_view(&name, &query)?, format!("Saved view “{name}”."))
        }
        ViewCommand::List => {
            out.listing(&bench.views()?, ["NAME", "QUERY"], |view| [plain(&view.name), plain(&view.query)])
        }
        ViewCommand::Remove { name } => out.tell(&bench.remove_view(&name)?, format!("Removed view “{name}”.")),
    }?;
    Ok(true)
}

pub fn rule(command: RuleCommand, bench: &Workbench, out: &mut Output) -> Answer {
    let read = |file: &std::path::Path| hookproof_workbench::read_text(file).map_err(Error::file("read", file));
    let saved = |out: &mut Output, again: u64| {
        let sentence =
            format!("Saved. {} judged again.", count(again, "isolated delivery was", "isolated deliveries were"));
        out.tell(&json!({ "judged_again": again }), sentence)
    };
    match command {
        RuleCommand::List => out.listing(&bench.rules()?, ["TOPIC", "KIND", "OBJECT", "VERSION", "EFFECTS"], |rule| {
            let version = if rule.custom { plain(format!("{} (own)", rule.version)) } else { quiet(&rule.version) };
            [
                plain(&rule.topic),
                plain(rule.kind),
                or_dash(rule.object.as_ref()),
                version,
                plain(rule.effects.join(", ")),
            ]
        }),
        RuleCommand::Show { topic } => {
            let text = bench.rule(&topic)?.to_file();
            out.put(&json!({ "topic": topic, "rules_file": text }), |out, _| out.bytes(text.as_bytes()))
        }
        RuleCommand::Set { file, reason } => {
            let text = read(&file)?;
            saved(out, watched(|job| bench.set_rules(&text, reason.as_deref(), job))?)
        }
        RuleCommand::Try { file, selection } => {
            let (text, query) = (read(&file)?, selection.text(bench)?);
            out.put(&watched(|job| bench.try_rules(&text, &query, job))?, crate::runs::compare)
        }
        RuleCommand::Reset { topic, reason } => {
            saved(out, watched(|job| bench.reset_rule(&topic, reason.as_deref(), job))?)
        }
    }?;
    Ok(true)
}

pub fn config(changes: ConfigChanges, bench: &Workbench, out: &mut Output) -> Answer {
    let earlier = bench.settings()?;
    let Settings { name, port, mut kept_headers, .. } = earlier.clone();
    kept_headers.extend(changes.keep_header);
    kept_headers.retain(|kept| !changes.drop_header.iter().any(|dropped| dropped.eq_ignore_ascii_case(kept)));
    let settings =
        Settings { name: changes.name.or(name), port: changes.port.unwrap_or(port), kept_headers, ..earlier };
    out.put(&bench.save_settings(settings)?, |out, settings| {
        out.table([
            [quiet("workspace"), plain(bench.folder().display())],
            [quiet("name"), plain(bench.actor()?)],
            [quiet("port"), plain(settings.port)],
            [quiet("kept headers"), plain(settings.kept_headers.join(", "))],
        ])
    })?;
    Ok(true)
}

pub fn audit(text: &str, limit: Option<u32>, bench: &Workbench, out: &mut Output) -> Answer {
    out.listing(
        &bench.audit_log(text, None, limit.unwrap_or(u32::MAX))?,
        ["WHEN", "WHO", "ACTION", "WHAT", "WHY"],
        |act| [quiet(clock(act.at)), plain(&act.who), plain(&act.action), plain(&act.what), or_dash(act.why.as_ref())],
    )?;
    Ok(true)
}

pub fn check(bench: &Workbench, out: &mut Output) -> Answer {
    let report = watched(|job| bench.check(job))?;
    out.put(&report, |out, report| {
        for fault in &report.faults {
            let place = fault.delivery.map_or(String::new(), |id| format!("delivery {id}: "));
            out.line([styled(place + &fault.text, BAD)])?;
        }
        let (deliveries, objects) =
            (count(report.deliveries, "delivery", "deliveries"), count(report.objects, "object", "objects"));
        out.say(format!("Checked {deliveries} and {objects}: {}.", count(report.fault_count, "fault", "faults")))?;
        if report.ok {
            Ok(())
        } else {
            out.say("`hookproof rebuild` mends the ledger and the queue. A damaged body needs a backup.")
        }
    })?;
    Ok(report.ok)
}

pub fn rebuild(bench: &Workbench, out: &mut Output) -> Answer {
    let report = watched(|job| bench.rebuild(job))?;
    let (deliveries, facts) =
        (count(report.deliveries, "delivery", "deliveries"), count(report.facts, "confirmed fact", "confirmed facts"));
    out.tell(&report, format!("Rebuilt from {deliveries} and {facts}.")).map(|()| true)
}
