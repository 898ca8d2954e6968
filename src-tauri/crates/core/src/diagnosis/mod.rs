//! Why an HMAC failed. A cause is named only when a matching HMAC proves it; all else is a hint.
//!
//! [`steps`] is the table of what can happen to a body, a digest or a key, and [`search`] is the one search over it.
//! Nothing here changes a verdict, and no computed digest leaves it.

mod app;
mod characters;
mod excerpts;
mod fixes;
mod hints;
mod numbers;
mod rewrite;
mod search;
mod steps;
pub mod transplant;

pub use app::AppDigest;
use base64::prelude::{BASE64_STANDARD, Engine};
pub use excerpts::Differences;
pub use fixes::{Fix, fixes};
pub use rewrite::{KeyOrder, from_notation};
use search::{Direction, Recipe, search};
use secrecy::ExposeSecret;
use serde::Serialize;
use ts_rs::TS;

use crate::{capture::Capture, digest::Digest, envelope::Envelope, signature::Signer};

crate::words! {
    Cause {
        Reserialized = 1 "reserialized",
        Whitespace = 2 "whitespace",
        Charset = 3 "charset",
        SplitCharacter = 4 "split_character",
        Wrapped = 5 "wrapped",
        Placeholder = 6 "placeholder",
        OtherKey = 7 "other_key",
        DirtyKey = 8 "dirty_key",
        DigestEncoding = 9 "digest_encoding",
        Algorithm = 10 "algorithm",
    }
}

crate::words! {
    Conclusion {
        /// It verifies as it is held.
        Valid = 1 "valid",
        /// It verifies after a repair of its body, key or header.
        Recovered = 2 "recovered",
        Unexplained = 3 "unexplained",
    }
}

pub struct LabKey {
    pub label: String,
    pub signer: Signer,
    /// Why a match with this key is only a finding, such as "is retired".
    pub objection: Option<String>,
}

pub struct Case<'a> {
    pub capture: &'a Capture,
    pub keys: &'a [LabKey],
    /// What the user's app computed.
    pub app_digest: Option<&'a str>,
    /// From verified deliveries of the same topic.
    pub key_order: &'a KeyOrder,
    /// Whether to work out each byte that differs, which takes longer than the proof.
    pub with_differences: bool,
    /// Whether to blank personal values in those.
    pub veiled: bool,
    /// How much of the allowed effort is spent, from 0 to 1. The search ends at 1.
    pub spent: &'a (dyn Fn() -> f32 + Sync),
}

/// One thing that happened, as proved.
#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Fault {
    pub cause: Cause,
    pub text: String,
}

/// A delivery as Shopify signed it.
#[derive(Debug)]
pub struct Original {
    pub body: Vec<u8>,
    /// The header's own digest, in its proper encoding.
    pub signature: String,
    repairs: Recipe,
}

#[derive(Debug, Serialize, TS)]
pub struct Diagnosis {
    pub verdict: Conclusion,
    pub headline: String,
    pub key: Option<String>,
    pub original_sha256: Option<Digest>,
    /// What befell the capture, and the same in words.
    pub causes: Vec<Cause>,
    pub faults: Vec<Fault>,
    /// Between the bytes held and the bytes signed.
    pub differences: Option<Differences>,
    /// The repaired delivery is not the one held, so it can be kept beside it.
    pub keepable: bool,
    pub app_digest_causes: Vec<Cause>,
    pub app: Option<AppDigest>,
    /// What to change, for each cause.
    pub advice: Vec<&'static str>,
    /// Guesses, the likeliest first.
    pub hints: Vec<String>,
    pub tried: Tried,
    #[serde(skip)]
    pub original: Option<Original>,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct Tried {
    pub keys: Vec<String>,
    /// How many distinct bodies were checked.
    pub bodies: u64,
    /// The repairs that applied to this body.
    pub repairs: Vec<&'static str>,
    /// The search ended before it had run out of things to try.
    pub cut_short: bool,
}

fn faults_of(recipe: &Recipe) -> impl Iterator<Item = Fault> {
    recipe.iter().map(|step| Fault { cause: step.cause, text: step.says.to_owned() })
}

fn causes_of<'a>(faults: impl IntoIterator<Item = &'a Fault>) -> Vec<Cause> {
    let mut causes: Vec<_> = faults.into_iter().map(|fault| fault.cause).collect();
    causes.sort_unstable();
    causes.dedup();
    causes
}

/// The 32 bytes that a digest's text stands for, and how it strays from plain base64.
fn read_digest(text: &str) -> Option<([u8; 32], Vec<Fault>)> {
    let decode = |text: &[u8], _| BASE64_STANDARD.decode(text).ok()?.try_into().ok();
    let found =
        search(text.trim().as_bytes(), steps::DIGEST, Direction::Repair(&KeyOrder::default()), &|| false, decode)
            .found?;
    Some((found.proof, faults_of(&found.recipes[0]).collect()))
}

