use std::path::PathBuf;

use hookproof_core::{DeliveryId, state::State};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Database(#[from] rusqlite::Error),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: std::io::Error },
    #[error("this workspace has format {found}, and this version of Hookproof reads up to {known}")]
    Newer { found: usize, known: usize },
    #[error("{} is not a Hookproof database", .0.display())]
    Foreign(PathBuf),
    #[error("the workspace holds a value that cannot be read: {0}")]
    Unreadable(String),
    #[error("delivery {id} cannot go from {from} to {to}")]
    IllegalMove { id: DeliveryId, from: State, to: State },
}

impl Error {
    pub fn is_interrupted(&self) -> bool {
        self.is(rusqlite::ErrorCode::OperationInterrupted)
    }

    pub fn is_full(&self) -> bool {
        self.is(rusqlite::ErrorCode::DiskFull)
    }

    pub fn is_busy(&self) -> bool {
        self.is(rusqlite::ErrorCode::DatabaseBusy)
    }

    fn is(&self, code: rusqlite::ErrorCode) -> bool {
        matches!(self, Self::Database(error) if error.sqlite_error_code() == Some(code))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}
