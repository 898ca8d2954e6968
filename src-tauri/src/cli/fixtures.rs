//! `fixtures`.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
};

use clap::{Args, Subcommand};
use hookproof_core::{
    explain::count,
    fixture::edit::{Edit, Variant},
    personal::Masking,
    time::Timestamp,
};
use hookproof_workbench::{
    Code, Error, Result, Workbench,
    fixtures::{
        self, FixtureStatus, FixturesReport, RunOptions, SaveOptions, SaveReport, SetSummary, ShapeReport, ShapeSource,
    },
};

use crate::{
    Answer, Place,
    args::{Selection, word},
    handler::{App, write_junit},
    output::{BAD, GOOD, Output, STRONG, WARY, or_dash, plain, quiet, styled},
    progress::watched,
};

#[derive(Args)]
pub struct One {
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The fixture's name
    name: String,
}

#[derive(Args)]
pub struct Run {
    /// A set, or a folder of sets
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Also send each fixture to your app, and check its reply
    #[arg(long)]
    url: Option<String>,
    /// Your own rules file, in place of each set's
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Do not fail for a stale fixture
    #[arg(long)]
    allow_stale: bool,
    /// Judge API versions as on this day
    #[arg(long, value_name = "DATE", value_parser = day)]
    as_of: Option<Timestamp>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    app: App,
}

fn day(text: &str) -> Result<Timestamp, &'static str> {
    Timestamp::parse(&format!("{text}T00:00:00Z")).ok_or("write it as 2027-01-31")
}

