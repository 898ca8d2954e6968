//! `send` and `drill`, and the options that name a developer's test instance.

use std::path::PathBuf;

use clap::Args;
use hookproof_core::{explain::count, headers::Header};
use hookproof_workbench::{
    Error, Result, Workbench,
    drill::{self, CheckStatus, DrillOptions, DrillReport},
    handler::{self, Alteration, AppKey, Chosen, HandlerReport, StateSource, TestApp},
};

use crate::{
    Answer,
    args::Selection,
    cards,
    output::{BAD, GOOD, Output, QUIET, STRONG, plain, quiet, styled},
    progress::watched,
    runs::print_changes,
};

const BODY_SHOWN: usize = 200;

#[derive(Args)]
pub struct App {
    /// Sign with the secret in this variable
    #[arg(long, value_name = "VAR")]
    key_env: Option<String>,
    /// Sign with this key of the workspace
    #[arg(long, value_name = "LABEL", conflicts_with = "key_env")]
    pub key: Option<String>,
    /// An address that gives the app's state as JSON
    #[arg(long, value_name = "URL")]
    state_url: Option<String>,
    /// A shell command that prints the app's state as JSON
    #[arg(long, value_name = "COMMAND", conflicts_with = "state_url")]
    state_command: Option<String>,
    /// An address to POST to first, to empty the app's state
    #[arg(long, value_name = "URL")]
    reset_url: Option<String>,
    /// A shell command to run first, to empty the app's state
    #[arg(long, value_name = "COMMAND", conflicts_with = "reset_url")]
    reset_command: Option<String>,
    /// How long the app takes to act after it has answered
    #[arg(long, value_name = "MS")]
    settle: Option<u32>,
    /// A part of the state not to compare, such as orders.*.seen_at
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    /// Let the app be on another computer
    #[arg(long)]
    allow_remote: bool,
}

impl App {
    pub fn at(self, url: String) -> TestApp {
        let source = |url: Option<String>, command: Option<String>| {
            url.map(StateSource::Url).or(command.map(StateSource::Command))
        };
        TestApp {
            url,
            allow_remote: self.allow_remote,
            key: self.key_env.map(AppKey::Variable).or(self.key.map(AppKey::Label)),
            state: source(self.state_url, self.state_command),
            reset: source(self.reset_url, self.reset_command),
            settle_ms: self.settle,
            ignore: self.ignore,
        }
    }

    pub fn watches_state(&self) -> bool {
        self.state_url.is_some() || self.state_command.is_some()
    }
}

#[derive(Args)]
pub struct Send {
    #[command(flatten)]
    selection: Selection,
    /// Send a fixture set instead
    #[arg(long, value_name = "DIR", conflicts_with = "query")]
    set: Option<PathBuf>,
    /// Only this fixture of it
    #[arg(long, value_name = "NAME", requires = "set")]
    fixture: Option<String>,
    /// Your test instance; without a path, each goes to the path that it first came to
    #[arg(long)]
    url: String,
    /// Send it as from this shop
    #[arg(long)]
    shop: Option<String>,
    /// Give it new ids, so that the app does not take it for a duplicate
    #[arg(long)]
    fresh_ids: bool,
    /// Send this file's bytes as the body
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,
    /// Set a header, as 'Name: value'
    #[arg(long = "header", value_name = "HEADER", value_parser = header)]
    headers: Vec<Header>,
    #[command(flatten)]
    app: App,
}

fn header(line: &str) -> Result<Header, &'static str> {
    line.split_once(':').map(|(name, value)| Header::new(name.trim(), value.trim())).ok_or("write it as 'Name: value'")
}

#[derive(Args)]
pub struct Drill {
    /// Your endpoint; {topic} in it stands for each topic
    url: String,
    /// Where the three privacy topics go, if not there
    #[arg(long, value_name = "URL")]
    privacy_url: Option<String>,
    /// One or two shops that the app knows [default: invented ones]
    #[arg(long = "shop", value_name = "DOMAIN")]
    shops: Vec<String>,
    /// [default: orders/create, paid, updated and delete]
    #[arg(long = "topic", value_name = "TOPIC", value_delimiter = ',')]
    topics: Vec<String>,
    /// Also send valid redact and uninstall deliveries, which make an app erase data
    #[arg(long)]
    destructive: bool,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    pub app: App,
}

