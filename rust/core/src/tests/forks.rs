//! The two ways of undoing a write: a fork that is dropped, and a batch that is checked first.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::support::{self, Change, Round, bytes, changes, config, kinds, randoms, select};
use crate::input::Row;

#[derive(Debug, Clone)]
enum Action {
    Change(Change),
    Fork,
    Drop,
    Tidy,
}

fn actions() -> impl Strategy<Value = Action> {
    prop_oneof![
        6 => changes(12).prop_map(Action::Change),
        2 => Just(Action::Fork),
        2 => Just(Action::Drop),
        2 => Just(Action::Tidy),
    ]
}

proptest! {
    #![proptest_config(config(96))]

    /// Beside each learner goes a twin that was loaded from bytes, and so shares nothing.
    #[test]
    fn forks_and_their_parents_never_affect_each_other(
        kind in kinds(1..40, 0..10), actions in vec((any::<Index>(), actions()), 1..40),
        mut random in randoms(),
    ) {
        let mut pairs = vec![(kind.learner(), kind.learner())];
        for (which, action) in actions {
            let (at, count) = (which.index(pairs.len()), pairs.len());
            let (learner, twin) = &mut pairs[at];
            match action {
                Action::Change(change) => {
                    change.apply(learner);
                    change.apply(twin);
                }
                Action::Fork => {
                    let pair = (learner.fork().unwrap(), kind.reloaded(twin));
                    pairs.push(pair);
                }
                Action::Drop if count > 1 => drop(pairs.remove(at)),
                Action::Drop | Action::Tidy => {
                    learner.tidy();
                    prop_assert!(!learner.is_untidy());
                }
            }
            for (learner, twin) in &pairs {
                prop_assert!(bytes(learner) == bytes(twin));
                let (row, request) = (random.row(twin), support::request(twin, &mut random));
                prop_assert_eq!(select(learner, &row, &request), select(twin, &row, &request));
            }
        }
    }

    #[test]
    fn a_batch_equals_a_loop_and_leaves_the_parent_alone(
        kind in kinds(1..40, 0..20), changes in vec(changes(30), 0..4),
        count in 0..40usize, forked: bool, mut random in randoms(),
    ) {
        let (mut batched, mut looped) = (kind.after(&changes), kind.after(&changes));
        let (before, parent) = (bytes(&batched), forked.then(|| batched.fork().unwrap()));
        let rounds: Vec<Round> = (0..count).map(|_| random.round(&looped)).collect();
        support::update_many(&mut batched, &rounds).unwrap();
        for round in &rounds {
            support::update(&mut looped, round);
        }
        prop_assert!(bytes(&batched) == bytes(&looped));
        prop_assert!(parent.is_none_or(|parent| bytes(&parent) == before));
    }

    #[test]
    fn a_brief_batch_with_one_bad_row_changes_nothing(
        kind in kinds(1..40, 1..20), changes in vec(changes(30), 0..4),
        count in 1..20usize, bad: Index, mut random in randoms(),
    ) {
        // A batch during the warm-up is never brief.
        let mut learner = support::Kind { warms_up: false, ..kind }.after(&changes);
        let mut rounds: Vec<Round> = (0..count).map(|_| random.round(&learner)).collect();
        rounds[bad.index(count)].row = Row::sparse([(0, f64::INFINITY)]);
        let before = bytes(&learner);
        prop_assert!(support::update_many(&mut learner, &rounds).is_err());
        prop_assert!(bytes(&learner) == before);
    }
}
