//! Drops credentials from URLs and error texts before they are stored.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};

pub const DROPPED: &str = "…";

/// A URL or request path without its user, password, fragment, query values (but `shop`) and token-like segments.
pub fn url(url: &str) -> String {
    // A password can hold any of the characters that end a host, so it goes first.
    static USER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"://(?:[^/@:]*:(?:[^@/0-9][^@]*|[0-9]*[^@/0-9][^@]*|[0-9]*)|[^/?#@]*)@"));
    let url = USER.replace(url, "://");
    let url = url.split('#').next().unwrap_or_default();
    let (place, query) = url.split_once('?').map_or((url, None), |(place, query)| (place, Some(query)));
    let (mut kept, path) = match place.split_once("://") {
        Some((scheme, rest)) => {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            (format!("{scheme}://{}", authority.rsplit('@').next().unwrap_or_default()), path)
        }
        None => (String::new(), place),
    };
    let segments: Vec<_> = path.split('/').map(|part| if is_token(part) { DROPPED } else { part }).collect();
    kept += &segments.join("/");
    for (index, pair) in query.into_iter().flat_map(|query| query.split('&')).enumerate() {
        kept.push(if index == 0 { '?' } else { '&' });
        match pair.split_once('=') {
            Some(("shop", _)) => kept += pair,
            Some((name, _)) => kept += &format!("{name}={DROPPED}"),
            None => kept += DROPPED,
        }
    }
    kept
}

/// Long, and not a word or a plain number.
fn is_token(segment: &str) -> bool {
    let has = |test: fn(&u8) -> bool| segment.bytes().any(|byte| test(&byte));
    let mixed = has(u8::is_ascii_digit) || (has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase));
    segment.len() >= 16 && has(u8::is_ascii_alphabetic) && mixed && !segment.ends_with(".myshopify.com")
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

const SHOPIFY_TOKEN: &str = r"shp(?:at|ss|ca|pa|ua|rt)_[0-9A-Za-z]{8,}";

pub fn has_token(text: &str) -> bool {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(SHOPIFY_TOKEN));
    TOKEN.is_match(text)
}

/// Text without Shopify's tokens or bearer tokens, and with each URL put through [`url`].
pub fn text(text: &str) -> Cow<'_, str> {
    static RISKY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&[r#"[a-zA-Z][a-zA-Z0-9+]*:(?:\\?/){2}[^\s"'<>]+"#, SHOPIFY_TOKEN, "Bearer [!-~]{8,}"].join("|"))
    });
    RISKY.replace_all(text, |found: &Captures| match &found[0] {
        code if code.starts_with("gid:") || code.starts_with("file:") => code.to_owned(),
        address if address.contains(':') && !address.starts_with("Bearer") => url(&address.replace("\\/", "/")),
        _ => DROPPED.to_owned(),
    })
}

/// As [`text`], and without the value of anything that is named like a credential, which an app may echo.
pub fn reply(reply: &str) -> String {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?i)((?:token|secret|password|api[-_]?key|authorization|cookie)(?:\\?"\s*:\s*\\?"|=))[^"&\\\n]+"#)
    });
    NAMED.replace_all(&text(reply), format!("${{1}}{DROPPED}")).into_owned()
}
