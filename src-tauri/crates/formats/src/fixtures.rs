//! A fixture set as a folder: `set.json`, and for each fixture its exact body and a file that describes it.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use hookproof_core::{
    capture::{BODY_LIMIT, Capture, Channel},
    digest::Digest,
    fixture::{Expected, Fixture, MOST_FIXTURES, Set, TestKey},
    headers::Header,
    rules::Rule,
    time::Timestamp,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::read_text;

pub const INDEX: &str = "set.json";
const RULES: &str = "rules.toml";
const FORMAT: u32 = 1;
/// These keep git and editors off the bodies.
const GUARDS: [(&str, &str); 2] = [
    (".gitattributes", "*.body -text -whitespace\n"),
    (
        ".editorconfig",
        "[*.body]\ninsert_final_newline = false\ntrim_trailing_whitespace = false\nend_of_line = unset\ncharset = unset\n",
    ),
];

#[derive(Serialize, Deserialize)]
struct Index {
    format: u32,
    name: String,
    #[serde(default)]
    about: String,
    keys: Vec<TestKey>,
    #[serde(default)]
    ignore: Vec<String>,
    /// In their order of arrival.
    fixtures: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    label: String,
    /// For the reader. The header is what counts.
    #[serde(default)]
    shop: Option<String>,
    received_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    path: Option<String>,
    /// Each as `Name: value`.
    headers: Vec<String>,
    body_bytes: usize,
    body_sha256: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    succeeded: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    channel: Option<Channel>,
    expected: Option<Expected>,
}

fn flaw(path: &Path, why: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("{}: {why}", path.file_name().unwrap_or_default().display()))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    serde_json::from_str(&read_text(path).map_err(|why| flaw(path, why))?).map_err(|why| flaw(path, why))
}

/// The sets in or under a folder, by name.
pub fn find(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_searched = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !(entry.file_name().to_string_lossy().starts_with('.') || entry.file_name() == "node_modules")
    };
    let entries = walkdir::WalkDir::new(folder).max_depth(6).sort_by_file_name().into_iter().filter_entry(is_searched);
    let indexes = entries.filter(|entry| entry.as_ref().map_or(true, |entry| entry.file_name() == INDEX));
    indexes
        .map(|entry| Ok(entry?.path().with_file_name("")))
        .map(|path| path.map(|path| path.components().collect()))
        .collect()
}

/// What has happened to a body since it was saved.
fn body_flaw(body: &[u8], saved: &Description) -> Option<String> {
    let is_saved = |bytes: &[u8]| bytes.len() == saved.body_bytes && Digest::of(bytes).to_string() == saved.body_sha256;
    let text = String::from_utf8_lossy(body);
    let slips = [
        (text.strip_suffix("\r\n").or(text.strip_suffix('\n')).map(String::from), "a newline was added at its end"),
        (Some(text.replace("\r\n", "\n")), "its line ends became CRLF"),
        (
            Some(text.replace("\r\n", "\n").trim_end_matches('\n').into()),
            "its line ends became CRLF, and one was added at its end",
        ),
        (Some(text.replace('\n', "\r\n")), "its CRLF line ends became LF"),
        (Some(format!("{text}\n")), "the newline at its end was removed"),
        (Some(text.trim_start_matches('\u{feff}').trim_end().into()), "a byte order mark was added"),
    ];
    let slip =
        || slips.into_iter().find(|(undone, _)| undone.as_ref().is_some_and(|undone| is_saved(undone.as_bytes())));
    (!is_saved(body)).then(|| match slip() {
        Some((_, what)) => format!("{what}, as git or an editor does"),
        None if body.len() == saved.body_bytes => "its bytes have changed".into(),
        None => format!("it has {} bytes, and had {}", body.len(), saved.body_bytes),
    })
}

fn read_fixture(folder: &Path, name: String) -> io::Result<Fixture> {
    if name.is_empty() || name == "set" || name.starts_with('.') || name.contains(['/', '\\', ':']) {
        return Err(io::Error::other(format!("{INDEX}: “{name}” cannot be the name of a fixture")));
    }
    let (file, body_file) = (folder.join(format!("{name}.json")), folder.join(format!("{name}.body")));
    let saved: Description = read_json(&file)?;
    // A link in someone else's set could otherwise have any file of this computer sent.
    let body = match body_file.symlink_metadata() {
        Err(why) if why.kind() == io::ErrorKind::NotFound => None,
        Ok(found) if !found.is_file() || found.len() > BODY_LIMIT as u64 => {
            return Err(flaw(&body_file, format!("it is not a plain file of at most {} MiB", BODY_LIMIT >> 20)));
        }
        _ => Some(fs::read(&body_file).map_err(|why| flaw(&body_file, why))?),
    };
    let header = |line: &String| {
        let (name, value) = line.split_once(':').ok_or_else(|| flaw(&file, format!("“{line}” is not a header")))?;
        Ok(Header::new(name.trim(), value.strip_prefix(' ').unwrap_or(value)))
    };
    let headers = saved.headers.iter().map(header).collect::<io::Result<_>>()?;
    let flaw = body.as_ref().map_or(Some("the file is missing".into()), |body| body_flaw(body, &saved));
    let Description { label, received_at, path: url, error, succeeded, channel, expected, .. } = saved;
    let capture = Capture {
        received_at,
        url,
        headers,
        body: Some(body.unwrap_or_default()),
        error,
        succeeded,
        channel,
        ..Capture::default()
    };
    Ok(Fixture { name, label, capture, expected, flaw })
}

