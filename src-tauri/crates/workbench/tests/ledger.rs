//! Through the whole pipeline and SQLite: cards depend on the order of arrival, and the ledger does not.

use hookproof_core::{signature::Signer, time::Timestamp};
use hookproof_workbench::{Job, LedgerObject, Source, Workbench, keys::Secret};
use proptest::prelude::*;
use serde_json::{Value, json};

const SECRET: &str = "a secret";
const TOPICS: &[&str] = &[
    "orders/updated",
    "orders/updated",
    "orders/paid",
    "orders/delete",
    "refunds/create",
    "inventory_levels/update",
    "inventory_levels/update",
    "inventory_levels/disconnect",
    "app/scopes_update",
];

fn second(second: i64) -> Timestamp {
    Timestamp((1_796_000_000 + second) * 1_000_000_000)
}

prop_compose! {
    /// Few ids and few instants, so that deliveries collide in every way. Its webhook id is added later.
    fn event()(
        topic in prop::sample::select(TOPICS),
        shop in prop::sample::select(&["a.myshopify.com", "b.myshopify.com"][..]),
        id in prop::sample::select(&["9007199254740992", "9007199254740993", "\"9007199254740993\""][..]),
        version in proptest::option::weighted(0.85, 0..3_i64),
        triggered in proptest::option::weighted(0.85, 0..3_i64),
        note in 0..2,
        fails in proptest::bool::weighted(0.15),
    ) -> Value {
        let version = json!(version.map(second));
        let body = format!(
            r#"{{"id":{id},"order_id":{id},"inventory_item_id":{id},"location_id":1,"updated_at":{version},"created_at":{version},"note":{note}}}"#
        );
        let signature = Signer::new(SECRET.into()).sign(body.as_bytes());
        let headers = json!({
            "X-Shopify-Topic": topic,
            "X-Shopify-Shop-Domain": shop,
            "X-Shopify-Triggered-At": triggered.map(second),
            "X-Shopify-Hmac-Sha256": signature,
        });
        json!({ "headers": headers, "body": body, "error": fails.then_some("failed") })
    }
}

/// An event, and further copies: a repeat, one that failed, a forgery under its id, and one that lost a header.
fn with_copies(event: &Value, extras: &[u8]) -> Vec<Value> {
    let copy = |extra: &u8| {
        let mut copy = event.clone();
        match extra {
            0 => {}
            3 => copy["headers"]["X-Shopify-Triggered-At"] = Value::Null,
            1 => copy["error"] = json!("failed again"),
            _ => copy["body"] = json!(r#"{"id":9007199254740993,"updated_at":"2100-01-01T00:00:00Z"}"#),
        }
        copy
    };
    extras.iter().map(copy).chain([event.clone()]).collect()
}

/// The ledger after importing `records` in this order, `at_once` at a time.
fn ledger(records: &[Value], at_once: usize) -> Vec<LedgerObject> {
    let (folder, job) = (tempfile::tempdir().unwrap(), &Job::default());
    let bench = Workbench::open(folder.path()).unwrap();
    bench.add_key("key", Secret::Memory(SECRET.into()), &[], job).unwrap();
    for part in records.chunks(at_once) {
        let bytes = part.iter().flat_map(|record| format!("{record}\n").into_bytes()).collect();
        assert!(
            bench
                .import(vec![Source::Bytes { name: "part".into(), bytes }], &Default::default(), job)
                .unwrap()
                .is_complete()
        );
    }
    assert_eq!(bench.check(job).unwrap().fault_count, 0);
    let mut objects = Vec::new();
    bench
        .each_object(|object| {
            objects.push(object);
            Ok(())
        })
        .unwrap();
    objects
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_arrival_order_and_any_duplication_give_the_same_ledger(
        (sent, arrived) in prop::collection::vec((event(), prop::collection::vec(0..4_u8, 0..3)), 10..50).prop_flat_map(|mut sent| {
            for (number, (event, _)) in sent.iter_mut().enumerate() {
                event["headers"]["X-Shopify-Webhook-Id"] = json!(format!("webhook {number}"));
            }
            let arrived: Vec<_> = sent.iter().flat_map(|(event, extras)| with_copies(event, extras)).collect();
            // Only the copy that lost a header says anything new, so the others are left out of the reference.
            let distinct = sent.iter().flat_map(|(event, extras)| with_copies(event, &[3][..extras.contains(&3).into()]));
            (Just(distinct.collect::<Vec<_>>()), Just(arrived).prop_shuffle())
        }),
        at_once in 8..100_usize,
    ) {
        let expected = ledger(&sent, usize::MAX);
        prop_assert!(!expected.is_empty());
        prop_assert_eq!(ledger(&arrived, at_once), expected);
    }
}
