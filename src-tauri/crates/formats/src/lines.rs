//! Splits a stream into numbered lines, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// Room for the largest body in base64 or with many escapes.
pub const LINE_LIMIT: usize = 40 << 20;

pub struct Line {
    pub number: i64,
    /// Absent past [`LINE_LIMIT`].
    pub text: Option<Vec<u8>>,
}

/// The lines that are not blank, of UTF-8 or of UTF-16 with a byte order mark.
pub struct Lines<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    number: i64,
}

impl<R: Read> Lines<R> {
    pub fn new(reader: R) -> Self {
        let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        Self { reader: BufReader::with_capacity(256 << 10, decoded), number: 0 }
    }

    fn read(&mut self) -> io::Result<Option<Line>> {
        loop {
            let mut text = Vec::new();
            if (&mut self.reader).take(LINE_LIMIT as u64 + 1).read_until(b'\n', &mut text)? == 0 {
                return Ok(None);
            }
            self.number += 1;
            if text.len() > LINE_LIMIT && !text.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
                return Ok(Some(Line { number: self.number, text: None }));
            } else if !text.trim_ascii().is_empty() {
                return Ok(Some(Line { number: self.number, text: Some(text) }));
            }
        }
    }
}

impl<R: Read> Iterator for Lines<R> {
    type Item = io::Result<Line>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
