//! Adding, retiring, revoking and removing keys.

use hookproof_core::{
    envelope::normalise_shop,
    signature::{Key, KeyHome, KeyStatus},
};
use hookproof_store::Store;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use ts_rs::TS;

use crate::{
    Code, Error, Job, Result, Workbench,
    bench::{log, now, required},
    keychain,
};

pub enum Secret {
    Keychain(SecretString),
    /// The name of a variable.
    Environment(String),
    /// Held until this process exits.
    Memory(SecretString),
    Demo,
}

#[derive(Debug, Serialize, TS)]
pub struct KeyLine {
    #[serde(flatten)]
    pub key: Key,
    /// Why this process cannot read its secret.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize, TS)]
pub struct AddedKey {
    #[serde(flatten)]
    pub line: KeyLine,
    /// How many isolated deliveries it gave a new verdict.
    pub judged_again: u64,
}

fn find_key(store: &Store, label: &str) -> Result<Key> {
    let found = store.keys()?.into_iter().find(|key| key.label == label);
    found.ok_or_else(|| Error::not_found("key", format!("“{label}”")))
}

/// A shop as people type it: a handle, a domain or a URL.
pub(crate) fn shop_domain(typed: &str) -> Result<String> {
    let host = typed.split_once("://").map_or(typed, |(_, rest)| rest).trim().trim_end_matches('/');
    let shop = normalise_shop(host.strip_suffix("/admin").unwrap_or(host));
    if shop.is_empty() || !shop.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
        let message = format!("“{typed}” is not a shop's domain.");
        return Err(Error::new(Code::BadInput, message).then("Write it as north.myshopify.com."));
    }
    Ok(if shop.contains('.') { shop } else { shop + ".myshopify.com" })
}

/// The value is never repeated in the error, since the usual slip is to give the secret itself.
pub(crate) fn variable_name(typed: &str) -> Result<String> {
    let is_name = typed.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && typed.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let looks_secret = typed.len() >= 24 && typed.bytes().filter(u8::is_ascii_hexdigit).count() + 6 >= typed.len();
    if std::env::var_os(typed).is_some() || (is_name && !looks_secret) {
        return Ok(typed.to_owned());
    }
    Err(Error::new(Code::BadInput, "That is not the name of an environment variable.")
        .then("Give the name, such as SHOPIFY_API_SECRET, and not the secret or a $."))
}

/// A secret as it was pasted, without the space around it.
fn pasted(secret: &SecretString) -> Result<SecretString> {
    required(secret.expose_secret(), "The secret").map(SecretString::from)
}

impl Workbench {
    pub fn has_keychain() -> bool {
        keychain::is_available()
    }

    /// Fails with what to do instead when the system has no keychain.
    pub fn require_keychain() -> Result<()> {
        keychain::require()
    }

    pub fn keys(&self) -> Result<Vec<KeyLine>> {
        let context = self.fresh_context(&*self.store()?)?;
        let readable = context.keyring.0.iter().map(|(key, _)| KeyLine { key: key.clone(), problem: None });
        let unreadable =
            context.unreadable.iter().map(|(key, why)| KeyLine { key: key.clone(), problem: Some(why.clone()) });
        let mut lines: Vec<_> = readable.chain(unreadable).collect();
        lines.sort_by_key(|line| line.key.id);
        Ok(lines)
    }

