//! Guesses, for when nothing could be proved.

use secrecy::ExposeSecret;

use super::{AppDigest, Case, Tried, numbers, read_digest, rewrite};
use crate::{
    envelope::Envelope,
    explain::{count, grouped},
    payload::{self, Payload},
};

const WHERE_KEYS_ARE: &str = "A webhook that an app subscribed to is signed with the app's client secret, in its \
    settings in the Dev Dashboard. One that was made in a store's admin is signed with the key at the foot of \
    Settings > Notifications > Webhooks in that store.";

pub fn for_capture(case: &Case, envelope: &Envelope, has_digest: bool, tried: &Tried) -> Vec<String> {
    let Some(body) = case.capture.body.as_deref() else { return vec!["The body was too large to keep.".into()] };
    let Some(header) = envelope.signatures.first() else {
        return vec![match case.capture.channel {
            Some(_) => "Shopify does not sign what it sends through this channel, so there is nothing to check.".into(),
            None => {
                "There is no X-Shopify-Hmac-Sha256 header. A proxy, a queue or a logger may have dropped it.".into()
            }
        }];
    };
    if !has_digest {
        let length = count(header.chars().count(), "character", "characters");
        return vec![format!(
            "The signature header has {length} and is no SHA-256 digest, which takes 44. It may have been cut off or masked."
        )];
    }
    if case.keys.is_empty() {
        return vec![format!("There is no key to try. {WHERE_KEYS_ARE}")];
    }
    let mut hints = about_body(case, envelope, body);
    for key in case.keys {
        let (secret, label) = (key.signer.secret().expose_secret().trim(), &key.label);
        if ["shpat_", "shpca_", "shppa_", "shpua_"].iter().any(|prefix| secret.starts_with(prefix)) {
            hints.insert(0, format!("“{label}” looks like an access token, which signs nothing."));
        } else if secret.len() == 32 && secret.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            hints.push(format!(
                "“{label}” could be the app's client id (API key), which has this form and signs nothing."
            ));
        }
    }
    hints.push(format!("It may have been signed with a key that you do not have here. {WHERE_KEYS_ARE}"));
    hints.push(
        "After a rotation, Shopify can go on signing with the old secret until it is revoked, and for an hour more."
            .into(),
    );
    if envelope.shop == Some("shop.myshopify.com") {
        hints.push(
            "This looks like a sample from the Shopify CLI, which signs with the secret that it was given.".into(),
        );
    }
    hints.push("Or the body was edited, or Shopify never sent it.".into());
    if tried.cut_short {
        hints.push("The search ended before it had tried everything.".into());
    }
    hints
}

fn about_body(case: &Case, envelope: &Envelope, body: &[u8]) -> Vec<String> {
    let (mut hints, held) = (Vec::new(), body.len() as u64);
    let is_cut = matches!(payload::open(body, envelope), Err(Payload::Truncated | Payload::Empty));
    match envelope.content_length {
        Some(declared) if declared != held => {
            let what = if is_cut { "looks cut off" } else { "changed on its way here" };
            hints.push(format!(
                "The body {what}: {} held, against {} declared.",
                count(held, "byte is", "bytes are"),
                grouped(declared as i64)
            ));
        }
        _ if is_cut => hints.push(format!(
            "The body looks cut off: it ends after {}, before its JSON does.",
            count(held, "byte", "bytes")
        )),
        _ => {}
    }
    if rewrite::has_sorted_keys(body) {
        let more = if case.key_order.is_empty() {
            " With a verified delivery of this topic in the workspace, their order can be put back."
        } else {
            ""
        };
        hints.push(format!("Its keys are sorted, as Go and Postgres's jsonb leave them.{more}"));
    }
    if let rounded @ 1.. = numbers::count_rounded(body) {
        hints.push(format!(
            "{} rounded, with no GID to give the lost digits.",
            count(rounded, "large id looks", "large ids look")
        ));
    }
    if String::from_utf8_lossy(body).contains('\u{fffd}') {
        hints.push("Some characters were lost, and are now U+FFFD.".into());
    }
    hints
}

pub fn for_app(text: &str, app: &AppDigest, capture_is_proved: bool) -> Option<String> {
    let hint = match app.recipes.first() {
        Some(faults) if faults.is_empty() && capture_is_proved => {
            "Your app computed the right digest, so look at how it compares: which header it reads, and in what encoding."
        }
        Some(faults) if faults.is_empty() => {
            "Your app hashed these same bytes with a key that is here, so it fails for the same reason."
        }
        Some(_) => return None,
        None if read_digest(text).is_none() => {
            "Your app's digest is not 32 bytes in base64 or hex, so it may not be using SHA-256."
        }
        None => {
            "No recipe gives your app's digest. It may hold a key that is not here, or have hashed another request."
        }
    };
    Some(hint.into())
}
