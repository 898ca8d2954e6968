//! Cuts JSON of any size into its records, by brackets alone. What is inside each is checked when it is opened.

use std::io;

use crate::{Content, Entry, entry::Out, window::Window};

/// The lists that exports keep their records in. These are streamed; any other is read with its whole document.
const LISTS: &[&str] = &[
    "entries",
    "Messages",
    "Records",
    "receivedMessages",
    "requests",
    "data",
    "models",
    "events",
    "jobs",
    "deliveries",
    "records",
    "results",
    "items",
    "rows",
    "messages",
];
const LIST_NESTING: usize = 4;

#[derive(Clone, Copy)]
enum End {
    /// The value is whole, and this long.
    Whole(usize),
    /// A list of records opens, and its first item comes after this many bytes.
    List(usize),
    /// It breaks off after this many bytes.
    Broken(usize),
    TooLong,
}

struct Scan {
    at: usize,
    depth: usize,
    /// How deep a list of records may open.
    list_depth: usize,
    last_string: std::ops::Range<usize>,
    /// The last byte outside a string that is not space.
    last: u8,
}

impl Scan {
    fn at_depth(depth: usize, list_depth: usize) -> Self {
        Self { at: 0, depth, list_depth, last_string: 0..0, last: 0 }
    }

    /// Goes as far as `bytes` allows; nothing means that more are needed.
    fn resume(&mut self, bytes: &[u8]) -> Option<End> {
        loop {
            let byte = *bytes.get(self.at)?;
            match byte {
                b'"' => {
                    let mut end = self.at + 1;
                    loop {
                        end += memchr::memchr3(b'"', b'\\', b'\n', bytes.get(end..)?)?;
                        match (bytes[end], bytes.get(end + 1)) {
                            (b'"', _) => break,
                            (b'\n', _) | (_, Some(b'\n')) => return Some(End::Broken(end + 1)),
                            _ => end += 2,
                        }
                    }
                    (self.last_string, self.at) = (self.at + 1..end, end);
                }
                // A record that starts a line, inside another, is the next one after a line that was cut off.
                b'{' if self.depth > 0 && self.at > 0 && bytes[self.at - 1] == b'\n' && !self.is_in_a_list(bytes) => {
                    return Some(End::Broken(self.at));
                }
                b'[' if self.last == b':' && self.opens_a_list(bytes)? => return Some(End::List(self.at + 1)),
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth <= 1 => return Some(End::Whole(self.at + 1)),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                self.last = byte;
            }
            self.at += 1;
        }
    }

    /// Text without indentation also starts lines with a brace, but only where a value is due, and in short lines.
    fn is_in_a_list(&self, bytes: &[u8]) -> bool {
        b"[,".contains(&self.last) && memchr::memchr(b'\n', bytes).is_some_and(|first_line| first_line < 40)
    }

    fn opens_a_list(&self, bytes: &[u8]) -> Option<bool> {
        let name = &bytes[self.last_string.clone()];
        let depth = if name == b"entries" { self.depth.saturating_sub(1) } else { self.depth };
        if depth > self.list_depth || !LISTS.iter().any(|list| list.as_bytes() == name) {
            return Some(false);
        }
        Some(*bytes[self.at + 1..].trim_ascii_start().first()? == b'{')
    }

    fn run(&mut self, window: &mut Window) -> io::Result<End> {
        loop {
            match self.resume(window.view()) {
                Some(end) => return Ok(end),
                None if window.grow()? => {}
                None if window.is_full() => return Ok(End::TooLong),
                None => return Ok(End::Broken(window.view().len())),
            }
        }
    }

    /// Passes the rest of a value that is too long to hold.
    fn pass(mut self, window: &mut Window) -> io::Result<()> {
        self.list_depth = 0;
        loop {
            window.advance(std::mem::take(&mut self.at));
            self.last_string = 0..0;
            match self.run(window)? {
                End::Whole(length) | End::List(length) | End::Broken(length) => {
                    window.advance(length);
                    return Ok(());
                }
                End::TooLong if self.at > 0 => {}
                End::TooLong => pass_string(window)?,
            }
        }
    }
}

/// Passes the string that the window starts with.
fn pass_string(window: &mut Window) -> io::Result<()> {
    window.advance(1);
    while let Some(byte) = window.skip_while(|byte| !b"\"\\\n".contains(&byte))? {
        let length = if byte == b'\\' { window.peek(2)?.len().min(2) } else { usize::from(byte == b'"') };
        window.advance(length);
        if byte != b'\\' {
            break;
        }
    }
    Ok(())
}

/// Reads the array or object that the window starts with.
pub fn value(window: &mut Window, out: Out) -> io::Result<()> {
    nested(window, out, 0)
}

fn nested(window: &mut Window, out: Out, nesting: usize) -> io::Result<()> {
    if window.view().starts_with(b"[") && nesting < LIST_NESTING {
        window.advance(1);
        return items(window, out, nesting + 1);
    }
    let (line, mut depth) = (window.line, 0);
    loop {
        let mut scan = Scan::at_depth(depth, usize::from(nesting == 0));
        match scan.run(window)? {
            End::Whole(length) if depth == 0 => {
                let text = window.view()[..length].to_vec();
                window.advance(length);
                return out(line, Content::Json(text));
            }
            // What is left of a document around its lists.
            End::Whole(length) => {
                window.advance(length);
                return Ok(());
            }
            End::List(length) => {
                window.advance(length);
                items(window, out, nesting + 1)?;
                depth = scan.depth;
            }
            End::Broken(length) => {
                window.advance(length);
                let is_news = depth == 0 || length > 0;
                return if is_news { out(line, Entry::Rejected(super::CUT_OFF.into()).into()) } else { Ok(()) };
            }
            End::TooLong => return scan.pass(window).and_then(|()| out(line, Entry::too_long().into())),
        }
    }
}

/// Reads a list's items and its closing bracket.
fn items(window: &mut Window, out: Out, nesting: usize) -> io::Result<()> {
    loop {
        match window.skip_while(|byte| !b"{[]\"".contains(&byte))? {
            Some(b']') => {
                window.advance(1);
                return Ok(());
            }
            Some(b'"') => pass_string(window)?,
            Some(_) => nested(window, out, nesting)?,
            None => {
                return out(
                    window.line,
                    Entry::Rejected("the file ends before its list of records does".into()).into(),
                );
            }
        }
    }
}
