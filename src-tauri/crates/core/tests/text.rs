//! JSON, diffs, queries, times and URLs.

use chrono::{DateTime, FixedOffset};
use hookproof_core::{
    diff::{self, Row},
    failure::{FailureClass, classify},
    json::{Fields, Json},
    query::{Query, Term, Test},
    scrub,
    signature::{Signer, Verdict},
    state::State,
    time::Timestamp,
};
use proptest::prelude::*;

fn changes(before: &str, after: &str) -> Vec<String> {
    let diff = diff::by_field(Fields::parse(before).unwrap(), Fields::parse(after).unwrap());
    let side = |text: &Option<String>| text.clone().unwrap_or("-".into());
    diff.changes
        .iter()
        .map(|change| format!("{} {} {}", change.path, side(&change.before), side(&change.after)))
        .collect()
}

fn now() -> DateTime<FixedOffset> {
    DateTime::parse_from_rfc3339("2026-11-30T12:00:00+02:00").unwrap()
}

fn time(text: &str) -> Timestamp {
    Timestamp::parse(text).unwrap()
}

#[test]
fn signing_matches_rfc_4231() {
    let signer = Signer::new("Jefe".into());
    let (body, signature) = (b"what do ya want for nothing?", "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM=");
    assert_eq!(signer.sign(body), signature);
    assert!(signer.signed(body, signature));
    for damaged in [signature.trim_end_matches('='), &signature.replace("EM=", "EN="), &signature[..24], ""] {
        assert!(!signer.signed(body, damaged), "{damaged}");
    }
    assert!(!format!("{signer:?}").contains("Jefe"));
}

