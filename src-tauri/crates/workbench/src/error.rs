//! An error has a stable code, a readable message and, where there is one, a next step.

use std::path::Path;

use hookproof_core::{query::QueryError, rules::RuleError};
use serde::Serialize;
use ts_rs::TS;

pub type Result<T, E = Error> = std::result::Result<T, E>;

hookproof_core::words! {
    Code {
        NotFound = 1 "not_found",
        /// The request is understood, and the answer is no.
        Refused = 2 "refused",
        Cancelled = 3 "cancelled",
        BadInput = 4 "bad_input",
        BadQuery = 5 "bad_query",
        NoKeychain = 6 "no_keychain",
        Damaged = 7 "damaged",
        NewerWorkspace = 8 "newer_workspace",
        Busy = 9 "busy",
        Storage = 10 "storage",
        Io = 11 "io",
        /// Whoever was reading the output has gone.
        ClosedPipe = 12 "closed_pipe",
        Unreachable = 13 "unreachable",
    }
}

#[derive(Clone, Debug, thiserror::Error, Serialize, TS)]
#[error("{message}")]
#[ts(rename = "Problem")]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub next: Option<String>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), next: None }
    }

    pub fn then(self, next: impl Into<String>) -> Self {
        Self { next: Some(next.into()), ..self }
    }

    pub(crate) fn not_found(what: &str, name: impl std::fmt::Display) -> Self {
        Self::new(Code::NotFound, format!("There is no {what} {name}."))
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(Code::Cancelled, "Cancelled.")
    }

    /// For `map_err`: an error of the file system, with what was being done and to which path.
    pub fn file(doing: &'static str, path: &Path) -> impl Fn(std::io::Error) -> Self + use<> {
        let path = path.display().to_string();
        move |error| Self::new(Code::Io, format!("Cannot {doing} {path}: {error}."))
    }
}

impl From<hookproof_store::Error> for Error {
    fn from(error: hookproof_store::Error) -> Self {
        if error.is_interrupted() {
            Self::cancelled()
        } else if error.is_full() {
            Self::new(Code::Storage, "The disk is full.").then("Free some space. Nothing that was stored is lost.")
        } else if error.is_busy() {
            Self::new(Code::Busy, "Another program has the workspace's database locked.")
                .then("Close it and try again.")
        } else if let hookproof_store::Error::Newer { .. } = error {
            Self::new(Code::NewerWorkspace, format!("A newer Hookproof wrote here: {error}."))
                .then("Upgrade Hookproof. Nothing was changed.")
        } else {
            Self::new(Code::Storage, format!("The workspace cannot be used: {error}."))
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let closed = error.kind() == std::io::ErrorKind::BrokenPipe;
        Self::new(if closed { Code::ClosedPipe } else { Code::Io }, format!("{error}."))
    }
}

impl From<hookproof_wire::Error> for Error {
    fn from(error: hookproof_wire::Error) -> Self {
        use hookproof_wire::Error::*;
        let code = match error {
            BadTarget(_) => Code::BadInput,
            Unreachable(_) => Code::Unreachable,
            Refused(_) => Code::Refused,
            Sink(_) => Code::Io,
        };
        Self::new(code, error.to_string())
    }
}

impl From<QueryError> for Error {
    fn from(error: QueryError) -> Self {
        Self::new(Code::BadQuery, error.to_string())
    }
}

impl From<RuleError> for Error {
    fn from(error: RuleError) -> Self {
        Self::new(Code::BadInput, format!("The rules cannot be read: {error}"))
    }
}
