//! Files of an export, which appear whole or not at all and never replace another.

use std::{
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use hookproof_core::digest::{Digest, Digester};
use serde::Serialize;
use tempfile::{NamedTempFile, TempPath};

/// A file being written under a temporary name, readable by its owner alone. Dropping it deletes it.
pub struct Draft {
    file: BufWriter<NamedTempFile>,
    destination: PathBuf,
    digester: Digester,
}

/// A draft that is complete and on disk, but does not have its name yet.
pub struct Sealed {
    file: TempPath,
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

    pub fn at(file: &Path) -> io::Result<Self> {
        let file = std::path::absolute(file)?;
        Self::new(file.parent().unwrap_or(&file), &file.file_name().unwrap_or_default().to_string_lossy())
    }

    /// For another writer to fill.
    pub fn path(&self) -> &Path {
        self.file.get_ref().path()
    }

    /// Gives the digest of the line, without its end.
    pub fn line(&mut self, value: &impl Serialize) -> io::Result<Digest> {
        let line = serde_json::to_vec(value)?;
        let digest = Digest::of(&line);
        self.write_line(line).map(|()| digest)
    }

    pub fn document(&mut self, value: &impl Serialize) -> io::Result<()> {
        self.write_line(serde_json::to_vec_pretty(value)?)
    }

    fn write_line(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        bytes.push(b'\n');
        self.write_all(&bytes)
    }

    pub fn seal(self) -> io::Result<Sealed> {
        let file = self.file.into_inner()?;
        file.as_file().sync_all()?;
        Ok(Sealed { file: file.into_temp_path(), destination: self.destination, digest: self.digester.finish() })
    }
}

impl Sealed {
    pub fn publish(self) -> io::Result<()> {
        Ok(self.file.persist_noclobber(self.destination)?)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.digester.stream(bytes);
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