pub fn write_junit(file: Option<PathBuf>, xml: impl FnOnce() -> String) -> Result<()> {
    let Some(file) = file else { return Ok(()) };
    let folder = file.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder.and_then(|()| std::fs::write(&file, xml())).map_err(Error::file("write", &file))
}

pub fn send(send: Send, bench: Option<&Workbench>, out: &mut Output) -> Answer {
    let chosen = match (send.set, bench) {
        (Some(folder), _) => Chosen::Fixtures { folder, only: send.fixture },
        (None, Some(bench)) => Chosen::Deliveries(send.selection.numbers_or_text(bench)?),
        (None, None) => Chosen::Deliveries(String::new()),
    };
    let body = send.body.map(|file| std::fs::read(&file).map_err(Error::file("read", &file))).transpose()?;
    let (alteration, app) =
        (Alteration { shop: send.shop, fresh_ids: send.fresh_ids, body, headers: send.headers }, send.app.at(send.url));
    let report = watched(|job| handler::send(bench, &chosen, &alteration, &app, job))?;
    report.warnings.iter().for_each(|warning| out.warn(warning));
    out.put(&report, |out, HandlerReport { target, steps, .. }| {
        out.say(format!(
            "Sent {} to {target}. This was your app, not the sandbox.",
            count(steps.len(), "delivery", "deliveries")
        ))?;
        for step in steps {
            let title = styled(cards::title(step.topic.as_deref(), step.name.as_deref()), STRONG);
            out.line([title].into_iter().chain(cards::reply(&step.answer)))?;
            match step.changes.as_deref() {
                Some([]) => out.line([quiet("    no change")])?,
                changes => print_changes(out, changes.unwrap_or_default())?,
            }
        }
        Ok(())
    })?;
    Ok(report.steps.iter().all(|step| step.answer.class.is_none()))
}

fn describe(out: &mut Output, report: &DrillReport) -> Result<()> {
    for check in &report.checks {
        let style = match check.status {
            CheckStatus::Passed => GOOD,
            CheckStatus::Failed => BAD,
            CheckStatus::Skipped => QUIET,
        };
        let why = (check.status == CheckStatus::Skipped).then(|| quiet(&check.finding));
        out.line([styled(check.status, style).wide(7), plain(check.title)].into_iter().chain(why))?;
    }
    for check in report.checks.iter().filter(|check| check.status == CheckStatus::Failed) {
        out.heading(check.title)?;
        out.line([styled(&check.finding, BAD)])?;
        for exchange in &check.exchanges {
            let body: String = exchange.body.chars().take(BODY_SHOWN).collect();
            let headers = exchange
                .headers
                .iter()
                .filter_map(|header| Some(format!("{}: {}", header.shopify_name()?, header.value.as_ref()?)));
            out.line([quiet("  request"), plain(&exchange.role)])?;
            [headers.collect::<Vec<_>>().join("; "), body]
                .iter()
                .try_for_each(|line| out.line([quiet("").wide(9), quiet(line)]))?;
            out.line([quiet("  reply  ")].into_iter().chain(cards::reply(&exchange.answer)))?;
        }
        print_changes(out, &check.changes)?;
        out.line([quiet("  fix    "), plain(check.fix.unwrap_or_default())])?;
    }
    out.heading(format!("{} passed, {} failed, {} skipped.", report.passed, report.failed, report.skipped))
}

pub fn drill(drill: Drill, bench: Option<&Workbench>, out: &mut Output) -> Answer {
    let Drill { url, privacy_url, shops, topics, destructive, junit, app } = drill;
    let options = DrillOptions { app: app.at(url), privacy_url, shops, topics, destructive };
    let report = watched(|job| drill::run(bench, &options, job))?;
    report.warnings.iter().for_each(|warning| out.warn(warning));
    write_junit(junit, || report.junit())?;
    out.put(&report, describe).map(|()| report.ok)
}
