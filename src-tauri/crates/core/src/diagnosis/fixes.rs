//! What to say about a proved cause, and the code that avoids them all.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Cause, Conclusion, Diagnosis};

/// A handler that verifies correctly.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
pub struct Fix {
    pub id: String,
    pub framework: String,
    pub code: String,
}

pub fn fixes() -> Vec<Fix> {
    #[derive(Deserialize)]
    struct File {
        fix: Vec<Fix>,
    }
    toml::from_str::<File>(include_str!("../../fixes.toml")).expect("the shipped fixes are valid").fix
}

const RAW_BYTES: &str = "Check the raw bytes, before any parser, decoder or logger has them.";

/// A cause as the end of a sentence, and what to do about it.
fn words(cause: Cause) -> (&'static str, &'static str) {
    match cause {
        Cause::Reserialized => ("the body was parsed and written again", RAW_BYTES),
        Cause::Whitespace => ("the body's whitespace changed", RAW_BYTES),
        Cause::Charset => ("the body went through the wrong character set", RAW_BYTES),
        Cause::SplitCharacter => {
            ("a character was split between chunks", "Join the chunks as bytes, and never as text.")
        }
        Cause::Wrapped => ("the body was still wrapped", "Take the body out of its wrapping before you check it."),
        Cause::Placeholder => ("a placeholder stood in for the body", RAW_BYTES),
        Cause::OtherKey => {
            ("another key was used", "Use the key that signed it. In a rotation, accept both for a while.")
        }
        Cause::DirtyKey => {
            ("the key is not exactly the secret", "Use the secret's text as it is, with no quotes, spaces or line end.")
        }
        Cause::DigestEncoding => ("the digest's encoding is off", "Compare the digests in standard, padded base64."),
        Cause::Algorithm => (
            "the wrong algorithm was used",
            "Take an HMAC-SHA256 with the secret as its key and the body as its message.",
        ),
    }
}

pub fn headline(diagnosis: &Diagnosis) -> String {
    let listed = |causes: &[Cause]| causes.iter().map(|cause| words(*cause).0).collect::<Vec<_>>().join(", and ");
    match (diagnosis.verdict, &diagnosis.app_digest_causes[..]) {
        (Conclusion::Recovered, _) => {
            let listed = listed(&diagnosis.causes);
            listed[..1].to_uppercase() + &listed[1..]
        }
        (Conclusion::Valid, []) => "The signature is valid as it is held".into(),
        (Conclusion::Valid, causes) => format!("The signature is valid. In your app, {}", listed(causes)),
        (Conclusion::Unexplained, _) => "Nothing that was tried gives this signature".into(),
    }
}

pub fn advice<'a>(causes: impl Iterator<Item = &'a Cause>) -> Vec<&'static str> {
    let mut advice = Vec::new();
    for (_, what_to_do) in causes.map(|cause| words(*cause)) {
        if !advice.contains(&what_to_do) {
            advice.push(what_to_do);
        }
    }
    advice
}
