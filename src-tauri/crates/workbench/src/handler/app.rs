//! A developer's test instance: where it listens, which key it has, and how its state is read.

use std::{
    io::Read,
    process::{Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use hookproof_core::{
    attempt::Answer,
    capture::Capture,
    diff::{Change, by_value},
    envelope::Envelope,
    json::Json,
    signature::Signer,
};
use hookproof_wire::{
    Courier, Target,
    http::{Manner, Page},
};
use serde::Deserialize;
use ts_rs::TS;

use crate::{Code, Error, Result, Workbench, context::secret_in, keys::variable_name, send::consented};

/// As long as Shopify waits.
pub const PATIENCE: Duration = Duration::from_secs(5);
const STATE_LIMIT: usize = 16 << 20;
const USUAL_SETTLING: u32 = 100;
/// A state that is still changing after this many looks is taken as it is.
const LOOKS: usize = 10;

#[derive(Clone, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum AppKey {
    /// The name of an environment variable.
    Variable(String),
    /// The label of one of the workspace's keys.
    Label(String),
    Secret(String),
}

#[derive(Clone, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum StateSource {
    Url(String),
    /// For the system's shell.
    Command(String),
}

#[derive(Clone, Deserialize, TS)]
pub struct TestApp {
    /// `{topic}` in it stands for each delivery's topic.
    pub url: String,
    pub allow_remote: bool,
    /// To sign with.
    pub key: Option<AppKey>,
    /// It gives the app's state as JSON.
    pub state: Option<StateSource>,
    /// It empties that state, before anything is sent. An address gets a POST.
    pub reset: Option<StateSource>,
    /// How long the app takes to act after it has answered.
    pub settle_ms: Option<u32>,
    /// Paths in the state that are not compared; `*` is any one part.
    pub ignore: Vec<String>,
}

enum Probe {
    Page(Page),
    Command(String),
}

pub(crate) struct Connected {
    pub name: String,
    pub url: String,
    pub signer: Option<Signer>,
    pub settle: Option<Duration>,
    pub ignore: Vec<String>,
    state: Option<Probe>,
    reset: Option<Probe>,
}

impl AppKey {
    fn signer(&self, bench: Option<&Workbench>) -> Result<Signer> {
        match self {
            Self::Secret(secret) => Ok(Signer::new(crate::bench::required(secret, "The secret")?.into())),
            Self::Variable(name) => {
                let name = variable_name(name.trim())?;
                secret_in(&name)
                    .map(Signer::new)
                    .ok_or_else(|| Error::new(Code::BadInput, format!("{name} is not set.")))
            }
            Self::Label(label) => {
                let context = bench.map(|bench| bench.fresh_context(&*bench.store()?)).transpose()?;
                let found = context.iter().flat_map(|context| &context.keyring.0).find(|(key, _)| key.label == *label);
                found
                    .map(|(_, signer)| signer.clone())
                    .ok_or_else(|| Error::not_found("readable key", format!("“{label}”")))
            }
        }
    }
}

impl TestApp {
    pub(crate) fn connect(&self, bench: Option<&Workbench>) -> Result<Connected> {
        let named = |url: &str| consented(&Target::Url { url: url.replace("{topic}", "") }, self.allow_remote);
        let probe = |source: &StateSource| match source {
            StateSource::Url(url) => named(url).and_then(|_| Ok(Probe::Page(Page::new(url)?))),
            StateSource::Command(command) => Ok(Probe::Command(command.clone())),
        };
        Ok(Connected {
            name: named(&self.url)?,
            url: self.url.clone(),
            signer: self.key.as_ref().map(|key| key.signer(bench)).transpose()?,
            settle: self.settle_ms.map(|settle| Duration::from_millis(settle.into())),
            ignore: self.ignore.clone(),
            state: self.state.as_ref().map(probe).transpose()?,
            reset: self.reset.as_ref().map(probe).transpose()?,
        })
    }
}

impl Probe {
    fn ask(&self, post: bool) -> Result<Vec<u8>> {
        let line = match self {
            Self::Page(page) => return Ok(page.ask(post, 2 * PATIENCE, STATE_LIMIT)?),
            Self::Command(line) => line,
        };
        let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
        let mut child = Command::new(shell).args([flag, line]).stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let (output, (done, printed)) = (child.stdout.take(), mpsc::channel());
        thread::spawn(move || {
            let mut bytes = Vec::new();
            _ = output.map(|output| output.take(STATE_LIMIT as u64 + 1).read_to_end(&mut bytes));
            done.send(bytes)
        });
        let printed = printed.recv_timeout(6 * PATIENCE).ok().filter(|bytes| bytes.len() <= STATE_LIMIT);
        printed.is_none().then(|| child.kill());
        match (printed, child.wait()?) {
            (Some(bytes), status) if status.success() => Ok(bytes),
            (Some(_), status) => {
                Err(Error::new(Code::Unreachable, format!("The command “{line}” failed with {status}.")))
            }
            (None, _) => Err(Error::new(
                Code::Unreachable,
                format!("The command “{line}” ran for 30 s, or printed over 16 MiB."),
            )),
        }
    }
}