#[test]
fn pretty_printing_keeps_digits_order_and_repeats() {
    let pretty = Json::parse(r#"{"b":9007199254740993,"a":[1.0,1E400],"b":"\u003c\/"}"#).unwrap().pretty();
    assert_eq!(pretty, "{\n  \"b\": 9007199254740993,\n  \"a\": [\n    1.0,\n    1E400\n  ],\n  \"b\": \"</\"\n}");
}

#[test]
fn deep_nesting_is_printed_and_compared_without_recursing_into_it() {
    let nested = |leaf| format!(r#"{{"a":{}{leaf}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert!(Json::parse(&nested(1)).unwrap().pretty().len() < 210_000);
    assert_eq!(changes(&nested(1), &nested(2)).len(), 1);
}

#[test]
fn array_items_are_matched_by_id_or_else_by_place() {
    let before = r#"{"items":[{"id":1,"n":1},{"id":2,"n":1}],"tags":["a"],"gone":null,"same":"\/"}"#;
    let after = r#"{"items":[{"id":3,"n":1},{"id":1,"n":2}],"tags":["a","b"],"same":"/","a.b":9007199254740993}"#;
    let wanted = [
        r#"items[id=3] - {"id":3,"n":1}"#,
        "items[id=1].n 1 2",
        r#"items[id=2] {"id":2,"n":1} -"#,
        r#"tags[1] - "b""#,
        r#"["a.b"] - 9007199254740993"#,
        "gone null -",
    ];
    assert_eq!(changes(before, after), wanted);
}

#[test]
fn a_query_has_fields_alternatives_negation_and_quotes() {
    let query =
        Query::parse(r##"state:dead_letter,isolated -sig:valid shop:North error:"a, b" "#1" #2 after:2h"##, &now());
    let wanted = [
        Term { negated: false, any_of: vec![Test::State(State::DeadLetter), Test::State(State::Isolated)] },
        Term { negated: true, any_of: vec![Test::Signature(Verdict::Valid)] },
        Term::of(Test::Shop("north.myshopify.com".into())),
        Term::of(Test::Error("a, b".into())),
        Term::of(Test::Text("#1".into())),
        Term::of(Test::Order("#2".into())),
        Term::of(Test::After(time("2026-11-30T08:00:00Z"))),
    ];
    assert_eq!(query.unwrap().0, wanted);
}

#[test]
fn a_time_without_an_offset_is_local() {
    for (typed, meant) in [
        ("2026-11-01", "2026-10-31T22:00:00Z"),
        ("2026-11-01T14:30", "2026-11-01T12:30:00Z"),
        ("09:15", "2026-11-30T07:15:00Z"),
    ] {
        assert_eq!(Query::parse(&format!("before:{typed}"), &now()).unwrap().0, [Term::of(Test::Before(time(meant)))]);
    }
}

#[test]
fn a_bad_query_names_what_is_wrong() {
    for (query, said) in
        [("stat:x", "not a field"), ("state:dead", "dead_letter"), ("after:soon", "2h"), ("topic:", "needs a value")]
    {
        assert!(Query::parse(query, &now()).unwrap_err().to_string().contains(said), "{query}");
    }
}

#[test]
fn times_keep_nanoseconds_and_need_an_offset() {
    assert_eq!(time("2026-11-30T07:00:00.000000001-05:00").to_string(), "2026-11-30T12:00:00.000000001Z");
    assert_eq!(time("2026-11-30 12:00:00+00"), time("2026-11-30 12:00:00 UTC"));
    assert_eq!(Timestamp::parse("2026-11-30T12:00:00"), None);
}

#[test]
fn urls_lose_their_credentials() {
    let error =
        r"postgres://app:Zx9/Q#w@db/x, https:\/\/u:pw@h\/x?token=abc with shpat_0123456789 or Bearer abcdefgh.1";
    assert_eq!(scrub::text(error), "postgres://db/x, https://h/x?token=… with … or …");
    assert_eq!(scrub::url("https://app.example:8443/to/a@b"), "https://app.example:8443/to/a@b");
    let url = "https://me:pw@app.example/hooks/Zx81kQ0pLm3nB7vC9/orders?token=abc&shop=north.myshopify.com&bare#x";
    assert_eq!(scrub::url(url), "https://app.example/hooks/…/orders?token=…&shop=north.myshopify.com&…");
    assert_eq!(
        scrub::text("to redis://:pw@cache:6379 for gid://shopify/Order/1"),
        "to redis://cache:6379 for gid://shopify/Order/1"
    );
}

#[test]
fn errors_fall_into_classes() {
    use FailureClass::*;
    let errors = [
        ("connect ETIMEDOUT erp:443", Timeout),
        ("429 Too Many Requests", RateLimited),
        ("Lock wait timeout exceeded", Contention),
        ("connect ECONNREFUSED erp:443", Unavailable),
        ("Request failed with status code 422", Rejected),
        ("TypeError at handler.js:404", AppError),
    ];
    for (error, class) in errors {
        assert_eq!(classify(Some(error), None), class, "{error}");
    }
    assert_eq!([504, 401, 500].map(|status| classify(None, Some(status))), [Timeout, Rejected, AppError]);
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn side_by_side_accounts_for_every_line(before in "([a-c]\n){0,30}", after in "([a-c]\n){0,30}", context in proptest::option::of(0..3_usize)) {
        let (mut old, mut new) = (before.lines(), after.lines());
        let text = |line: diff::Line| line.pieces.into_iter().map(|piece| piece.text).collect::<String>();
        for row in diff::side_by_side(&before, &after, context) {
            let (left, right) = match row {
                Row::Same { before, after } => (Some(before), Some(after)),
                Row::Differs { before, after } => (before, after),
                Row::Fold { lines } => {
                    prop_assert!(old.by_ref().take(lines).eq(new.by_ref().take(lines)));
                    (None, None)
                }
            };
            prop_assert!(left.is_none_or(|line| Some(&*text(line)) == old.next()));
            prop_assert!(right.is_none_or(|line| Some(&*text(line)) == new.next()));
        }
        prop_assert_eq!((old.next(), new.next()), (None, None));
    }

    #[test]
    fn any_text_is_a_query_or_an_error_and_its_words_spell_it(text in r#"[-a-z:,"“\\ #é0-9]{0,24}"#) {
        _ = Query::parse(&text, &now());
        let spelled: String = hookproof_core::query::spans(&text).into_iter().map(|word| word.gap + &word.text).collect();
        prop_assert_eq!(spelled.trim_end(), text.trim_end());
    }
}
