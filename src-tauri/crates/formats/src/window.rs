//! A sliding view of a stream that counts lines, and never holds much more than one record.

use std::io::{self, Read};

use regex::bytes::Regex;

use crate::RECORD_LIMIT;

const STRIDE: usize = 256 << 10;

pub struct Window<'a> {
    reader: &'a mut dyn Read,
    buffer: Vec<u8>,
    start: usize,
    ended: bool,
    /// The line on which [`Self::view`] starts.
    pub line: i64,
}

impl<'a> Window<'a> {
    pub fn new(reader: &'a mut dyn Read) -> Self {
        Self { reader, buffer: Vec::new(), start: 0, ended: false, line: 1 }
    }

    pub fn view(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    /// Reads on, unless the stream has ended or a whole record's worth is in view.
    pub fn grow(&mut self) -> io::Result<bool> {
        if self.ended || self.is_full() {
            return Ok(false);
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        // Growing by half keeps a search that starts over linear.
        let wanted = (self.buffer.len() / 2).clamp(STRIDE, RECORD_LIMIT + STRIDE - self.buffer.len());
        self.buffer.reserve_exact(wanted);
        let read = self.reader.take(wanted as u64).read_to_end(&mut self.buffer)?;
        self.ended = read < wanted;
        Ok(read > 0)
    }

    pub fn is_full(&self) -> bool {
        self.view().len() > RECORD_LIMIT
    }

    /// At least `length` bytes, if there are as many.
    pub fn peek(&mut self, length: usize) -> io::Result<&[u8]> {
        while self.view().len() < length && self.grow()? {}
        Ok(self.view())
    }

    pub fn advance(&mut self, length: usize) {
        self.line += memchr::memchr_iter(b'\n', &self.view()[..length]).count() as i64;
        self.start += length;
    }

    /// The length of the line at the start with its line end, if that is within `limit`.
    pub fn line_within(&mut self, limit: usize) -> io::Result<Option<usize>> {
        loop {
            let bytes = self.view();
            match memchr::memchr(b'\n', &bytes[..bytes.len().min(limit)]) {
                Some(end) => return Ok(Some(end + 1)),
                None if bytes.len() >= limit => return Ok(None),
                None if !self.grow()? => return Ok(Some(self.view().len())),
                None => {}
            }
        }
    }

    /// Where `boundary` next matches after `from`, or the stream ends; nothing if that is past the record limit.
    pub fn until(&mut self, boundary: &Regex, from: usize) -> io::Result<Option<usize>> {
        loop {
            if let Some(found) = boundary.find_at(self.view(), from.min(self.view().len())) {
                return Ok(Some(found.start()));
            } else if !self.grow()? {
                return Ok((!self.is_full()).then_some(self.view().len()));
            }
        }
    }

    /// Passes all bytes that `is_passed` accepts, and gives the next.
    pub fn skip_while(&mut self, is_passed: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        loop {
            let passed = self.view().iter().take_while(|byte| is_passed(**byte)).count();
            self.advance(passed);
            if !self.view().is_empty() || !self.grow()? {
                return Ok(self.view().first().copied());
            }
        }
    }
}

impl Read for Window<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let length = self.peek(1)?.read(into)?;
        self.start += length;
        Ok(length)
    }
}
