//! What a person types or picks in the pages, as the workbench takes it. A secret only ever travels this way.

use std::path::{Path, PathBuf};

use hookproof_core::DeliveryId;
use hookproof_workbench::{
    Source,
    keys::Secret,
    lab::{Experiment, Subject},
};
use serde::Deserialize;
use ts_rs::TS;

#[derive(Deserialize, TS)]
#[serde(tag = "home", rename_all = "snake_case")]
pub enum TypedSecret {
    Keychain { secret: String },
    Environment { variable: String },
    Memory { secret: String },
}

impl From<TypedSecret> for Secret {
    fn from(typed: TypedSecret) -> Self {
        match typed {
            TypedSecret::Keychain { secret } => Self::Keychain(secret.into()),
            TypedSecret::Environment { variable } => Self::Environment(variable),
            TypedSecret::Memory { secret } => Self::Memory(secret.into()),
        }
    }
}

/// A typed path as a shell would take it: without the quotes that a file manager copies, and with `~` for home.
pub fn full_path(typed: &str) -> PathBuf {
    let path = Path::new(typed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(typed));
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => std::path::absolute(path).unwrap_or_else(|_| path.into()),
    }
}

fn paste(text: String) -> Source {
    Source::Bytes { name: "the paste".into(), bytes: text.into() }
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Paths(Vec<String>),
    Text(String),
}

impl Input {
    pub fn sources(self) -> Vec<Source> {
        match self {
            Self::Paths(paths) => paths.iter().map(|path| Source::Path(full_path(path))).collect(),
            Self::Text(text) => vec![paste(text)],
        }
    }
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Specimen {
    Delivery(DeliveryId),
    Path(PathBuf),
    Text(String),
    Bare { body: String, signature: String },
}

#[derive(Deserialize, TS)]
pub struct Trial {
    specimen: Specimen,
    secret: Option<String>,
    app_digest: Option<String>,
    reveal: bool,
}

impl From<Trial> for Experiment {
    fn from(Trial { specimen, secret, app_digest, reveal }: Trial) -> Self {
        let subject = match specimen {
            Specimen::Delivery(id) => Subject::Delivery(id),
            Specimen::Path(path) => Subject::Source(Source::Path(path)),
            Specimen::Text(text) => Subject::Source(paste(text)),
            Specimen::Bare { body, signature } => Subject::Bare { body: body.into(), signature },
        };
        Self {
            subject,
            keys: secret.map(|secret| ("typed here".into(), secret.into())).into_iter().collect(),
            app_digest,
            reveal,
        }
    }
}
