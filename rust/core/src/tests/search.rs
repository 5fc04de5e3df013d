//! The pruned search against scoring every label.

use std::collections::HashMap;

use proptest::collection::vec;
use proptest::prelude::*;

use super::support::{self, changes, config, kinds, randoms, select, select_many, values};
use crate::input::Row;
use crate::learner::Quantity;
use crate::policy::{Explore, Request};
use crate::slate::Pick;
use crate::{Id, Learner};

/// The score of each label that the request allows.
fn scores(learner: &Learner, row: &Row, request: &Request) -> HashMap<Id, f64> {
    let [margins, widths] = [Quantity::Margin, Quantity::Width].map(|it| values(learner, row, it));
    let lists = |filter: &Option<Vec<Id>>, id| filter.as_ref().map(|ids| ids.contains(id));
    let allowed = |id| {
        lists(&request.eligible, id) != Some(false) && lists(&request.exclude, id) != Some(true)
    };
    let score = |i: usize, id: &Id| match request.explore {
        Explore::None => margins[i],
        Explore::Optimistic => margins[i] + widths[i],
        // A label's draw is the same when it has no rival.
        Explore::Sample => {
            let eligible = Some(vec![id.clone()]);
            select(learner, row, &Request { size: Some(1), eligible, ..request.clone() })[0].score
        }
    };
    let labels = learner.labels().enumerate().filter(|(_, id)| allowed(id));
    labels.map(|(i, id)| (id.clone(), score(i, id))).collect()
}

fn assert_is_best(slate: &[Pick], learner: &Learner, row: &Row, request: &Request) {
    let mut scores = scores(learner, row, request);
    let mut best: Vec<f64> = scores.values().copied().collect();
    best.sort_by(|a, b| b.total_cmp(a));
    best.truncate(request.size.unwrap());
    assert_eq!(slate.iter().map(|pick| pick.score).collect::<Vec<_>>(), best);
    for pick in slate {
        assert_eq!(scores.remove(&pick.id), Some(pick.score));
    }
}

proptest! {
    #![proptest_config(config(64))]

    /// Narrow rows let ceilings fall and few labels get boosts. Wide rows bring sketches.
    #[test]
    fn a_slate_holds_the_best_of_all_allowed_labels(
        kind in prop_oneof![kinds(1..12, 0..6), kinds(12..300, 0..9), kinds(12..150, 29..40)],
        changes in vec(changes(500), 1..6), mut random in randoms(),
    ) {
        let mut learner = kind.learner();
        for change in changes {
            change.apply(&mut learner);
            for _ in 0..25 {
                let (row, request) = (random.row(&learner), support::request(&learner, &mut random));
                assert_is_best(&select(&learner, &row, &request), &learner, &row, &request);
            }
        }
    }

    #[test]
    fn each_slate_of_a_batch_holds_the_best_labels_for_its_row(
        kind in kinds(1..200, 0..40), changes in vec(changes(200), 1..5),
        count in 1..40usize, mut random in randoms(),
    ) {
        let learner = kind.after(&changes);
        let rows: Vec<Row> = (0..count).map(|_| random.row(&learner)).collect();
        let request = support::request(&learner, &mut random);
        let slates = select_many(&learner, &rows, &request);
        // Only the first row of a sample has the draws of a single request.
        let checked = if request.explore == Explore::Sample { 1 } else { count };
        for i in 0..checked {
            assert_is_best(&slates[i], &learner, &rows[i], &request);
            prop_assert_eq!(&slates[i], &select(&learner, &rows[i], &request));
        }
    }
}