/// A key as it is held, or cleaned.
struct Trial<'a> {
    key: &'a LabKey,
    signer: Signer,
    faults: Vec<Fault>,
}

fn trials(keys: &[LabKey]) -> Vec<Trial<'_>> {
    let mut trials = Vec::new();
    for key in keys {
        let objection = key.objection.iter().map(|why| Fault {
            cause: Cause::OtherKey,
            text: format!("It was signed with “{}”, which {why}. That is a finding, and verifies nothing.", key.label),
        });
        for (secret, recipe) in search::variants(
            key.signer.secret().expose_secret().as_bytes(),
            steps::KEY,
            Direction::Repair(&KeyOrder::default()),
        ) {
            let signer = Signer::new(String::from_utf8_lossy(&secret).as_ref().into());
            trials.push(Trial { key, signer, faults: objection.clone().chain(faults_of(&recipe)).collect() });
        }
    }
    trials.sort_by_key(|trial| trial.faults.len());
    trials
}

pub fn diagnose(case: &Case) -> Diagnosis {
    let envelope = Envelope::read(&case.capture.headers);
    let held = case.capture.body.as_deref().unwrap_or_default();
    let mut signatures = envelope.signatures.clone();
    signatures.dedup();
    let mut tags: Vec<_> = signatures.iter().take(4).filter_map(|header| read_digest(header)).collect();
    if signatures.len() > 1 {
        let text = "The signature header came more than once, with different values.";
        tags.iter_mut().for_each(|(_, faults)| faults.push(Fault { cause: Cause::DigestEncoding, text: text.into() }));
    }
    let trials = trials(case.keys);
    let mut tried = Tried { keys: case.keys.iter().map(|key| key.label.clone()).collect(), ..Tried::default() };

    let mut proof = None;
    if !tags.is_empty() && !trials.is_empty() && case.capture.body.is_some() {
        let share = if case.app_digest.is_some() { 0.6 } else { 1.0 };
        let signs = |body: &[u8], _| {
            trials.iter().find_map(|trial| {
                let computed = trial.signer.tag(body);
                Some((trial, tags.iter().find(|(tag, _)| *tag == computed)?))
            })
        };
        let outcome = search(held, steps::BODY, Direction::Repair(case.key_order), &|| (case.spent)() >= share, signs);
        (tried.bodies, tried.repairs, tried.cut_short, proof) =
            (outcome.checked, outcome.applied, outcome.cut_short, outcome.found);
    }

    let mut diagnosis = Diagnosis {
        verdict: Conclusion::Unexplained,
        headline: String::new(),
        key: None,
        original_sha256: None,
        causes: Vec::new(),
        faults: Vec::new(),
        differences: None,
        keepable: false,
        app_digest_causes: Vec::new(),
        app: None,
        advice: Vec::new(),
        hints: Vec::new(),
        tried,
        original: None,
    };
    let mut known = app::Known { body: held, trial: None, held, held_faults: Vec::new() };
    if let Some(found) = &proof {
        let (trial, (tag, header_faults)) = found.proof;
        known = app::Known {
            body: &found.bytes,
            trial: Some(trial),
            held,
            held_faults: faults_of(&found.recipes[0]).collect(),
        };
        // Repairs undo faults last first.
        known.held_faults.reverse();
        diagnosis.faults = [&known.held_faults[..], header_faults, &trial.faults].concat();
        diagnosis.verdict = if diagnosis.faults.is_empty() { Conclusion::Valid } else { Conclusion::Recovered };
        diagnosis.key = Some(trial.key.label.clone());
        diagnosis.original_sha256 = Some(Digest::of(&found.bytes));
        diagnosis.keepable = found.bytes != held || !header_faults.is_empty();
        diagnosis.differences =
            (case.with_differences && found.bytes != held).then(|| excerpts::between(held, &found.bytes, case.veiled));
        diagnosis.original = Some(Original {
            body: found.bytes.clone(),
            signature: BASE64_STANDARD.encode(tag),
            repairs: found.recipes[0].clone(),
        });
    } else {
        diagnosis.hints = hints::for_capture(case, &envelope, !tags.is_empty(), &diagnosis.tried);
    }
    if let Some(text) = case.app_digest {
        let app = app::explain(text, &known, case);
        diagnosis.app_digest_causes = causes_of(app.recipes.first().into_iter().flatten());
        diagnosis.hints.extend(hints::for_app(text, &app, proof.is_some()));
        diagnosis.app = Some(app);
    }
    diagnosis.causes = causes_of(&diagnosis.faults);
    diagnosis.headline = fixes::headline(&diagnosis);
    diagnosis.advice = fixes::advice(diagnosis.app_digest_causes.iter().chain(&diagnosis.causes));
    diagnosis
}
