//! Sources, and what they may be packed in: folders, gzip and zip. Everything is told by content, never by name.

use std::{
    cell::Cell,
    fs::File,
    io::{self, BufReader, Cursor, Read, Seek},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use walkdir::{DirEntry, WalkDir};

use crate::{Columns, Content, Entry, Piece, table, text, window::Window};

const NESTING_LIMIT: usize = 4;
/// An archive may unpack to this many times its size, beyond [`FREE_EXPANSION`].
const EXPANSION_LIMIT: u64 = 500;
const FREE_EXPANSION: u64 = 64 << 20;
/// What opening one member of an archive counts as, so that a million empty ones are an expansion too.
const MEMBER_COST: u64 = 4096;

pub enum Source {
    /// A file or a folder; `-` is standard input.
    Path(PathBuf),
    Bytes {
        name: String,
        bytes: Vec<u8>,
    },
    Stream {
        name: String,
        reader: Box<dyn Read + Send>,
    },
}

/// What systems and tools leave in folders, such as `.git`, `.DS_Store` and `__MACOSX`.
fn is_litter(name: &str) -> bool {
    (name.starts_with('.') && name != "." && name != "..") || name == "__MACOSX"
}

fn files_in(path: &Path) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let is_wanted = |entry: &DirEntry| entry.depth() == 0 || !is_litter(&entry.file_name().to_string_lossy());
    let is_file = |entry: &DirEntry| entry.path().is_file() || (entry.depth() == 0 && !entry.path().is_dir());
    WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_wanted)
        .filter(move |entry| entry.as_ref().map_or(true, is_file))
}

impl Source {
    pub fn is_stdin(&self) -> bool {
        matches!(self, Self::Path(path) if path == Path::new("-"))
    }

    pub fn name(&self) -> String {
        match self {
            _ if self.is_stdin() => "standard input".into(),
            Self::Path(path) => path.display().to_string(),
            Self::Bytes { name, .. } | Self::Stream { name, .. } => name.clone(),
        }
    }

    /// Nothing for a pipe. It fails for a path that is not there.
    pub fn size(&self) -> io::Result<Option<u64>> {
        match self {
            _ if self.is_stdin() => Ok(None),
            Self::Path(path) if path.metadata()?.is_dir() => Ok(Some(
                files_in(path).flatten().filter_map(|file| file.path().metadata().ok()).map(|file| file.len()).sum(),
            )),
            Self::Path(path) => path.metadata().map(|file| file.is_file().then_some(file.len())),
            Self::Stream { .. } => Ok(None),
            Self::Bytes { bytes, .. } => Ok(Some(bytes.len() as u64)),
        }
    }
}

/// Tells `count` of each read, which can refuse it.
struct Metered<R, F>(R, F);

impl<R: Read, F: Fn(u64) -> io::Result<()>> Read for Metered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        (self.1)(length as u64).map(|()| length)
    }
}

impl<R: Seek, F> Seek for Metered<R, F> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

struct Reading<'a> {
    columns: &'a Columns,
    progress: &'a AtomicU64,
    /// The bytes read from the current file, and the bytes unpacked from it.
    packed: Cell<u64>,
    unpacked: Cell<u64>,
    stopped: Cell<bool>,
}

type Sink<'a> = &'a mut dyn FnMut(Piece) -> bool;

/// Cuts a source into pieces for `sink`, until that says no, and adds the bytes read to `progress`. A file that
/// cannot be read to its end gives a rejection, and the reading goes on with the next.
pub fn read(source: Source, columns: &Columns, progress: &AtomicU64, sink: Sink) {
    let reading =
        Reading { columns, progress, packed: Cell::new(0), unpacked: Cell::new(0), stopped: Cell::new(false) };
    let name = source.name();
    match source {
        _ if source.is_stdin() => {
            reading.report(&name, sink, |sink| reading.stream(&name, &mut reading.counted(io::stdin()), 0, sink))
        }
        Source::Stream { reader, .. } => {
            reading.report(&name, sink, |sink| reading.stream(&name, &mut reading.counted(reader), 0, sink))
        }
        Source::Bytes { bytes, .. } => {
            reading.report(&name, sink, |sink| reading.file(&name, Cursor::new(bytes), sink))
        }
        Source::Path(path) => {
            for entry in files_in(&path).take_while(|_| !reading.stopped.get()) {
                let name = entry
                    .as_ref()
                    .map_or_else(|error| error.path(), |file| Some(file.path()))
                    .unwrap_or(&path)
                    .display()
                    .to_string();
                reading.report(&name, sink, |sink| reading.file(&name, File::open(entry?.path())?, sink));
            }
        }
    }
}

