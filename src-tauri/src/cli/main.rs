//! The `hookproof` command line. It turns arguments into calls on the workbench, and results into text or JSON.

mod args;
mod batches;
mod cards;
mod desk;
mod intake;
mod keys;
mod lab;
mod listen;
mod output;
mod progress;
mod runs;
mod sending;
mod workspace;

use std::process::ExitCode;

use args::{Arguments, Command};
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

fn run(arguments: Arguments, out: &mut Output) -> Answer {
    let folder = || arguments.workspace.clone().map_or_else(Workbench::default_folder, Ok);
    let has_workspace = || folder().is_ok_and(|folder| folder.exists());
    let command = match arguments.command {
        args::Top::Demo => return intake::demo(arguments.workspace.as_deref(), out),
        args::Top::Diagnose(diagnose) => {
            return lab::diagnose(diagnose, arguments.workspace.clone(), arguments.ask_key, out);
        }
        args::Top::Fix { framework } => return lab::fix(framework.as_deref(), out),
        args::Top::InWorkspace(Command::Batch(BatchCommand::Verify { folder, digest })) => {
            return sending::verify(&folder, digest.as_deref(), out);
        }
        // An operator needs no workspace, so none is made for one.
        args::Top::InWorkspace(Command::Batch(BatchCommand::Send(send))) if !has_workspace() => {
            return sending::send(*send, None, out);
        }
        args::Top::InWorkspace(command) => command,
    };
    if let Some(folder) = arguments.workspace.as_ref().filter(|folder| !out.json && !folder.exists()) {
        out.warn(format!("Making a new workspace in {}.", folder.display()));
    }
    let bench = Workbench::open(&folder()?)?;
    let answer = keys::hold(&bench, arguments.ask_key.as_deref()).and_then(|()| dispatch(command, &bench, out));
    bench.forget_held_keys().and(answer)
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
        Command::Audit { text, limit } => workspace::audit(&text.unwrap_or_default(), limit, bench, out),
        Command::Check => workspace::check(bench, out),
    }
}
