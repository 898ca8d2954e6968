//! The demo: an invented incident, loaded through the real pipeline into a workspace of its own.

use std::path::Path;

use hookproof_core::signature::KeyHome;

use crate::{
    Job, Result, Source, Workbench,
    import::{ImportOptions, ImportReport},
    keys::Secret,
};

/// Signs the demo's deliveries. It is published, so it protects nothing, and it covers only the demo's shops.
pub const SECRET: &str = "hookproof-demo-secret";
const SHOPS: &str = "north-demo south-demo harbour-demo";
const INCIDENT: &[u8] = include_bytes!("../../../../fixtures/demo/incident.jsonl");

impl Workbench {
    /// Loads the demo into `folder` if nothing else is there, and otherwise into the demo's own folder.
    pub fn demo(folder: Option<&Path>, job: &Job) -> Result<(Self, ImportReport)> {
        let bench = match folder.map(Self::open).transpose()? {
            Some(named) if named.is_demo()? || named.is_unused()? => named,
            _ => Self::open(&Self::data_folder()?.join("demo"))?,
        };
        if !bench.is_demo()? {
            bench.add_key("demo", Secret::Demo, &[SHOPS.into()], job)?;
        }
        let report = bench.import(
            vec![Source::Bytes { name: "the demo incident".into(), bytes: INCIDENT.into() }],
            &ImportOptions::default(),
            job,
        )?;
        Ok((bench, report))
    }

    pub(crate) fn is_demo(&self) -> Result<bool> {
        Ok(self.store()?.keys()?.iter().any(|key| key.home == KeyHome::Demo))
    }

    fn is_unused(&self) -> Result<bool> {
        let store = self.store()?;
        Ok(store.last_delivery()? == 0 && store.keys()?.is_empty())
    }
}
