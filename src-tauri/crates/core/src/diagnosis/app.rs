//! Finds what an app really hashed, from the right bytes and the wrong digest that it computed.

use hmac::{Hmac, KeyInit, Mac};
use secrecy::ExposeSecret;
use serde::Serialize;
use sha2::{Digest as _, Sha256};
use ts_rs::TS;

use super::{
    Case, Cause, Differences, Fault, Trial, excerpts, faults_of, read_digest,
    search::{Direction, MOST_FAULTS, search, variants},
    steps,
};

#[derive(Debug, Default, Serialize, TS)]
pub struct AppDigest {
    /// Some recipe gives exactly the app's digest. One with no faults means that the app hashed the right thing.
    pub explained: bool,
    /// Each of the shortest ways to that digest. They hash the same bytes, so an HMAC cannot tell them apart.
    pub recipes: Vec<Vec<Fault>>,
    /// Between what the app hashed and what it should have, unless it hashed the bytes that are held.
    pub differences: Option<Differences>,
}

/// What the capture has shown.
pub struct Known<'a> {
    /// The signed bytes or, if they were not found, those held.
    pub body: &'a [u8],
    /// The key that signed them.
    pub trial: Option<&'a Trial<'a>>,
    pub held: &'a [u8],
    pub held_faults: Vec<Fault>,
}

fn hmac(key: &[u8], message: &[u8]) -> [u8; 32] {
    Hmac::<Sha256>::new_from_slice(key)
        .expect("HMAC takes a key of any length")
        .chain_update(message)
        .finalize()
        .into_bytes()
        .into()
}

fn sha256(parts: [&[u8]; 2]) -> [u8; 32] {
    Sha256::new().chain_update(parts[0]).chain_update(parts[1]).finalize().into()
}

/// A way to get a digest from a key and a body.
type Method = fn(&[u8], &[u8]) -> [u8; 32];

const WRONG_METHODS: &[(&str, Method)] = &[
    ("It took a plain SHA-256 of the body, with no key.", |_, body| sha256([body, &[]])),
    ("It swapped the key and the message.", |key, body| hmac(body, key)),
    ("It took a plain SHA-256 of the key and then the body.", |key, body| sha256([key, body])),
    ("It took a plain SHA-256 of the body and then the key.", |key, body| sha256([body, key])),
];

struct Hashing {
    key: Vec<u8>,
    method: Method,
    faults: Vec<Fault>,
}

/// Each key, clean or not, with each method; those with the fewest faults first.
fn hashings(known: &Known, case: &Case) -> Vec<Hashing> {
    let other = |text: String| vec![Fault { cause: Cause::OtherKey, text }];
    let mut keys: Vec<_> =
        known.trial.iter().map(|trial| (trial.signer.secret().expose_secret(), Vec::new())).collect();
    for key in case.keys {
        let faults = match known.trial {
            None => Vec::new(),
            Some(trial) if std::ptr::eq(trial.key, key) => {
                trial.faults.iter().filter(|fault| fault.cause == Cause::DirtyKey).cloned().collect()
            }
            Some(trial) => {
                other(format!("It used the key “{}”, and Shopify signed with “{}”.", key.label, trial.key.label))
            }
        };
        keys.push((key.signer.secret().expose_secret(), faults));
    }
    let mut spelled = Vec::new();
    for (secret, faults) in keys {
        let dirtied = variants(secret.as_bytes(), steps::KEY, Direction::Damage).into_iter();
        spelled.extend(
            dirtied.map(|(key, recipe)| (key, faults.iter().cloned().chain(faults_of(&recipe)).collect::<Vec<_>>())),
        );
    }
    spelled.extend(
        ["", "undefined", "None"]
            .map(|unset| (unset.into(), other(format!("Its key is “{unset}”: the variable is not set.")))),
    );
    spelled.sort_by_key(|(_, faults)| faults.len());
    let mut met = std::collections::HashSet::new();
    spelled.retain(|(key, _)| met.insert(key.clone()));

    let mut hashings = Vec::new();
    for (place, (key, faults)) in spelled.into_iter().enumerate() {
        // The first wrong method takes no key, so it is tried once.
        for (text, method) in &WRONG_METHODS[usize::from(place > 0)..] {
            let wrong = Fault { cause: Cause::Algorithm, text: (*text).to_owned() };
            hashings.push(Hashing { key: key.clone(), method: *method, faults: [&faults[..], &[wrong]].concat() });
        }
        hashings.push(Hashing { key, method: hmac, faults });
    }
    hashings.sort_by_key(|hashing| hashing.faults.len());
    hashings
}

pub fn explain(text: &str, known: &Known, case: &Case) -> AppDigest {
    let Some((tag, encoding)) = read_digest(text) else { return AppDigest::default() };
    let hashings = hashings(known, case);
    let gives = |body: &[u8], faults: usize| {
        let mut allowed = hashings.iter().take_while(|hashing| faults + hashing.faults.len() <= MOST_FAULTS);
        allowed.find(|hashing| (hashing.method)(&hashing.key, body) == tag)
    };
    // The app may well have hashed the very bytes that it logged. If so, one step is enough to name its runtime.
    let as_held = gives(known.held, 0).filter(|_| known.held != known.body);
    let shallow = std::cell::Cell::new(true);
    let stop = || (case.spent)() >= 1.0 || (as_held.is_some() && !shallow.get());
    let goal = |body: &[u8], faults| {
        shallow.set(faults <= 1);
        gives(body, faults)
    };
    let (hashing, hashed, ways) = match (search(known.body, steps::BODY, Direction::Damage, &stop, goal).found, as_held)
    {
        (Some(found), _) => {
            (found.proof, found.bytes, found.recipes.iter().map(|way| faults_of(way).collect()).collect())
        }
        (None, Some(hashing)) => (hashing, known.held.to_vec(), vec![known.held_faults.clone()]),
        (None, None) => return AppDigest::default(),
    };
    let mut recipes: Vec<Vec<Fault>> = Vec::new();
    for recipe in ways.iter().map(|way| [way, &hashing.faults[..], &encoding].concat()) {
        if !recipes.iter().any(|listed| listed.iter().all(|fault| recipe.contains(fault))) {
            recipes.push(recipe);
        }
    }
    let differences =
        (hashed != known.body && hashed != known.held).then(|| excerpts::between(&hashed, known.body, case.veiled));
    AppDigest { explained: true, recipes, differences }
}
