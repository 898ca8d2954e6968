//! Standard output, as JSON or for reading. Text for reading passes through [`Text`], so a payload cannot steer the
//! terminal.

use std::{
    fmt::Display,
    io::{self, BufWriter, IsTerminal, StdoutLock, Write},
};

use anstyle::{AnsiColor, Style};
use hookproof_core::{state::State, time::Timestamp};
use hookproof_workbench::{Error, Result};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARY: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const QUIET: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();

/// A run of text on one line, with its control characters spelled out.
#[derive(Clone)]
pub struct Text(String, Style);

/// Control characters, and those that reorder the text around them, as escapes.
pub fn defuse(text: &str) -> String {
    let steers =
        |letter: char| letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut safe = String::with_capacity(text.len());
    text.chars()
        .for_each(|letter| if steers(letter) { safe.extend(letter.escape_default()) } else { safe.push(letter) });
    safe
}

pub fn styled(text: impl Display, style: Style) -> Text {
    Text(defuse(&text.to_string()), style)
}

pub fn plain(text: impl Display) -> Text {
    styled(text, Style::new())
}

pub fn quiet(text: impl Display) -> Text {
    styled(text, QUIET)
}

/// A dash for nothing.
pub fn or_dash(text: Option<impl Display>) -> Text {
    text.map_or_else(|| quiet("-"), plain)
}

pub fn state(state: State) -> Text {
    let style = match state {
        State::Processed | State::Replayed | State::Resolved => GOOD,
        State::Isolated | State::DeadLetter => BAD,
        State::Reconcile | State::Retrying => WARY,
        State::Received | State::Verified | State::Queued | State::Skipped => Style::new(),
    };
    styled(state, style)
}

/// In the local time zone, to the second.
pub fn clock(time: Timestamp) -> String {
    time.utc().with_timezone(&chrono::Local).format("%F %T").to_string()
}

impl Text {
    /// Padded with spaces to at least `width` columns.
    pub fn wide(mut self, width: usize) -> Self {
        self.0 += &" ".repeat(width.saturating_sub(self.0.width()));
        self
    }
}

pub struct Output {
    pub json: bool,
    colour: bool,
    stdout: BufWriter<StdoutLock<'static>>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        Self { json, colour, stdout: BufWriter::with_capacity(64 << 10, io::stdout().lock()) }
    }

    /// Prints `value` as one line of JSON or, without `--json`, has `readable` print it.
    pub fn put<T: Serialize>(&mut self, value: &T, readable: impl FnOnce(&mut Self, &T) -> Result<()>) -> Result<()> {
        if !self.json {
            return readable(self, value);
        }
        serde_json::to_writer(&mut self.stdout, value).map_err(io::Error::from)?;
        Ok(self.stdout.write_all(b"\n")?)
    }

    /// Prints `value` as JSON, or else a sentence.
    pub fn tell(&mut self, value: &impl Serialize, sentence: impl Display) -> Result<()> {
        self.put(value, |out, _| out.say(sentence))
    }

    /// Prints a line of JSON for each value, or else a table.
    pub fn listing<T: Serialize, const N: usize>(
        &mut self,
        values: &[T],
        titles: [&str; N],
        row: impl Fn(&T) -> [Text; N],
    ) -> Result<()> {
        if self.json {
            values.iter().try_for_each(|value| self.put(value, |_, _| Ok(())))
        } else if values.is_empty() {
            self.say("None.")
        } else {
            self.table([titles.map(quiet)].into_iter().chain(values.iter().map(row)))
        }
    }

    /// Rows in columns that fit them.
    pub fn table<const N: usize>(&mut self, rows: impl IntoIterator<Item = [Text; N]>) -> Result<()> {
        let rows: Vec<_> = rows.into_iter().collect();
        let widths: [_; N] =
            std::array::from_fn(|column| rows.iter().map(|row| row[column].0.width()).max().unwrap_or(0));
        rows.into_iter()
            .try_for_each(|row| self.line(row.into_iter().zip(widths).map(|(text, width)| text.wide(width.min(60)))))
    }

    /// Texts on one line, two spaces apart.
    pub fn line(&mut self, texts: impl IntoIterator<Item = Text>) -> Result<()> {
        let mut texts = texts.into_iter().peekable();
        while let Some(Text(text, style)) = texts.next() {
            let (text, gap) = if texts.peek().is_some() { (text.as_str(), "  ") } else { (text.trim_end(), "") };
            let style = if self.colour { style } else { Style::new() };
            write!(self.stdout, "{style}{text}{style:#}{gap}")?;
        }
        Ok(self.stdout.write_all(b"\n")?)
    }

    pub fn say(&mut self, sentence: impl Display) -> Result<()> {
        self.line([plain(sentence)])
    }

    pub fn heading(&mut self, title: impl Display) -> Result<()> {
        self.line([])?;
        self.line([styled(title, STRONG)])
    }

    /// Exactly these bytes, unless a terminal would act on them.
    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        if io::stdout().is_terminal() {
            String::from_utf8_lossy(bytes).split('\n').try_for_each(|line| self.say(line))
        } else {
            Ok(self.stdout.write_all(bytes)?)
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        Ok(self.stdout.flush()?)
    }

    /// On standard error, in either mode.
    pub fn warn(&self, text: impl Display) {
        _ = writeln!(anstream::stderr(), "{WARY}{}{WARY:#}", defuse(&text.to_string()));
    }

    pub fn problem(&self, error: &Error) {
        let lines = error.message.lines().chain(error.next.as_deref()).map(defuse).collect::<Vec<_>>().join("\n");
        let text = if self.json {
            serde_json::json!({ "error": error }).to_string()
        } else {
            format!("{BAD}error:{BAD:#} {lines}")
        };
        _ = writeln!(anstream::stderr(), "{text}");
    }
}