/// Whether a path such as `orders[3].seen_at` is at or under one such as `orders.*.seen_at`.
pub fn is_under(path: &str, pattern: &str) -> bool {
    fn parts(path: &str) -> impl Iterator<Item = &str> {
        // A name with a dot in it stands in quotes.
        let pieces = path.split('"').enumerate();
        let parts =
            pieces.flat_map(|(place, piece)| piece.split(move |letter| place % 2 == 0 && ".[]".contains(letter)));
        parts.filter(|part| !part.is_empty())
    }
    let mut path = parts(path);
    parts(pattern).all(|wanted| path.next().is_some_and(|part| wanted == "*" || wanted == part))
}

impl Connected {
    pub fn courier(&self, url: &str, capture: &Capture, manner: Manner) -> Result<Courier> {
        let topic = Envelope::read(&capture.headers).full_topic().unwrap_or_default();
        let topic: String =
            topic.chars().filter(|letter| letter.is_ascii_alphanumeric() || "_/".contains(*letter)).collect();
        // The topic must not be able to change the host.
        let (origin, path) = url.split_at(url.match_indices('/').nth(2).map_or(url.len(), |(at, _)| at));
        Ok(Courier::in_manner(
            &format!("{}{}", origin.replace("{topic}", ""), path.replace("{topic}", &topic)),
            manner,
            PATIENCE,
        )?)
    }

    pub fn post(&self, capture: Capture) -> Result<Answer> {
        Ok(self.courier(&self.url, &capture, Manner::Usual)?.deliver(capture.into()))
    }

    /// As JSON text; nothing if there is no way to read it.
    pub fn state(&self) -> Result<Option<String>> {
        let Some(bytes) = self.state.as_ref().map(|probe| probe.ask(false)).transpose()? else { return Ok(None) };
        let text = String::from_utf8_lossy(&bytes);
        let unreadable = || {
            Error::new(
                Code::BadInput,
                format!(
                    "The app's state is not JSON of at most 16 MiB. It starts “{}”.",
                    text.chars().take(40).collect::<String>()
                ),
            )
        };
        Ok(Some(Json::parse(text.trim_start_matches('\u{feff}')).ok_or_else(unreadable)?.raw().into()))
    }

    pub fn reset(&self) -> Result<()> {
        self.reset.as_ref().map(|probe| probe.ask(true)).transpose().map(drop)
    }

    /// Resets the state if it can, and starts to follow it.
    pub fn watch(&self, ignored: &[String]) -> Result<Option<Watch<'_>>> {
        self.reset()?;
        let Some(last) = self.state()? else { return Ok(None) };
        let mut watch = Watch { app: self, last, ignored: [ignored, &self.ignore].concat() };
        // What changes with no delivery at all, such as a clock, says nothing about one.
        let restless = watch.look()?;
        watch.ignored.extend(restless.into_iter().map(|change| change.path).filter(|path| !path.is_empty()));
        Ok(Some(watch))
    }
}

pub(crate) struct Watch<'a> {
    app: &'a Connected,
    last: String,
    ignored: Vec<String>,
}

impl Watch<'_> {
    pub fn heeds(&self, change: &Change) -> bool {
        !self.ignored.iter().any(|pattern| is_under(&change.path, pattern))
    }

    fn between(&self, before: &str, after: &str) -> Vec<Change> {
        let changes = Json::parse(before).zip(Json::parse(after)).map(|(before, after)| by_value(before, after));
        changes.into_iter().flatten().flat_map(Change::by_leaf).filter(|change| self.heeds(change)).collect()
    }

    fn look(&mut self) -> Result<Vec<Change>> {
        thread::sleep(self.app.settle.unwrap_or(Duration::from_millis(USUAL_SETTLING.into())));
        let before = std::mem::replace(&mut self.last, self.app.state()?.unwrap_or_default());
        Ok(self.between(&before, &self.last))
    }

    /// What has changed since the last step, once the state is at rest; and the state before and after, indented.
    pub fn step(&mut self) -> Result<(Vec<Change>, String, String)> {
        let before = self.last.clone();
        for _ in 0..LOOKS {
            if self.look()?.is_empty() {
                break;
            }
        }
        let pretty = |text: &str| Json::parse(text).map(Json::pretty).unwrap_or_default();
        Ok((self.between(&before, &self.last), pretty(&before), pretty(&self.last)))
    }
}