pub fn read(folder: &Path) -> io::Result<Set> {
    let index: Index = read_json(&folder.join(INDEX))?;
    let is_repeated = |(place, name): &(usize, &String)| index.fixtures[..*place].contains(name);
    let refusal = match index.fixtures.iter().take(MOST_FIXTURES).enumerate().find(is_repeated) {
        _ if index.format > FORMAT => Some("a newer Hookproof wrote it".into()),
        _ if index.fixtures.len() > MOST_FIXTURES => Some(format!("it lists more than {MOST_FIXTURES} fixtures")),
        repeated => repeated.map(|(_, name)| format!("it lists {name} twice")),
    };
    refusal.map_or(Ok(()), |why| Err(flaw(Path::new(INDEX), why)))?;
    let rules_file = folder.join(RULES);
    let rules =
        rules_file.exists().then(|| Rule::parse_file(&read_text(&rules_file)?).map_err(|why| flaw(&rules_file, why)));
    let Index { name, about, keys, ignore, fixtures, .. } = index;
    let fixtures = fixtures.into_iter().map(|name| read_fixture(folder, name)).collect::<io::Result<_>>()?;
    let stems =
        fs::read_dir(folder)?.flatten().filter_map(|entry| Some(entry.path().file_stem()?.to_str()?.to_lowercase()));
    Ok(Set {
        name,
        about,
        keys,
        rules: rules.transpose()?.unwrap_or_default(),
        ignore,
        fixtures,
        taken: stems.collect(),
    })
}

/// The bodies in a set's folder that its index does not list.
pub fn strays(folder: &Path, set: &Set) -> Vec<String> {
    let names = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    let is_stray = |name: &String| {
        name.strip_suffix(".body").is_some_and(|name| set.fixtures.iter().all(|fixture| fixture.name != name))
    };
    names.filter(is_stray).collect()
}

/// Leaves a file alone if it already says this, and otherwise replaces it whole.
fn put(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    let draft = path.with_extension("draft");
    fs::File::create(&draft).and_then(|mut file| file.write_all(bytes))?;
    fs::rename(draft, path)
}

fn put_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    put(path, (serde_json::to_string_pretty(value)? + "\n").as_bytes())
}

/// The index goes last, so a crash leaves a set that can be read. A fixture with a flaw is left as it is.
pub fn write(folder: &Path, set: &Set) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let earlier = read_json::<Index>(&folder.join(INDEX)).map(|index| index.fixtures).unwrap_or_default();
    for (name, text) in GUARDS.iter().filter(|(name, _)| !folder.join(name).exists()) {
        put(&folder.join(name), text.as_bytes())?;
    }
    for Fixture { name, label, capture, expected, .. } in set.fixtures.iter().filter(|fixture| fixture.flaw.is_none()) {
        let body = capture.body.as_deref().unwrap_or_default();
        let description = Description {
            label: label.clone(),
            shop: hookproof_core::envelope::Envelope::read(&capture.headers).shop.map(String::from),
            received_at: capture.received_at,
            path: capture.url.clone(),
            headers: capture
                .headers
                .iter()
                .filter_map(|header| Some(format!("{}: {}", header.name, header.value.as_ref()?)))
                .collect(),
            body_bytes: body.len(),
            body_sha256: Digest::of(body).to_string(),
            error: capture.error.clone(),
            succeeded: capture.succeeded,
            channel: capture.channel,
            expected: expected.clone(),
        };
        put(&folder.join(format!("{name}.body")), body)?;
        put_json(&folder.join(format!("{name}.json")), &description)?;
    }
    let saved_rules =
        read_text(&folder.join(RULES)).ok().and_then(|text| Rule::parse_file(&text).ok()).unwrap_or_default();
    if saved_rules != set.rules {
        put(
            &folder.join(RULES),
            Rule::file_of(set.rules.iter().map(|(topic, rule)| rule.for_topic(topic)).collect()).as_bytes(),
        )?;
    }
    let fixtures: Vec<_> = set.fixtures.iter().map(|fixture| fixture.name.clone()).collect();
    let gone: Vec<_> = earlier.into_iter().filter(|name| !fixtures.contains(name)).collect();
    let Set { name, about, keys, ignore, .. } = set.clone();
    put_json(&folder.join(INDEX), &Index { format: FORMAT, name, about, keys, ignore, fixtures })?;
    gone.iter()
        .flat_map(|name| ["body", "json"].map(|ending| folder.join(format!("{name}.{ending}"))))
        .filter(|file| file.exists())
        .try_for_each(fs::remove_file)
}
