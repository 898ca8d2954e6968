//! CSV in which every cell stays the text that it was, whatever spreadsheet opens it.

use std::{borrow::Cow, io};

/// A spreadsheet rounds a longer number.
const EXACT_DIGITS: usize = 15;

pub struct Sheet<W: io::Write>(csv::Writer<W>);

impl<W: io::Write> Sheet<W> {
    pub fn new(mut file: W, titles: &[&str]) -> io::Result<Self> {
        // Without a byte order mark, Excel reads the file in the system's code page.
        file.write_all("\u{feff}".as_bytes())?;
        // A spreadsheet that splits at semicolons would otherwise find a new cell inside one.
        let mut sheet = Self(csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(file));
        sheet.row(titles).map(|()| sheet)
    }

    pub fn row(&mut self, cells: &[impl AsRef<str>]) -> io::Result<()> {
        Ok(self.0.write_record(cells.iter().map(|cell| as_text(cell.as_ref()).into_owned()))?)
    }

    pub fn finish(self) -> io::Result<W> {
        self.0.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

/// An apostrophe keeps a cell from being run as a formula, or rounded as a number.
fn as_text(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        || cell.starts_with(['\t', '\r', '\n']);
    let is_number = cell.starts_with(|first: char| first.is_ascii_digit()) && cell.parse::<f64>().is_ok();
    let would_change =
        cell.len() > EXACT_DIGITS || (cell.len() > 1 && cell.starts_with('0')) || cell.contains(['e', 'E']);
    if is_formula || (is_number && would_change) { format!("'{cell}").into() } else { cell.into() }
}
