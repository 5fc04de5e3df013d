//! Timelines, held clicks and id lists.

use proptest::collection::vec;
use proptest::prelude::*;

use crate::base::Id;
use crate::ledger::held::Held;
use crate::ledger::id_list::Interner;
use crate::ledger::timeline::{Entry, Snapshot, Timeline};
use crate::tests::support::{config, randoms};

/// A time, an arrival, a key and a value.
type Item = (f64, u64, usize, u64);

fn item(entry: &Entry<usize, u64>) -> Item {
    (entry.place.time, entry.place.arrival, entry.key, entry.value)
}

fn assert_holds(snapshot: &Snapshot<usize, u64>, items: &[Item]) {
    assert_eq!(snapshot.iter().map(item).collect::<Vec<_>>(), items);
    assert_eq!(snapshot.last().map(item).as_ref(), items.last());
}

fn ids() -> impl Strategy<Value = Id> {
    prop_oneof![
        (-3..20i64).prop_map(Id::Int),
        (-2..2i64).prop_map(|step| Id::Int((1 << 31) + step)),
        any::<i64>().prop_map(Id::Int),
        (0..20u8).prop_map(|number| Id::Str(number.to_string().into())),
    ]
}

proptest! {
    #![proptest_config(config(128))]

    #[test]
    fn a_timeline_is_a_sorted_list_and_its_snapshots_never_change(
        steps in 1..300, keys in 1..100usize, mut random in randoms(),
    ) {
        let (mut timeline, mut list) = (Timeline::new(), Vec::<Item>::new());
        // The arrival of the entry that came last with each key.
        let (mut latest, mut snapshots) = (vec![None; keys], Vec::new());
        for step in 0..steps {
            let (key, time) = (random.below(keys), f64::from(step / 8) + random.below(9) as f64);
            let found = list.iter().position(|item| Some(item.1) == latest[key]);
            prop_assert_eq!(timeline.time(&key), found.map(|at| list[at].0));
            let mut remove = |at: Option<usize>| at.map(|at| list.remove(at));
            match random.below(10) {
                0 => prop_assert_eq!(timeline.remove(&key).as_ref().map(item), remove(found)),
                1 => {
                    let due = list.first().is_some_and(|item| item.0 < time - 8.0);
                    let popped = timeline.pop_if(|it| it < time - 8.0);
                    prop_assert_eq!(popped.as_ref().map(item), due.then(|| list.remove(0)));
                }
                2 => {
                    let arrival = random.below(1 + step as usize) as u64;
                    let at = list.iter().position(|item| item.1 < arrival);
                    let popped = timeline.pop_earlier(arrival);
                    prop_assert_eq!(popped.as_ref().map(item), at.map(|at| list.remove(at)));
                }
                3 => if let Some(at) = found {
                    timeline.get_mut(&key).unwrap().value += 1;
                    list[at].3 += 1;
                },
                4 => {
                    let (least, most) = (random.below(10), random.below(40));
                    let count = list.iter().filter(|item| item.0 < time - 5.0).count();
                    let oldest = list.iter().copied().take(count.max(least).min(most)).collect();
                    snapshots.push((timeline.oldest(least, most, |it| it < time - 5.0), oldest));
                    snapshots.push((timeline.snapshot(), list.clone()));
                }
                _ => {
                    latest[key] = Some(timeline.arrivals());
                    list.push((time, timeline.arrivals(), key, 0));
                    list.sort_by(|a, b| a.0.total_cmp(&b.0));
                    timeline.insert(time, key, 0);
                }
            }
            prop_assert_eq!(timeline.len(), list.len());
        }
        assert_holds(&timeline.snapshot(), &list);
        for (snapshot, items) in &snapshots {
            assert_holds(snapshot, items);
        }
    }

    #[test]
    fn held_clicks_leave_oldest_first_or_with_their_decision(
        steps in 1..300, mut random in randoms(),
    ) {
        let (mut held, mut list) = (Held::new(), Vec::<(f64, Id, Id)>::new());
        for step in 0..steps {
            let [id, label] = [3, 12].map(|count| Id::Int(random.below(count) as i64));
            let time = random.below(20) as f64 + f64::from(step) / 512.0;
            match random.below(12) {
                0 => {
                    let mut taken: Vec<_> = held.take(&id).map(|(time, label, _)| (time, label)).collect();
                    taken.sort_by(|a, b| a.0.total_cmp(&b.0));
                    let own = list.extract_if(.., |click| click.1 == id);
                    prop_assert_eq!(taken, own.map(|click| (click.0, click.2)).collect::<Vec<_>>());
                }
                1..5 => {
                    let due = list.first().is_some_and(|click| click.0 < time);
                    prop_assert_eq!(held.drop_if(|it| it < time), due);
                    list.drain(..usize::from(due));
                }
                _ => {
                    let new = !list.iter().any(|click| click.1 == id && click.2 == label);
                    prop_assert_eq!(held.insert(time, id.clone(), label.clone(), 1.0), new);
                    list.extend(new.then_some((time, id, label)));
                    list.sort_by(|a, b| a.0.total_cmp(&b.0));
                }
            }
            prop_assert_eq!(held.len(), list.len());
        }
    }

    #[test]
    fn an_id_list_gives_back_its_ids_whatever_came_after_it(
        filters in vec(vec(ids(), 0..12), 1..20), labels in 0..10usize,
    ) {
        let mut interner = Interner::default();
        let lists: Vec<_> = filters.iter().map(|ids| interner.list(ids, labels).unwrap()).collect();
        drop(interner);
        for (list, ids) in lists.iter().zip(&filters) {
            prop_assert_eq!(&list.iter().collect::<Vec<_>>(), ids);
        }
    }
}
