//! What a dead letter's error has in common with others: its first line, without the parts that name one thing.

use crate::{digest::Digest, failure::FailureClass, vocabulary::Word};

const LENGTH_LIMIT: usize = 200;
const BEFORE_A_STATUS: &[&str] = &["", "status", "statuscode", "code", "http", "answered", "error", "returned", "with"];

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cause {
    pub class: FailureClass,
    /// A `*` stands for each id, number, time, address and shop.
    pub pattern: String,
}

impl Cause {
    pub fn of(class: FailureClass, error: Option<&str>, reply_status: Option<u16>) -> Self {
        let pattern = match (first_line(error), reply_status) {
            _ if class == FailureClass::InvalidPayload => "the body cannot be read".into(),
            (Some(line), _) => generalise(line),
            (None, Some(status)) => format!("the app answered {status}"),
            (None, None) => "the app failed on it".into(),
        };
        Self { class, pattern }
    }

    /// What `cause:` takes in a query.
    pub fn key(&self) -> String {
        Digest::of_parts([&[self.class.code()], self.pattern.as_bytes()]).short()
    }
}

pub fn first_line(error: Option<&str>) -> Option<&str> {
    error?.lines().map(str::trim).find(|line| !line.is_empty())
}

fn generalise(line: &str) -> String {
    let in_word = |letter: char| letter.is_alphanumeric() || "-_.@".contains(letter);
    let (mut pattern, mut rest, mut before) = (String::with_capacity(line.len()), line, "");
    let mut last_star = None;
    while let Some(start) = rest.find(char::is_alphanumeric).filter(|_| pattern.len() < LENGTH_LIMIT) {
        let (gap, tail) = rest.split_at(start);
        let word = tail.split(|letter| !in_word(letter)).next().unwrap_or_default().trim_end_matches(['.', '-']);
        pattern += gap;
        // A masked value's label ends in its digest.
        if !is_particular(word, before) && !tail[word.len()..].starts_with('›') {
            (last_star, before) = (None, word);
            pattern += word;
        } else if let Some(end) = last_star.filter(|_| !gap.contains(['(', ')', '[', ']', '{', '}', '='])) {
            // A time or a list of ids is one thing, however many parts it has.
            pattern.truncate(end);
        } else {
            pattern.push('*');
            (last_star, before) = (Some(pattern.len()), word);
        }
        rest = &tail[word.len()..];
    }
    pattern + if rest.contains(char::is_alphanumeric) { "…" } else { rest }
}

fn is_particular(word: &str, before: &str) -> bool {
    if word.contains('@') || word.ends_with(".myshopify.com") {
        return true;
    }
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_status = word.len() == 3
        && word.parse().is_ok_and(|status: u16| (300..600).contains(&status))
        && BEFORE_A_STATUS.iter().any(|known| before.eq_ignore_ascii_case(known));
    // Names such as utf8 and S3, and the error codes of Prisma, MongoDB and Postgres tell causes apart.
    let is_name = word.len() <= 6 && digits <= 1 && word.starts_with(char::is_alphabetic);
    let is_code = (5..=6).contains(&word.len())
        && word.len() - digits == 1
        && (word.starts_with("P2") || word.starts_with("E11") || word.as_bytes()[2] == b'P');
    digits > 0 && !is_status && !is_name && !is_code
}
