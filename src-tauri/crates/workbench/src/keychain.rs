//! The system's keychain. There is no fallback to a file.

use keyring::Entry;
use secrecy::{ExposeSecret, SecretString};

use crate::{Code, Error, Result};

const SERVICE: &str = "hookproof";

fn unusable(error: keyring::Error) -> Error {
    let message = match error {
        keyring::Error::NoDefaultStore => "No keychain is available on this system.".into(),
        keyring::Error::NoEntry => "Its entry is not in this keychain.".into(),
        error => format!("The keychain cannot be used: {error}."),
    };
    Error::new(Code::NoKeychain, message)
        .then("Name an environment variable that holds the secret, or hold the key in memory until exit.")
}

pub fn is_available() -> bool {
    Entry::store_status().is_ok()
}

pub fn require() -> Result<()> {
    if is_available() { Ok(()) } else { Err(unusable(keyring::Error::NoDefaultStore)) }
}

pub fn put(entry: &str, secret: &SecretString) -> Result<()> {
    Entry::new(SERVICE, entry).and_then(|entry| entry.set_password(secret.expose_secret())).map_err(unusable)
}

pub fn get(entry: &str) -> Result<SecretString> {
    Entry::new(SERVICE, entry).and_then(|entry| entry.get_password()).map(SecretString::from).map_err(unusable)
}

pub fn delete(entry: &str) -> Result<()> {
    match Entry::new(SERVICE, entry).and_then(|entry| entry.delete_credential()) {
        Ok(()) | Err(keyring::Error::NoEntry) => Ok(()),
        Err(error) => Err(unusable(error)),
    }
}
