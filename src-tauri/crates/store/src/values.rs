//! How the core's values are written in columns.

use hookproof_core::{digest::Digest, time::Timestamp, vocabulary::Word};
use rusqlite::{
    Row,
    types::{FromSql, Value, ValueRef},
};
use serde::de::DeserializeOwned;
use uuid::Uuid;

use crate::{Error, Result};

pub fn code(word: Option<impl Word>) -> Option<u8> {
    word.map(Word::code)
}

pub fn nanos(time: Option<Timestamp>) -> Option<i64> {
    time.map(|time| time.0)
}

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored values are plain data")
}

/// A webhook or event id, which takes 16 bytes when it is a lower-case UUID.
pub fn id_value(id: Option<&str>) -> Value {
    let is_canonical = |text: &&str| text.len() == 36 && !text.bytes().any(|byte| byte.is_ascii_uppercase());
    match id.filter(is_canonical).and_then(|text| Uuid::try_parse(text).ok()) {
        Some(uuid) => Value::Blob(uuid.as_bytes().to_vec()),
        None => id.map(String::from).into(),
    }
}

/// Reads a row's columns from left to right.
pub struct Columns<'a, 'statement> {
    row: &'a Row<'statement>,
    next: usize,
}

impl<'a, 'statement> Columns<'a, 'statement> {
    pub fn of(row: &'a Row<'statement>) -> Self {
        Self { row, next: 0 }
    }

    fn raw(&mut self) -> Result<ValueRef<'a>> {
        self.next += 1;
        Ok(self.row.get_ref(self.next - 1)?)
    }

    pub fn get<T: FromSql>(&mut self) -> Result<T> {
        T::column_result(self.raw()?).map_err(|error| Error::Unreadable(error.to_string()))
    }

    pub fn text(&mut self) -> Result<Option<&'a str>> {
        Ok(self.raw()?.as_str().ok())
    }

    pub fn some_word<W: Word>(&mut self) -> Result<Option<W>> {
        let unknown = |code| Error::Unreadable(format!("no {} has code {code}", std::any::type_name::<W>()));
        self.get::<Option<u8>>()?.map(|code| W::coded(code).ok_or_else(|| unknown(code))).transpose()
    }

    pub fn word<W: Word>(&mut self) -> Result<W> {
        self.some_word()?.ok_or_else(|| Error::Unreadable(format!("a {} is missing", std::any::type_name::<W>())))
    }

    pub fn some_time(&mut self) -> Result<Option<Timestamp>> {
        Ok(self.get::<Option<i64>>()?.map(Timestamp))
    }

    pub fn time(&mut self) -> Result<Timestamp> {
        self.get().map(Timestamp)
    }

    pub fn some_digest(&mut self) -> Result<Option<Digest>> {
        Ok(self.get::<Option<[u8; 32]>>()?.map(Digest))
    }

    pub fn id(&mut self) -> Result<Option<String>> {
        Ok(match self.raw()? {
            ValueRef::Blob(bytes) => Uuid::from_slice(bytes).ok().map(|uuid| uuid.to_string()),
            ValueRef::Text(text) => Some(String::from_utf8_lossy(text).into_owned()),
            _ => None,
        })
    }

    /// A column of JSON; SQL's null reads as JSON's.
    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T> {
        Ok(serde_json::from_slice(self.raw()?.as_bytes().unwrap_or(b"null"))?)
    }
}

/// A bit for the code of each word; every bit for none.
pub fn mask(words: &[impl Word]) -> i64 {
    if words.is_empty() { -1 } else { words.iter().fold(0, |bits, word| bits | 1 << word.code()) }
}
