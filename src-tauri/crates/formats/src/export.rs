//! Files of an export, which appear whole or not at all and never replace another.

use std::{
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use hookproof_core::{
    capture::{Capture, Channel},
    digest::{Digest, Digester},
    headers::Header,
    time::Timestamp,
};
use serde::Serialize;
use tempfile::NamedTempFile;

/// A file being written under a temporary name, readable by its owner alone. Dropping it deletes it.
pub struct Draft {
    file: BufWriter<NamedTempFile>,
    destination: PathBuf,
    digester: Digester,
}

/// A draft that is complete and on disk, but does not have its name yet.
pub struct Sealed {
    file: NamedTempFile,
    destination: PathBuf,
    pub digest: Digest,
}

impl Draft {
    pub fn new(folder: &Path, name: &str) -> io::Result<Self> {
        let destination = folder.join(name);
        if destination.exists() {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, format!("{name} is already there")));
        }
        Ok(Self { file: BufWriter::new(NamedTempFile::new_in(folder)?), destination, digester: Digester::default() })
    }

    pub fn line(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.write_line(serde_json::to_vec(value)?)
    }

    pub fn document(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.write_line(serde_json::to_vec_pretty(value)?)
    }

    fn write_line(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        bytes.push(b'\n');
        self.digester.stream(&bytes);
        self.file.write_all(&bytes)
    }

    pub fn seal(self) -> io::Result<Sealed> {
        let file = self.file.into_inner()?;
        file.as_file().sync_all()?;
        Ok(Sealed { file, destination: self.destination, digest: self.digester.finish() })
    }
}

impl Sealed {
    pub fn publish(self) -> io::Result<()> {
        Ok(self.file.persist_noclobber(self.destination).map(drop)?)
    }
}

/// A capture as a native record: the original bytes, and each header whose value was kept.
#[derive(Serialize)]
pub struct Exported<'a> {
    #[serde(rename = "ref")]
    reference: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    received_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    channel: Option<Channel>,
    /// The bytes are a source's print of the parsed body.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    not_original: bool,
    headers: Vec<(&'a str, &'a str)>,
    body_base64: String,
}

impl<'a> From<&'a Capture> for Exported<'a> {
    fn from(capture: &'a Capture) -> Self {
        let kept = |header: &'a Header| Some((header.name.as_str(), header.value.as_deref()?));
        Self {
            reference: capture.reference.as_deref(),
            received_at: capture.received_at,
            channel: capture.channel,
            not_original: capture.parsed,
            headers: capture.headers.iter().filter_map(kept).collect(),
            body_base64: BASE64_STANDARD.encode(capture.body.as_deref().unwrap_or_default()),
        }
    }
}
