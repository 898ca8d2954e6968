//! Finding text in cards and frames, in any case, whether or not JSON has escaped its characters.

use regex::bytes::Regex;
use rusqlite::{Connection, functions::FunctionFlags};

use crate::{Result, pack, sieve::Probe};

struct Sought {
    pattern: Regex,
    probe: Probe,
}

/// No writer of JSON escapes these.
fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || " _-.,:@#".contains(letter)
}

fn spellings(letter: char) -> String {
    let plain = regex::escape(letter.encode_utf8(&mut [0; 4]));
    if is_plain(letter) {
        // As in the sieve, K is not the Kelvin sign.
        return format!("(?-u:{plain})");
    }
    let units = |letter: char| -> String {
        letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u{unit:04x}")).collect()
    };
    let cases = [letter].into_iter().chain(letter.to_lowercase()).chain(letter.to_uppercase()).map(units);
    format!(r"(?:\\?{plain}|{})", cases.collect::<Vec<_>>().join("|"))
}

impl Sought {
    fn new(text: &str) -> Result<Self, regex::Error> {
        Ok(Self {
            pattern: Regex::new(&format!("(?i){}", text.chars().map(spellings).collect::<String>()))?,
            probe: Probe::of(text.split(|letter| !is_plain(letter)).map(str::as_bytes)),
        })
    }
}

/// Each takes the text that is sought, and a column: `found_in` any, `may_hold` a sieve, and `found_packed` a frame.
pub(crate) fn add_functions(connection: &Connection, flags: FunctionFlags) -> Result<()> {
    let add = |name: &str, test: fn(&Sought, &[u8]) -> bool| {
        connection.create_scalar_function(name, 2, flags, move |context| {
            let sought = context
                .get_or_create_aux(0, |text| -> Result<_, Box<dyn std::error::Error + Send + Sync>> {
                    Ok(Sought::new(text.as_str()?)?)
                })?;
            Ok(context.get_raw(1).as_bytes().is_ok_and(|bytes| test(&sought, bytes)))
        })
    };
    add("found_in", |sought, text| sought.pattern.is_match(text))?;
    add("may_hold", |sought, sieve| sought.probe.passes(sieve))?;
    Ok(add("found_packed", |sought, frame| pack::plain(frame).is_some_and(|plain| sought.pattern.is_match(&plain)))?)
}
