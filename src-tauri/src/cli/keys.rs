//! `key`, and `--ask-key`.

use std::io::{self, IsTerminal};

use hookproof_core::{
    explain::count,
    signature::{KeyHome, KeyStatus},
};
use hookproof_workbench::{
    Result, Workbench,
    keys::{KeyLine, Secret},
};
use secrecy::SecretString;

use crate::{
    Answer,
    args::{KeyCommand, KeyEnding},
    output::{BAD, Output, Text, plain, styled},
    progress::watched,
};

pub fn ask_secret(label: &str) -> Result<SecretString> {
    let mut line = String::new();
    if io::stdin().is_terminal() {
        line = rpassword::prompt_password(format!("Secret of “{label}”: "))?;
    } else {
        io::stdin().read_line(&mut line)?;
    }
    Ok(line.strip_suffix('\n').unwrap_or(&line).into())
}

/// Without a variable, it is asked for. `instead` is what to do where there is no keychain.
pub fn secret(label: &str, variable: Option<String>, instead: &str) -> Result<Secret> {
    let Some(variable) = variable else {
        Workbench::require_keychain().map_err(|error| error.then(instead))?;
        return ask_secret(label).map(Secret::Keychain);
    };
    Ok(Secret::Environment(variable))
}

pub fn home(home: KeyHome, place: &str) -> Text {
    if home == KeyHome::Environment { plain(format!("${place}")) } else { plain(home) }
}

pub fn hold(bench: &Workbench, label: Option<&str>) -> Result<()> {
    let Some(label) = label else { return Ok(()) };
    let secret = Secret::Memory(ask_secret(label)?);
    watched(|job| bench.add_key(label, secret, &[], job)).map(drop)
}

pub fn run(command: KeyCommand, bench: &Workbench, out: &mut Output) -> Answer {
    let end = |out: &mut Output, KeyEnding { label, reason }, status| {
        out.tell(&bench.end_key(&label, status, reason.as_deref())?, format!("Key “{label}” is {status}."))
    };
    match command {
        KeyCommand::Add { label, env, shops } => {
            let secret = secret(
                &label,
                env,
                "Use --env VAR to name a variable, or --ask-key LABEL on a command to hold it until exit.",
            )?;
            let added = watched(|job| bench.add_key(&label, secret, &shops, job))?;
            added.line.problem.iter().for_each(|why| out.warn(format!("The key cannot be used yet: {why}.")));
            let again = count(added.judged_again, "isolated delivery was", "isolated deliveries were");
            let again = if added.judged_again > 0 { format!(" {again} judged again.") } else { String::new() };
            out.tell(&added, format!("Added key “{label}”.{again}"))?;
        }
        KeyCommand::List => out.listing(&bench.keys()?, ["LABEL", "STATUS", "SHOPS", "SECRET"], row)?,
        KeyCommand::Retire(ending) => end(out, ending, KeyStatus::Retired)?,
        KeyCommand::Revoke(ending) => end(out, ending, KeyStatus::Revoked)?,
        KeyCommand::Remove { label } => out.tell(&bench.remove_key(&label)?, format!("Removed key “{label}”."))?,
    }
    Ok(true)
}

fn row(KeyLine { key, problem }: &KeyLine) -> [Text; 4] {
    let shops = if key.shops.is_empty() { "every shop".into() } else { key.shops.join(", ") };
    let secret = problem.as_ref().map_or_else(|| home(key.home, &key.place), |problem| styled(problem, BAD));
    [plain(&key.label), plain(key.status), plain(shops), secret]
}
