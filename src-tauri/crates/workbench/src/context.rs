//! The keys, rules and settings that deliveries are inspected with, as of one epoch of the workspace.

use std::{collections::HashMap, sync::Arc};

use hookproof_core::{
    capture::Capture,
    card::Card,
    inspect::{Inspection, inspect},
    personal::Veil,
    privacy::Tombstone,
    rules::Rules,
    signature::{Key, KeyHome, KeyStatus, Keyring, Signer},
};
use hookproof_store::{Store, settings::Settings};
use secrecy::SecretString;

use crate::{Result, Workbench, demo, keychain, personal::veil_of};

/// A stored card, and its inspection afresh unless the stored bytes are damaged.
pub(crate) type Reread = (Card, Option<Inspection>);

#[derive(Clone)]
pub(crate) struct Context {
    pub epoch: i64,
    pub keyring: Keyring,
    /// The keys whose secrets this process cannot read, and why.
    pub unreadable: Vec<(Key, String)>,
    pub rules: Rules,
    pub settings: Settings,
    pub veil: Veil,
    /// By shop. Like the keys, they are left out of a keyless context.
    pub tombstones: HashMap<String, Vec<Tombstone>>,
}

impl Context {
    /// With no secret in reach, every earlier verdict stands, and the keychain is not asked.
    pub fn keyless(store: &Store) -> Result<Self> {
        let (keyring, unreadable, tombstones) = Default::default();
        let (epoch, rules, settings, veil) = (store.epoch()?, rules_of(store)?, store.settings()?, veil_of(store)?);
        Ok(Self { epoch, keyring, unreadable, rules, settings, veil, tombstones })
    }

    /// Inspects a stored delivery afresh; nothing if its body no longer matches its digest. A verdict of valid stands
    /// as [`inspect`] describes.
    pub fn inspect_again(&self, card: &Card, capture: &Capture) -> Option<Inspection> {
        let mut inspection = inspect(capture, &self.keyring, &self.rules, card.archived_at, Some(&card.signature));
        inspection.card.id = card.id;
        inspection.card.error.clone_from(&card.error);
        (inspection.card.body_sha256 == card.body_sha256).then_some(inspection)
    }

    pub fn reread(&self, card: Card, capture: Option<Capture>) -> Reread {
        let inspection = capture.and_then(|capture| self.inspect_again(&card, &capture));
        (card, inspection)
    }

    pub fn unreadable_live_keys(&self) -> impl Iterator<Item = &(Key, String)> {
        self.unreadable.iter().filter(|(key, _)| key.status == KeyStatus::Live)
    }

    /// What to tell a person before deliveries are judged without some of their keys.
    pub fn warnings(&self) -> Vec<String> {
        let warn = |(key, why): &(Key, String)| {
            format!("Key “{}” cannot be read: {why}. What it signed stays isolated until it can.", key.label)
        };
        let mut warnings: Vec<_> = self.unreadable_live_keys().map(warn).collect();
        if warnings.is_empty() && !self.keyring.0.iter().any(|(key, _)| key.status == KeyStatus::Live) {
            warnings.push("There is no live key, so deliveries stay isolated until you add one.".into());
        }
        warnings
    }
}

pub(crate) fn rules_of(store: &Store) -> Result<Rules> {
    let mut rules = Rules::shipped().with(store.rule_overrides()?);
    rules.guard = store.settings()?.guard;
    Ok(rules)
}

impl Workbench {
    /// This reads the keychain, which may ask the user, so operations that need no secret do without it.
    pub(crate) fn context(&self, store: &Store) -> Result<Arc<Context>> {
        let epoch = store.epoch()?;
        let mut cached = self.0.context.lock();
        if let Some(context) = cached.as_ref().filter(|context| context.epoch == epoch) {
            return Ok(context.clone());
        }
        let (mut keyring, mut unreadable) = (Keyring::default(), Vec::new());
        for key in store.keys()? {
            match self.secret(key.home, &key.place) {
                Ok(secret) => keyring.0.push((key, Signer::new(secret))),
                Err(why) => unreadable.push((key, why)),
            }
        }
        let context =
            Context { epoch, keyring, unreadable, tombstones: store.tombstones()?, ..Context::keyless(store)? };
        Ok(cached.insert(Arc::new(context)).clone())
    }

    /// As [`Self::context`], but tries again a keychain that was locked.
    pub(crate) fn fresh_context(&self, store: &Store) -> Result<Arc<Context>> {
        let was_locked =
            |context: &mut Arc<Context>| context.unreadable.iter().any(|(key, _)| key.home == KeyHome::Keychain);
        self.0.context.lock().take_if(was_locked);
        self.context(store)
    }

    pub(crate) fn secret(&self, home: KeyHome, place: &str) -> Result<SecretString, String> {
        match home {
            KeyHome::Keychain => keychain::get(place).map_err(|error| lower_first(error.message.trim_end_matches('.'))),
            KeyHome::Environment => secret_in(place).ok_or_else(|| format!("{place} is not set here")),
            KeyHome::Memory => {
                self.0.memory.lock().get(place).cloned().ok_or_else(|| "another process held it in memory".into())
            }
            KeyHome::Demo => Ok(demo::SECRET.into()),
        }
    }
}

pub fn secret_in(variable: &str) -> Option<SecretString> {
    std::env::var(variable).ok().filter(|secret| !secret.is_empty()).map(SecretString::from)
}

fn lower_first(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