    /// Adds a live key for `shops`, or for every shop if there are none, and judges isolated deliveries again.
    pub fn add_key(&self, label: &str, secret: Secret, shops: &[String], job: &Job) -> Result<AddedKey> {
        let label = required(label, "A key's label")?;
        // An empty shop is an unset variable, more likely than a wish to cover them all.
        shops.iter().try_for_each(|shop| required(shop, "A shop").map(drop))?;
        let shops = shops.iter().flat_map(|shops| shops.split([',', ' ', '\n'])).filter(|shop| !shop.is_empty());
        let shops = shops.map(shop_domain).collect::<Result<_>>()?;
        let store = self.store()?;
        // A key that was held in memory by a process that has since died gives up its label.
        let forgotten = match find_key(&store, &label) {
            Ok(key) if key.home == KeyHome::Memory && !self.0.memory.lock().contains_key(&key.place) => Some(key.id),
            Ok(_) => {
                return Err(Error::new(Code::Refused, format!("There is already a key “{label}”."))
                    .then("Choose another label, or remove that key first."));
            }
            Err(_) => None,
        };
        let (home, place) = self.keep_secret(&label, secret)?;
        let key = Key { id: 0, label, status: KeyStatus::Live, home, place, shops, added_at: now() };
        let added = store.write(|writer| {
            forgotten.map(|id| writer.remove_key(id)).transpose()?;
            log(writer, "key.add", format!("key “{}”, kept in {home}", key.label), None)?;
            Ok(writer.add_key(&key)?)
        });
        let id = added.or_else(|error: Error| self.forget_secret(key.home, &key.place).and(Err(error)))?;
        let judged_again = self.catch_up(job)?;
        let line = self.keys()?.into_iter().find(|line| line.key.id == id);
        Ok(AddedKey { line: line.ok_or_else(|| Error::not_found("key", &key.label))?, judged_again })
    }

    /// Retires or revokes a key. Neither can be undone, though a retired key can still be revoked.
    pub fn end_key(&self, label: &str, status: KeyStatus, reason: Option<&str>) -> Result<Key> {
        self.store()?.write(|writer| {
            let key = find_key(writer, label)?;
            if status <= key.status {
                return Err(Error::new(Code::Refused, format!("Key “{label}” is already {}.", key.status)));
            }
            writer.set_key_status(key.id, status)?;
            let action = if status == KeyStatus::Revoked { "key.revoke" } else { "key.retire" };
            log(writer, action, format!("key “{label}”"), reason)?;
            Ok(Key { status, ..key })
        })
    }

    /// Forgets a key and deletes its keychain entry. Past verdicts stand.
    pub fn remove_key(&self, label: &str) -> Result<Key> {
        let store = self.store()?;
        let key = find_key(&store, label)?;
        self.forget_secret(key.home, &key.place)?;
        store.write(|writer| {
            writer.remove_key(key.id)?;
            log(writer, "key.remove", format!("key “{label}”"), None)
        })?;
        Ok(key)
    }

    /// Takes the keys that this process holds in memory off the register. Call it before exit.
    pub fn forget_held_keys(&self) -> Result<()> {
        let held = std::mem::take(&mut *self.0.memory.lock());
        if held.is_empty() {
            return Ok(());
        }
        self.store()?.write(|writer| {
            let (keys, shops) = (writer.keys()?, writer.connections()?);
            keys.iter().filter(|key| held.contains_key(&key.place)).try_for_each(|key| writer.remove_key(key.id))?;
            Ok(shops
                .iter()
                .filter(|shop| held.contains_key(&shop.place))
                .try_for_each(|shop| writer.remove_connection(&shop.shop))?)
        })
    }

    /// Puts a secret where it is to be kept, and says where that is.
    pub(crate) fn keep_secret(&self, label: &str, secret: Secret) -> Result<(KeyHome, String)> {
        let entry = format!("{label} ({})", uuid::Uuid::new_v4());
        Ok(match secret {
            Secret::Environment(variable) => (KeyHome::Environment, variable_name(variable.trim())?),
            Secret::Demo => (KeyHome::Demo, String::new()),
            Secret::Keychain(secret) => {
                keychain::put(&entry, &pasted(&secret)?).map(|()| (KeyHome::Keychain, entry))?
            }
            Secret::Memory(secret) => {
                self.0.memory.lock().insert(entry.clone(), pasted(&secret)?);
                (KeyHome::Memory, entry)
            }
        })
    }

    pub(crate) fn forget_secret(&self, home: KeyHome, place: &str) -> Result<()> {
        self.0.memory.lock().remove(place);
        if home == KeyHome::Keychain && keychain::is_available() { keychain::delete(place) } else { Ok(()) }
    }
}
