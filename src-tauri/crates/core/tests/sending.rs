use std::collections::{HashMap, HashSet};

use hookproof_core::{
    attempt::Answer,
    cause::Cause,
    failure::FailureClass,
    schedule::{Pace, Schedule, Sequel, Ticket},
    time::SECOND,
};
use proptest::prelude::*;

#[test]
fn errors_that_differ_only_in_particulars_have_one_cause() {
    let cases = [
        ("Order #1042 not found", "Order #* not found"),
        ("no row for gid://shopify/Order/820982911946154508.", "no row for gid://shopify/Order/*."),
        ("job 3f2b8c1e-7ed3-458f-84ba-a8af8150ff59 stalled\n  at x.js:1", "job * stalled"),
        ("connect ECONNREFUSED 10.0.0.12:5432", "connect ECONNREFUSED *"),
        ("no session for north.myshopify.com (a@b.test)", "no session for * (*)"),
        ("variants 1, 22, 333 are gone at 2026-11-30T12:00:01.5Z", "variants * are gone at *"),
        ("Request failed with status code 503", "Request failed with status code 503"),
        ("Order A1234 not found", "Order * not found"),
        ("Order 503 is locked", "Order * is locked"),
        ("P2002: invalid utf8 in S3, SQLSTATE 40P01", "P2002: invalid utf8 in S3, SQLSTATE 40P01"),
        ("注文 12 が見つかりません", "注文 * が見つかりません"),
    ];
    for (error, pattern) in cases {
        assert_eq!(Cause::of(FailureClass::AppError, Some(error), None).pattern, pattern);
    }
}

proptest! {
    /// Each delivery is a shop, an object, and the statuses that its attempts get before a 200.
    #[test]
    fn a_schedule_keeps_its_limits_and_ends_every_delivery(
        deliveries in prop::collection::vec((0..3u8, 0..4u8, prop::collection::vec(prop::sample::select(vec![400, 429, 500]), 0..4)), 1..40),
        per_shop in 1..4u32,
        picks in prop::collection::vec(any::<usize>(), 200),
    ) {
        let mut schedule = Schedule::open_ended(Pace { rate: Some(2.0), per_shop, tries: 3, timeout: 1.0 });
        for (id, (shop, object, _)) in (0..).zip(&deliveries) {
            schedule.add(Ticket { id, shop: shop.to_string(), subject: object.to_string(), tries: 0 });
        }
        let (mut now, mut open, mut ended) = (0, Vec::<usize>::new(), HashSet::new());
        let (mut tries, mut last_start) = (HashMap::<usize, usize>::new(), -SECOND);
        for pick in picks.iter().cycle() {
            if let Some(at) = schedule.wakes_at().filter(|_| open.is_empty() || pick % 2 == 0) {
                now = at.max(now);
                let id = schedule.start(now).expect("it starts when it said it would") as usize;
                let (shop, object, _) = deliveries[id];
                prop_assert!(now - last_start >= SECOND * 48 / 100);
                prop_assert!(open.iter().filter(|other| deliveries[**other].0 == shop).count() < per_shop as usize);
                prop_assert!((0..id).all(|earlier| (deliveries[earlier].0, deliveries[earlier].1) != (shop, object) || ended.contains(&earlier)));
                prop_assert!(!ended.contains(&id) && !open.contains(&id));
                last_start = now;
                open.push(id);
            } else if open.is_empty() {
                break;
            } else {
                let id = open.swap_remove(pick / 2 % open.len());
                let tried = tries.entry(id).or_default();
                let status = deliveries[id].2.get(*tried).copied().unwrap_or(200);
                *tried += 1;
                let expected = match status {
                    200 => Sequel::Done,
                    429 | 500 if *tried < 3 => Sequel::Again,
                    _ => Sequel::GaveUp,
                };
                prop_assert_eq!(schedule.settle(id as i64, &Answer::of_status(status, ""), now, 0.5), expected);
                ended.extend((expected != Sequel::Again).then_some(id));
            }
        }
        prop_assert_eq!(ended.len(), deliveries.len());
    }
}
