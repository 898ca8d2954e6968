//! Finding text in cards and frames, in any case, whether or not JSON has escaped its characters.

use std::collections::BTreeSet;

use regex::bytes::Regex;
use rusqlite::{Connection, functions::FunctionFlags};

use crate::{
    Result, pack,
    sieve::{self, Probe},
};

struct Sought {
    pattern: Regex,
    probe: Probe,
}

/// A letter in each of its cases.
fn cases(letter: char) -> Vec<char> {
    let lower = |letter: char| letter.to_lowercase().next().unwrap_or(letter);
    let upper = Some(letter.to_uppercase()).filter(|upper| upper.len() == 1).and_then(|mut upper| upper.next());
    let upper = upper.unwrap_or(letter);
    let final_sigma = if upper == 'Σ' { 'ς' } else { letter };
    BTreeSet::from([letter, upper, lower(upper), final_sigma]).into_iter().collect()
}

/// Whether writers of JSON leave it as it is.
fn is_plain(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || " _-.,:@#".contains(letter)
}

fn spellings(letter: char) -> String {
    let spell = |case: char| {
        let plain = regex::escape(case.encode_utf8(&mut [0; 4]));
        let units: String = case.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u(?i:{unit:04x})")).collect();
        match case {
            _ if is_plain(case) => plain,
            _ if case.is_ascii() => format!(r"\\?{plain}|{units}"),
            _ => format!("{plain}|{units}"),
        }
    };
    format!("(?:{})", cases(letter).into_iter().map(spell).collect::<Vec<_>>().join("|"))
}

/// Whether a letter leaves the same marks in a sieve however it is written.
fn is_sieved(letter: char) -> bool {
    (is_plain(letter) || !letter.is_ascii()) && cases(letter).into_iter().all(|case| sieve::are_alike(letter, case))
}

impl Sought {
    fn new(text: &str) -> Result<Self, regex::Error> {
        Ok(Self {
            pattern: Regex::new(&text.chars().map(spellings).collect::<String>())?,
            probe: Probe::of(text.split(|letter| !is_sieved(letter)).map(str::as_bytes)),
        })
    }
}

/// Three take the text that is sought, and a column: `found_in` any, `may_hold` a sieve, and `found_packed` a frame.
/// `sieve_of` a damaged frame is null.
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
    connection.create_scalar_function("sieve_of", 1, flags, |context| {
        let frame = context.get_raw(0).as_bytes().unwrap_or_default();
        Ok(pack::plain(frame).map(|plain| sieve::of(&plain, frame.len())))
    })?;
    add("found_in", |sought, text| sought.pattern.is_match(text))?;
    add("may_hold", |sought, sieve| sought.probe.passes(sieve))?;
    Ok(add("found_packed", |sought, frame| pack::plain(frame).is_some_and(|plain| sought.pattern.is_match(&plain)))?)
}
