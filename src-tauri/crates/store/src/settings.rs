//! A workspace's settings, rule overrides and saved views.

use hookproof_core::{rules::Rule, tenant::Guard, time::Timestamp};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use ts_rs::TS;

use crate::{
    Result, Store, Writer,
    values::{Columns, json},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(default)]
pub struct Settings {
    /// Who acts in this workspace; the system's user when absent.
    pub name: Option<String>,
    /// The port that the listener takes unless told otherwise.
    pub port: u16,
    /// Headers whose values are stored beyond the built-in list.
    pub kept_headers: Vec<String>,
    pub guard: Guard,
    /// After how many days the bodies of deliveries that ended well are pruned.
    pub retention_days: Option<u32>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { name: None, port: 8787, kept_headers: Vec::new(), guard: Guard::default(), retention_days: None }
    }
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct View {
    pub name: String,
    pub query: String,
}

impl Store {
    fn setting<T: DeserializeOwned + Default>(&self, name: &str) -> Result<T> {
        let found = self.first("SELECT value FROM setting WHERE name = ?", [name], |row| Columns::of(row).json())?;
        Ok(found.unwrap_or_default())
    }

    pub fn settings(&self) -> Result<Settings> {
        self.setting("settings")
    }

    /// A random value of this workspace's own, which keeps its masks from being guessed.
    pub fn salt(&self) -> Result<String> {
        self.setting("salt")
    }

    /// The fixture sets that have been saved or opened here, the latest first.
    pub fn fixture_folders(&self) -> Result<Vec<String>> {
        self.setting("fixture_folders")
    }

    /// Whether erased bytes may still linger in the files.
    pub fn is_unshredded(&self) -> Result<bool> {
        self.setting("unshredded")
    }

    /// Whether a tombstone has marks that what is stored has not been tried against.
    pub fn has_leads(&self) -> Result<bool> {
        self.setting("leads")
    }

    pub fn last_pruned(&self) -> Result<Timestamp> {
        self.setting("pruned_at")
    }

    /// Grows whenever keys, rules or settings change, so that a running process can tell when to read them again.
    pub fn epoch(&self) -> Result<i64> {
        self.setting("epoch")
    }

    /// Grows whenever bodies are erased or pruned.
    pub fn removals(&self) -> Result<i64> {
        self.setting("removals")
    }

    /// Whether a rule has changed since isolated deliveries were last judged again.
    pub fn has_untried_rules(&self) -> Result<bool> {
        self.setting("untried_rules")
    }

    pub fn rule_overrides(&self) -> Result<Vec<(String, Rule)>> {
        self.all("SELECT topic, definition FROM rule", [], |row| {
            let columns = &mut Columns::of(row);
            Ok((columns.get()?, columns.json()?))
        })
    }

    pub fn views(&self) -> Result<Vec<View>> {
        let sql = "SELECT name, query FROM view ORDER BY rowid";
        self.all(sql, [], |row| Ok(View { name: row.get(0)?, query: row.get(1)? }))
    }
}

impl Writer<'_> {
    pub(crate) fn set(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.run("INSERT OR REPLACE INTO setting VALUES (?, ?)", [name, &json(value)]).map(drop)
    }

    pub(crate) fn advance_epoch(&self) -> Result<()> {
        self.set("epoch", &(self.epoch()? + 1))
    }

    pub fn save_settings(&self, settings: &Settings) -> Result<()> {
        self.set("settings", settings)?;
        self.advance_epoch()
    }

    pub fn set_fixture_folders(&self, folders: &[String]) -> Result<()> {
        self.set("fixture_folders", &folders)
    }

    pub fn set_unshredded(&self, unshredded: bool) -> Result<()> {
        self.set("unshredded", &unshredded)
    }

    pub fn set_has_leads(&self, has_leads: bool) -> Result<()> {
        self.set("leads", &has_leads)?;
        if has_leads { Ok(()) } else { self.advance_epoch() }
    }

    pub fn set_last_pruned(&self, at: Timestamp) -> Result<()> {
        self.set("pruned_at", &at)
    }

    pub fn set_untried_rules(&self, untried: bool) -> Result<()> {
        self.set("untried_rules", &untried)
    }

    /// `None` goes back to the shipped rule.
    pub fn override_rule(&self, topic: &str, rule: Option<&Rule>) -> Result<()> {
        match rule {
            Some(rule) => self.run("INSERT OR REPLACE INTO rule VALUES (?, ?)", [topic, &json(rule)])?,
            None => self.run("DELETE FROM rule WHERE topic = ?", [topic])?,
        };
        self.set_untried_rules(true)?;
        self.advance_epoch()
    }

    pub fn save_view(&self, view: &View) -> Result<()> {
        let sql = "INSERT INTO view VALUES (?, ?) ON CONFLICT DO UPDATE SET query = excluded.query";
        self.run(sql, [&view.name, &view.query]).map(drop)
    }

    /// Whether there was such a view.
    pub fn remove_view(&self, name: &str) -> Result<bool> {
        Ok(self.run("DELETE FROM view WHERE name = ?", [name])? > 0)
    }
}
