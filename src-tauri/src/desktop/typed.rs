//! What a person types or picks in the pages, as the workbench takes it. A secret only ever travels this way.

use std::path::PathBuf;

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

fn paste(text: String) -> Source {
    Source::Bytes { name: "the paste".into(), bytes: text.into() }
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Paths(Vec<PathBuf>),
    Text(String),
}

impl Input {
    pub fn sources(self) -> Vec<Source> {
        match self {
            Self::Paths(paths) => paths.into_iter().map(Source::Path).collect(),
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