const ZIP: &[u8] = b"PK\x03\x04";
const GZIP: &[u8] = b"\x1f\x8b";

impl Reading<'_> {
    fn put(&self, file: &Arc<str>, line: i64, content: Content, sink: Sink) -> io::Result<()> {
        self.stopped.set(self.stopped.get() || !sink(Piece { file: file.clone(), line, content }));
        if self.stopped.get() { Err(io::Error::other("stopped")) } else { Ok(()) }
    }

    fn report(&self, name: &str, sink: Sink, read: impl FnOnce(Sink) -> io::Result<()>) {
        if let Err(error) = read(sink) {
            _ = self.put(
                &name.into(),
                0,
                Entry::Rejected(format!("it cannot be read to its end: {error}")).into(),
                sink,
            );
        }
    }

    fn counted<R>(&self, reader: R) -> Metered<R, impl Fn(u64) -> io::Result<()>> {
        self.packed.set(0);
        self.unpacked.set(0);
        Metered(reader, |length| {
            self.packed.set(self.packed.get() + length);
            self.progress.fetch_add(length, Ordering::Relaxed);
            Ok(())
        })
    }

    fn expand(&self, length: u64) -> io::Result<()> {
        self.unpacked.set(self.unpacked.get() + length);
        if self.unpacked.get() > FREE_EXPANSION + EXPANSION_LIMIT * self.packed.get() {
            return Err(io::Error::other(format!("it unpacks to over {EXPANSION_LIMIT} times its size")));
        }
        Ok(())
    }

    fn file(&self, name: &str, file: impl Read + Seek, sink: Sink) -> io::Result<()> {
        let mut file = BufReader::new(self.counted(file));
        if io::BufRead::fill_buf(&mut file)?.starts_with(ZIP) && file.stream_position().is_ok() {
            self.zip(name, file, 0, sink)
        } else {
            self.stream(name, &mut file, 0, sink)
        }
    }

    fn stream(&self, name: &str, reader: &mut dyn Read, depth: usize, sink: Sink) -> io::Result<()> {
        let mut start = Vec::new();
        reader.take(4).read_to_end(&mut start)?;
        let mut reader = start.chain(reader);
        if depth >= NESTING_LIMIT && (start.starts_with(GZIP) || start == ZIP) {
            Err(io::Error::other(format!("it is packed more than {NESTING_LIMIT} deep")))
        } else if start.starts_with(GZIP) {
            self.stream(
                name,
                &mut Metered(flate2::read::MultiGzDecoder::new(reader), |length| self.expand(length)),
                depth + 1,
                sink,
            )
        } else if start == ZIP {
            // A zip is read from its end, so one that comes as a stream goes to a nameless file first.
            let mut spooled = tempfile::spooled_tempfile(8 << 20);
            io::copy(&mut reader, &mut spooled)?;
            self.zip(name, spooled, depth, sink)
        } else {
            let mut decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
            let (mut window, file) = (Window::new(&mut decoded), name.into());
            let out = &mut |line, content| self.put(&file, line, content, sink);
            match table::Layout::find(window.peek(table::SAMPLE)?, self.columns) {
                Some(layout) => layout.read(&mut window, out),
                None => text::read(&mut window, out),
            }
        }
    }

    fn zip(&self, name: &str, file: impl Read + Seek, depth: usize, sink: Sink) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(file)?;
        for index in 0..archive.len() {
            let inner = archive.name_for_index(index).and_then(Result::ok).unwrap_or_default();
            self.expand(MEMBER_COST)?;
            if !inner.ends_with('/') && !inner.split('/').any(is_litter) && !self.stopped.get() {
                let name = format!("{name}/{inner}");
                self.report(&name, sink, |sink| {
                    self.stream(
                        &name,
                        &mut Metered(archive.by_index(index)?, |length| self.expand(length)),
                        depth + 1,
                        sink,
                    )
                });
            }
        }
        Ok(())
    }
}
