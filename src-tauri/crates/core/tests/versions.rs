//! The ledger's ordering rules, and that no order of arrival changes what it holds.

use hookproof_core::{
    digest::Digest,
    rules::Kind::{self, *},
    time::Timestamp,
    version::{Candidate, ObjectState, VersionDecision, VersionDecision::*},
};
use proptest::prelude::*;

fn candidate(kind: Kind, version: Option<i64>, triggered: Option<i64>, body: u8) -> Candidate {
    let digest = Digest::of(format!("{kind} {version:?} {body}").as_bytes());
    Candidate { delivery: 0, digest, kind, version: version.map(Timestamp), triggered_at: triggered.map(Timestamp) }
}

/// One that a person confirmed from Shopify.
fn fact(version: i64, as_of: i64) -> Candidate {
    Candidate { delivery: -1, ..snapshot(version, as_of, 99) }
}

#[test]
fn a_confirmed_fact_wins_until_a_delivery_is_news_to_it() {
    let unordered = [candidate(Kind::Snapshot, Some(5), None, 1), candidate(Kind::Snapshot, Some(5), None, 2)];
    let mut state = ObjectState::of(unordered.into_iter().chain([fact(5, 50)]));
    assert_eq!(state.winners(), [fact(5, 50)]);
    assert_eq!(state.admit(snapshot(4, 60, 3)), VersionDecision::Stale);
    assert_eq!(state.admit(snapshot(5, 40, 4)), VersionDecision::Stale);
    assert_eq!(state.admit(snapshot(5, 51, 5)), VersionDecision::Applied);
    assert_eq!(ObjectState::of([snapshot(5, 51, 5), fact(5, 50)].into_iter().chain(unordered)), state);
}

fn snapshot(version: i64, triggered: i64, body: u8) -> Candidate {
    candidate(Snapshot, Some(version), Some(triggered), body)
}

fn decisions(candidates: &[Candidate]) -> Vec<VersionDecision> {
    let mut state = ObjectState::default();
    candidates.iter().map(|candidate| state.admit(*candidate)).collect()
}

#[test]
fn the_version_decides_before_the_trigger_time() {
    assert_eq!(decisions(&[snapshot(5, 1, 0), snapshot(4, 9, 0), snapshot(6, 0, 0)]), [Applied, Stale, Applied]);
}

#[test]
fn a_tie_goes_to_the_trigger_time_and_equal_bytes_keep_the_later_one() {
    assert_eq!(decisions(&[snapshot(5, 1, 0), snapshot(5, 2, 1)]), [Applied, Applied]);
    assert_eq!(decisions(&[snapshot(5, 1, 0), snapshot(5, 3, 0), snapshot(5, 2, 1)]), [Applied, Unchanged, Stale]);
    assert_eq!(decisions(&[snapshot(5, 3, 0), snapshot(5, 1, 0)]), [Applied, Unchanged]);
}

#[test]
fn what_cannot_be_ordered_is_kept_until_something_newer_comes() {
    let tied = [snapshot(5, 1, 0), candidate(Snapshot, Some(5), None, 1)];
    assert_eq!(ObjectState::of(tied).winners().len(), 2);
    assert_eq!(decisions(&[tied[0], tied[1], snapshot(6, 2, 0)]), [Applied, Reconcile, Applied]);
}

#[test]
fn a_payload_stripped_of_its_version_never_wins_over_one_that_has_it() {
    let stripped = candidate(Snapshot, None, Some(7), 0);
    assert_eq!(decisions(&[snapshot(5, 5, 0), stripped, snapshot(8, 8, 0)]), [Applied, Reconcile, Applied]);
    assert_eq!(decisions(&[snapshot(9, 9, 0), stripped]), [Applied, Stale]);
}

#[test]
fn a_delete_is_final_and_a_disconnect_is_not() {
    let (delete, disconnect) = (candidate(Delete, None, Some(2), 0), candidate(Disconnect, None, Some(2), 0));
    assert_eq!(decisions(&[snapshot(9, 9, 0), delete, snapshot(10, 10, 0), delete]), [Applied, Applied, Stale, Stale]);
    assert_eq!(decisions(&[snapshot(1, 1, 0), disconnect, snapshot(3, 3, 0)]), [Applied, Applied, Applied]);
    assert_eq!(decisions(&[snapshot(3, 3, 0), disconnect]), [Applied, Stale]);
}

fn any_candidate() -> impl Strategy<Value = Candidate> {
    let kind = prop_oneof![12 => Just(Snapshot), 4 => Just(Disconnect), 1 => Just(Delete)];
    let time = || proptest::option::weighted(0.8, 0..4_i64);
    (kind, time(), time(), 0..2_u8).prop_map(|(kind, version, triggered, body)| {
        candidate(kind, version.filter(|_| kind == Snapshot), triggered, body)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_order_and_any_repeats_give_one_state(
        (sent, arrived) in prop::collection::vec((any_candidate(), 1..3_usize), 1..9).prop_flat_map(|sent| {
            let repeated: Vec<_> = sent.iter().flat_map(|(candidate, copies)| vec![*candidate; *copies]).collect();
            (Just(sent), Just(repeated).prop_shuffle())
        })
    ) {
        let state = ObjectState::of(arrived);
        prop_assert_eq!(&state, &ObjectState::of(sent.into_iter().map(|(candidate, _)| candidate)));
        prop_assert!(state.current().is_some());
    }

    #[test]
    fn only_an_applied_or_disputed_candidate_changes_what_is_current(
        earlier in prop::collection::vec(any_candidate(), 1..6), new in any_candidate()
    ) {
        let mut state = ObjectState::of(earlier);
        let before = state.stamp();
        match state.admit(new) {
            Unchanged => prop_assert_eq!(state.stamp(), before),
            Applied => prop_assert_eq!(state.winners().iter().map(|one| one.digest).collect::<Vec<_>>(), [new.digest]),
            Reconcile => prop_assert!(state.winners().len() > 1),
            Stale => prop_assert!(state.winners().iter().all(|one| one.digest != new.digest || one.kind == Delete)),
        }
    }
}