#[derive(Subcommand)]
pub enum FixturesCommand {
    /// Save deliveries, by number or by query, as a masked set, or add them to one
    Save {
        #[command(flatten)]
        selection: Selection,
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// [default: the folder's]
        #[arg(long)]
        name: Option<String>,
        /// What the set is for
        #[arg(long)]
        about: Option<String>,
        /// Only show what would be masked
        #[arg(long)]
        preview: bool,
        /// Leave this field's text as it is
        #[arg(long, value_name = "FIELD")]
        keep_field: Vec<String>,
        /// Leave the real shop
        #[arg(long)]
        keep_shop: bool,
        /// Mask only tokens and links
        #[arg(long)]
        keep_personal: bool,
    },
    /// Check sets against what is expected of them; it needs no workspace
    Run(Run),
    /// Make what fixtures now get their expectation
    Accept {
        #[command(flatten)]
        run: Run,
        /// [default: all]
        names: Vec<String>,
    },
    /// List the sets in a folder
    List {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Give a fixture another place in the order of arrival
    Move {
        #[command(flatten)]
        one: One,
        /// From 1
        to: usize,
    },
    /// Say what a fixture is an example of
    Label {
        #[command(flatten)]
        one: One,
        label: String,
    },
    /// Add a copy with ids of its own
    Clone(One),
    /// Delete a fixture
    Remove(One),
    /// Sign a fixture again after you have edited its body
    Sign {
        #[command(flatten)]
        one: One,
        /// Only record the new length and digest, so that its signature fails
        #[arg(long)]
        keep_signature: bool,
    },
    /// Add a variant of a fixture; reversed and delayed make a new set beside this one
    Derive {
        #[command(flatten)]
        one: One,
        #[arg(value_parser = word::<Variant>())]
        variant: Variant,
        /// The field to leave out, as a dotted path
        #[arg(long)]
        field: Option<String>,
    },
    /// Compare the payloads of two API versions; exits 1 if they differ
    Shapes {
        old: String,
        new: String,
        /// Folders of sets [default: the workspace's verified deliveries]
        #[arg(value_name = "DIR")]
        folders: Vec<PathBuf>,
        /// Narrow the workspace's deliveries
        #[arg(long, default_value = "", conflicts_with = "folders")]
        query: String,
    },
    /// Write the sets that ship with Hookproof into a folder
    Examples {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

fn masked(out: &mut Output, report: &SaveReport) -> Result<()> {
    out.listing(&report.fields, ["FIELD", "MASKED AS", "VALUES", "SAVED AS"], |field| {
        [
            plain(&field.field),
            field.kind.map_or_else(|| styled("kept", WARY), plain),
            plain(field.values),
            quiet(&field.example),
        ]
    })
}

fn save(query: &str, mut options: SaveOptions, bench: &Workbench, out: &mut Output) -> Answer {
    let asks = !options.preview && !out.json && io::stdin().is_terminal();
    if asks {
        options.preview = true;
        let report = watched(|job| bench.save_fixtures(query, &options, job))?;
        masked(out, &report).and_then(|()| out.flush())?;
        eprint!("Save {} so? [y/N] ", count(report.fixtures.len(), "fixture", "fixtures"));
        options.preview =
            !io::stdin().lines().next().transpose()?.is_some_and(|typed| typed.trim().to_lowercase().starts_with('y'));
    }
    let report = watched(|job| bench.save_fixtures(query, &options, job))?;
    report.warnings.iter().for_each(|warning| out.warn(warning));
    out.put(&report, |out, report| {
        if !asks {
            masked(out, report)?;
        }
        let did = if report.saved { "Saved" } else { "Nothing is saved yet:" };
        out.heading(format!("{did} {} in {}.", count(report.fixtures.len(), "fixture", "fixtures"), report.folder))
    })?;
    Ok(report.saved || !asks)
}

fn results(out: &mut Output, report: &FixturesReport) -> Result<()> {
    for set in &report.sets {
        out.line([styled(&set.name, STRONG), quiet(&set.folder)])?;
        set.problem.iter().try_for_each(|problem| out.line([styled(format!("  {problem}"), BAD)]))?;
        set.warnings.iter().for_each(|warning| out.warn(warning));
        for one in &set.fixtures {
            let style = match one.status {
                FixtureStatus::Passed => GOOD,
                FixtureStatus::Stale => WARY,
                FixtureStatus::Failed | FixtureStatus::Damaged => BAD,
            };
            let status = if one.accepted { "accepted".into() } else { one.status.to_string() };
            out.line([styled(format!("  {status}"), style).wide(10), plain(&one.name).wide(32), quiet(&one.label)])?;
            one.complaints()
                .iter()
                .try_for_each(|complaint| out.line([plain("").wide(10), styled(complaint, style)]))?;
        }
    }
    out.heading(format!("{} passed, {} failed, {} stale.", report.passed, report.failed, report.stale))?;
    let has_changed = report.sets.iter().flat_map(|set| &set.fixtures).any(|one| one.status == FixtureStatus::Failed);
    if has_changed { out.say("If a change is meant, run the same with `fixtures accept`.") } else { Ok(()) }
}

fn run_sets(run: Run, accept: Option<Vec<String>>, place: &Place, out: &mut Output) -> Answer {
    if run.url.is_none() && run.app.watches_state() {
        return Err(Error::new(Code::BadInput, "The app's state is checked only when its --url is given."));
    }
    let bench = place.existing_if(run.app.key.is_some())?;
    let options = RunOptions {
        app: run.url.map(|url| run.app.at(url)),
        rules: run.rules,
        as_of: run.as_of,
        allow_stale: run.allow_stale,
        accept,
    };
    let report = watched(|job| fixtures::run(bench.as_ref(), &run.folder, &options, job))?;
    write_junit(run.junit, || report.junit())?;
    out.put(&report, results).map(|()| report.ok)
}

fn shapes(out: &mut Output, ShapeReport { versions: [old, new], topics, not_compared }: &ShapeReport) -> Result<()> {
    for topic in topics {
        out.line([
            styled(&topic.topic, STRONG),
            quiet(format!("{} of {old}, {} of {new}", count(topic.samples[0], "sample", "samples"), topic.samples[1])),
        ])?;
        let side = |text: &String| or_dash(Some(text).filter(|text| !text.is_empty()));
        out.listing(&topic.changes, ["FIELD", "CHANGE", old, new], |one| {
            [plain(&one.path), plain(one.drift), side(&one.before), side(&one.after)]
        })?;
    }
    if not_compared.is_empty() { Ok(()) } else { out.say(format!("Only one version has {}.", not_compared.join(", "))) }
}

fn list(sets: &[SetSummary], out: &mut Output) -> Answer {
    let row = |set: &SetSummary| {
        [
            plain(&set.name),
            plain(set.fixtures),
            set.problem.as_ref().map_or_else(|| quiet(&set.about), |why| styled(why, BAD)),
        ]
    };
    out.listing(sets, ["SET", "FIXTURES", "ABOUT"], row).map(|()| true)
}

pub fn run(command: FixturesCommand, place: &Place, out: &mut Output) -> Answer {
    let (One { folder, name }, edit) = match command {
        FixturesCommand::Save {
            selection,
            out: folder,
            name,
            about,
            preview,
            keep_field,
            keep_shop,
            keep_personal,
        } => {
            let masking = Masking { keep_personal, keep_shop, keep_fields: keep_field };
            let options = SaveOptions { folder, name, about, masking, preview };
            return place.within(out, |bench, out| save(&selection.numbers_or_text(bench)?, options, bench, out));
        }
        FixturesCommand::Run(run) => return run_sets(run, None, place, out),
        FixturesCommand::Accept { run, names } => return run_sets(run, Some(names), place, out),
        FixturesCommand::List { folder } => return list(&fixtures::list(&folder)?, out),
        FixturesCommand::Examples { folder } => return list(&fixtures::copy_shipped(&folder)?, out),
        FixturesCommand::Shapes { old, new, folders, query } => {
            let bench = place.existing_if(folders.is_empty())?;
            let source =
                if folders.is_empty() { ShapeSource::Deliveries(query) } else { ShapeSource::Folders(folders) };
            let report = watched(|job| fixtures::compare_shapes(bench.as_ref(), &source, [old, new], job))?;
            return out.put(&report, shapes).map(|()| report.topics.iter().all(|topic| topic.changes.is_empty()));
        }
        FixturesCommand::Move { one, to } => (one, Edit::Move { to }),
        FixturesCommand::Label { one, label } => (one, Edit::Label { label }),
        FixturesCommand::Clone(one) => (one, Edit::Clone),
        FixturesCommand::Remove(one) => (one, Edit::Remove),
        FixturesCommand::Sign { one, keep_signature } => {
            (one, Edit::Rewrite { body: None, headers: None, keep_signature })
        }
        FixturesCommand::Derive { one, variant, field } => (one, Edit::Derive { variant, field }),
    };
    let edited = fixtures::edit(&folder, &name, &edit)?;
    let said = if matches!(edit, Edit::Remove) {
        format!("Removed {name}.")
    } else {
        format!("Saved {} in {}.", edited.fixture, edited.folder)
    };
    out.tell(&edited, said).map(|()| true)
}
