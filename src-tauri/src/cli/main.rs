//! The `hookproof` command line. It turns arguments into calls on the workbench, and results into text or JSON.

mod args;
mod batches;
mod cards;
mod confirm;
mod desk;
mod fixtures;
mod handler;
mod health;
mod intake;
mod keys;
mod lab;
mod listen;
mod outage;
mod output;
mod privacy;
mod progress;
mod reconcile;
mod runs;
mod sending;
mod subscriptions;
mod workspace;

use std::{path::PathBuf, process::ExitCode};

use args::{Arguments, Command, Top};
use batches::BatchCommand;
use hookproof_workbench::{Code, Result, Workbench};
use output::Output;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Whether the answer is yes.
type Answer = Result<bool>;

fn main() -> ExitCode {
    let arguments = Arguments::from_environment();
    let mut out = Output::new(arguments.json);
    let answer = run(arguments, &mut out);
    match out.flush().and(answer) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) if error.code == Code::ClosedPipe => ExitCode::SUCCESS,
        Err(error) => {
            out.problem(&error);
            ExitCode::from(if matches!(error.code, Code::NotFound | Code::Refused | Code::Cancelled) { 1 } else { 2 })
        }
    }
}

/// The workspace that was named, which only some commands need, and fewer make.
struct Place {
    folder: Option<PathBuf>,
    ask_key: Option<String>,
}

impl Place {
    fn folder(&self) -> Result<PathBuf> {
        self.folder.clone().map_or_else(Workbench::default_folder, Ok)
    }

    fn existing_if(&self, is_wanted: bool) -> Result<Option<Workbench>> {
        self.folder().ok().filter(|_| is_wanted).map_or(Ok(None), |folder| Workbench::open_existing(&folder))
    }

    fn within(&self, out: &mut Output, work: impl FnOnce(&Workbench, &mut Output) -> Answer) -> Answer {
        if let Some(folder) = self.folder.as_ref().filter(|folder| !out.json && !folder.exists()) {
            out.warn(format!("Making a new workspace in {}.", folder.display()));
        }
        let bench = Workbench::open(&self.folder()?)?;
        let answer = keys::hold(&bench, self.ask_key.as_deref()).and_then(|()| work(&bench, out));
        bench.forget_held_keys().and(answer)
    }
}

fn run(arguments: Arguments, out: &mut Output) -> Answer {
    let place = Place { folder: arguments.workspace, ask_key: arguments.ask_key };
    match arguments.command {
        Top::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut <Arguments as clap::CommandFactory>::command(),
                "hookproof",
                &mut script,
            );
            out.bytes(&script).map(|()| true)
        }
        Top::Demo => intake::demo(place.folder.as_deref(), out),
        Top::Diagnose(diagnose) => lab::diagnose(diagnose, place.folder, place.ask_key, out),
        Top::Fix { framework } => lab::fix(framework.as_deref(), out),
        Top::Fixtures(command) => fixtures::run(command, &place, out),
        Top::Send(send) => handler::send(send, place.existing_if(true)?.as_ref(), out),
        Top::Drill(drill) => {
            let bench = place.existing_if(drill.app.key.is_some())?;
            handler::drill(drill, bench.as_ref(), out)
        }
        Top::InWorkspace(Command::Batch(BatchCommand::Verify { folder, digest })) => {
            sending::verify(&folder, digest.as_deref(), out)
        }
        // An operator needs no workspace, so none is made for one.
        Top::InWorkspace(Command::Batch(BatchCommand::Send(send))) if place.existing_if(true)?.is_none() => {
            sending::send(*send, None, out)
        }
        Top::InWorkspace(command) => place.within(out, |bench, out| dispatch(command, bench, out)),
    }
}

fn dispatch(command: Command, bench: &Workbench, out: &mut Output) -> Answer {
    match command {
        Command::Key(command) => keys::run(command, bench, out),
        Command::Import(import) => intake::import(import, bench, out),
        Command::Vouch { import, reason } => intake::vouch(import, &reason, bench, out),
        Command::Recover { selection } => lab::recover(&selection.text(bench)?, bench, out),
        Command::Listen(options) => listen::listen(options, bench, out),
        Command::Forward(command) => sending::forward(command, bench, out),
        Command::Pull(command) => desk::pull(command, bench, out),
        Command::Dead(command) => desk::run(command, bench, out),
        Command::Curl { id, url } => desk::curl(id, &url, bench, out),
        Command::List { selection, limit, count } => cards::list(&selection.text(bench)?, limit, count, bench, out),
        Command::Show { id, reveal } => reveal.these(&[id], bench).and_then(|()| cards::show(id, bench, out)),
        Command::Verify { id } => cards::verify(id, bench, out),
        Command::Body { id, pretty, hex } => cards::body(id, pretty, hex, bench, out),
        Command::Timeline { id } => cards::timeline(id, bench, out),
        Command::Objects => cards::objects(bench, out),
        Command::Diff { before, after, side_by_side, reveal } => {
            reveal.these(&[before, after], bench).and_then(|()| runs::diff(before, after, side_by_side, bench, out))
        }
        Command::Replay { selection } => runs::replay(&selection.text(bench)?, bench, out),
        Command::Run(command) => runs::run(command, bench, out),
        Command::Batch(command) => batches::run(command, bench, out),
        Command::View(command) => workspace::view(command, bench, out),
        Command::Rule(command) => workspace::rule(command, bench, out),
        Command::Config(changes) => workspace::config(changes, bench, out),
        Command::Audit { text, limit } => workspace::audit(&text.unwrap_or_default(), limit, bench, out),
        Command::Shop(command) => reconcile::shop(command, bench, out),
        Command::Reconcile(command) => reconcile::run(command, bench, out),
        Command::Outage(command) => outage::run(command, bench, out),
        Command::Subscription(command) => subscriptions::run(command, bench, out),
        Command::Guard(command) => subscriptions::guard(command, bench, out),
        Command::Health(arguments) => health::run(arguments, bench, out),
        Command::Privacy(command) => privacy::run(command, bench, out),
        Command::Retention(arguments) => privacy::retention(arguments, bench, out),
        Command::ClearUnverified { reason } => privacy::clear_unverified(&reason, bench, out),
        Command::Backup { file } => privacy::backup(&file, bench, out),
        Command::Restore { file, replace } => privacy::restore(&file, replace, bench, out),
        Command::Rebuild => workspace::rebuild(bench, out),
        Command::Check => workspace::check(bench, out),
    }
}
