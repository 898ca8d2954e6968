//! Finds a person's values in free text, in any case, and their phone numbers however those are written.

use std::{collections::HashSet, sync::LazyLock};

use regex::Regex;

use super::Personal;

static PHONE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[+(]?[0-9][0-9 ().-]{5,18}[0-9]").expect("the pattern is valid"));

/// The last nine digits, which a number has with its country's code and without.
pub fn phone_key(text: &str) -> Option<String> {
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    (digits.len() > 6).then(|| digits[digits.len().saturating_sub(9)..].into())
}

/// What a text must have for a value to be found in it: its words in lower case, and the keys of its numbers.
pub fn traces_in(text: &str) -> impl Iterator<Item = String> {
    words_in(text).chain(PHONE.find_iter(text).filter_map(|found| phone_key(found.as_str())))
}

/// In lower case.
pub fn words_in(text: &str) -> impl Iterator<Item = String> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

#[derive(Clone, Default)]
pub struct Sought {
    /// The longest first, with its ASCII letters in lower case.
    texts: Vec<(String, Personal)>,
    phones: HashSet<String>,
}

impl Sought {
    pub fn add(&mut self, kind: Personal, value: &str) {
        if kind == Personal::Phone {
            return self.phones.extend(phone_key(value));
        }
        for form in [value.to_owned(), value.to_uppercase(), value.to_lowercase()] {
            let entry = (form.to_ascii_lowercase(), kind);
            if entry.0.chars().count() > 2 && !self.texts.contains(&entry) {
                self.texts.insert(self.texts.partition_point(|(other, _)| other.len() > entry.0.len()), entry);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.phones.is_empty()
    }

    /// With `international`, any number that starts with a `+` goes too.
    pub fn replace(&self, text: &str, international: bool, with: impl Fn(Personal, &str) -> String) -> String {
        let phone = |found: &regex::Captures| match phone_key(&found[0]) {
            Some(key)
                if self.phones.contains(&key) || (international && found[0].starts_with('+') && key.len() > 8) =>
            {
                with(Personal::Phone, &found[0])
            }
            _ => found[0].into(),
        };
        let mut text = PHONE.replace_all(text, phone).into_owned();
        let is_apart =
            |letter: Option<char>| letter.is_none_or(|letter| !letter.is_ascii_alphanumeric() && letter != '‹');
        for (value, kind) in &self.texts {
            let places: Vec<_> =
                text.to_ascii_lowercase().match_indices(value).map(|(at, _)| at..at + value.len()).collect();
            for place in places.into_iter().rev() {
                if is_apart(text[..place.start].chars().next_back()) && is_apart(text[place.end..].chars().next()) {
                    text.replace_range(place.clone(), &with(*kind, &text[place]));
                }
            }
        }
        text
    }
}
