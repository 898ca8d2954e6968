//! Why a delivery stopped, in classes that call for different actions.

use std::sync::LazyLock;

use regex::RegexSet;

crate::words! {
    FailureClass {
        MissingHeader = 1 "missing_header",
        ConflictingHeader = 2 "conflicting_header",
        UnknownShop = 3 "unknown_shop",
        BodyMismatch = 4 "body_mismatch",
        DigestMismatch = 5 "digest_mismatch",
        UnknownTopic = 6 "unknown_topic",
        TooLarge = 7 "too_large",
        InvalidPayload = 8 "invalid_payload",
        /// The app gave up waiting, so its work may have been done all the same.
        Timeout = 9 "timeout",
        RateLimited = 10 "rate_limited",
        /// A deadlock or a lock that was held.
        Contention = 11 "contention",
        Unavailable = 12 "unavailable",
        /// The app, or what it called, refused the request.
        Rejected = 13 "rejected",
        AppError = 14 "app_error", WrongTenant = 15 "wrong_tenant", NoTenant = 16 "no_tenant",
    }
}

/// The first pattern that matches an error's text, or `status N` for its reply, names the class.
const SIGNS: &[(FailureClass, &str)] = &[
    (FailureClass::Contention, r"deadlock|lock wait|database is locked|could not serialize"),
    (
        FailureClass::Timeout,
        r"timed?[ _-]?out|deadline|hang up|econnreset|connection reset|stalled|(status|http|code):? (408|504|524)\b",
    ),
    (FailureClass::RateLimited, r"too many requests|rate[ _-]?limit|throttl|(^|status:? |http |code:? )429\b"),
    (
        FailureClass::Unavailable,
        r"econnrefused|connection refused|enotfound|unavailable|bad gateway|(^|status:? |http |code:? )50[23]\b",
    ),
    (FailureClass::Rejected, r"unauthori[sz]ed|forbidden|unprocessable|(^|status:? |http |code:? )[34]\d\d\b"),
];

/// Classifies a failure in the user's app.
pub fn classify(error: Option<&str>, reply_status: Option<u16>) -> FailureClass {
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
        RegexSet::new(SIGNS.iter().map(|(_, pattern)| format!("(?i-u){pattern}"))).expect("the patterns are valid")
    });
    let status = reply_status.map(|status| format!(" status {status}"));
    let text = format!("{}{}", error.unwrap_or_default(), status.unwrap_or_default());
    PATTERNS.matches(&text).iter().next().map_or(FailureClass::AppError, |index| SIGNS[index].0)
}
