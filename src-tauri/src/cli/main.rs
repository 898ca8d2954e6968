//! The `hookproof` command line. It turns arguments into calls on the workbench, and results into text or JSON.

mod args;
mod batches;
mod cards;
mod intake;
mod keys;
mod lab;
mod output;
mod progress;
mod runs;
mod workspace;

use std::process::ExitCode;

use args::{Arguments, Command};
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

fn run(arguments: Arguments, out: &mut Output) -> Answer {
    let command = match arguments.command {
        args::Top::Demo => return intake::demo(arguments.workspace.as_deref(), out),
        args::Top::Diagnose(diagnose) => return lab::diagnose(diagnose, arguments.workspace, arguments.ask_key, out),
        args::Top::Fix { framework } => return lab::fix(framework.as_deref(), out),
        args::Top::InWorkspace(command) => command,
    };
    if let Some(folder) = arguments.workspace.as_ref().filter(|folder| !out.json && !folder.exists()) {
        out.warn(format!("Making a new workspace in {}.", folder.display()));
    }
    let bench = Workbench::open(&arguments.workspace.map_or_else(Workbench::default_folder, Ok)?)?;
    let answer = keys::hold(&bench, arguments.ask_key.as_deref()).and_then(|()| dispatch(command, &bench, out));
    bench.forget_held_keys().and(answer)
}

fn dispatch(command: Command, bench: &Workbench, out: &mut Output) -> Answer {
    match command {
        Command::Key(command) => keys::run(command, bench, out),
        Command::Import(import) => intake::import(import, bench, out),
        Command::Vouch { import, reason } => intake::vouch(import, &reason, bench, out),
        Command::Recover { selection } => lab::recover(&selection.text(bench)?, bench, out),
        Command::Listen { host, port } => intake::listen(host, port, bench, out),
        Command::List { selection, limit, count } => cards::list(&selection.text(bench)?, limit, count, bench, out),
        Command::Show { id } => cards::show(id, bench, out),
        Command::Verify { id } => cards::verify(id, bench, out),
        Command::Body { id, pretty, hex } => cards::body(id, pretty, hex, bench, out),
        Command::Timeline { id } => cards::timeline(id, bench, out),
        Command::Objects => cards::objects(bench, out),
        Command::Diff { before, after, side_by_side } => runs::diff(before, after, side_by_side, bench, out),
        Command::Replay { selection } => runs::replay(&selection.text(bench)?, bench, out),
        Command::Run(command) => runs::run(command, bench, out),
        Command::Batch(command) => batches::run(command, bench, out),
        Command::View(command) => workspace::view(command, bench, out),
        Command::Rule(command) => workspace::rule(command, bench, out),
        Command::Config(changes) => workspace::config(changes, bench, out),
        Command::Audit => workspace::audit(bench, out),
        Command::Check => workspace::check(bench, out),
    }
}
