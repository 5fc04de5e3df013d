//! Saved learners: whole ones go on as they would have, and damaged ones are refused.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::support::{self, bytes, changes, config, kinds, load, mend_checksum, randoms, select};
use crate::Error;

proptest! {
    #![proptest_config(config(96))]

    #[test]
    fn a_loaded_learner_goes_on_like_the_saved_one(
        kind in kinds(0..30, 0..20), past in vec(changes(100), 0..6),
        future in vec(changes(100), 0..4), mut random in randoms(),
    ) {
        let mut saved = kind.after(&past);
        let mut loaded = kind.reloaded(&saved);
        for change in future {
            change.apply(&mut saved);
            change.apply(&mut loaded);
        }
        let (row, request) = (random.row(&saved), support::request(&saved, &mut random));
        prop_assert_eq!(select(&loaded, &row, &request), select(&saved, &row, &request));
        prop_assert!(bytes(&loaded) == bytes(&saved));
    }

    #[test]
    fn a_file_that_is_changed_cut_or_extended_is_refused(
        kind in kinds(0..10, 0..8), past in vec(changes(10), 0..4), at: Index, bit in 0..8u8,
    ) {
        let whole = bytes(&kind.after(&past));
        let (at, mut changed) = (at.index(whole.len()), whole.clone());
        changed[at] ^= 1u8 << bit;
        let (mut cut, mut extended) = (whole[..at.max(4)].to_vec(), [&whole[..], &[0]].concat());
        mend_checksum(&mut cut);
        mend_checksum(&mut extended);
        for damaged in [&changed, &whole[..at], &cut, &extended] {
            prop_assert!(matches!(load(damaged), Err(Error::File(_))));
        }
    }

    #[test]
    fn damage_behind_a_good_checksum_is_refused_or_gives_a_learner_that_can_be_saved(
        kind in kinds(0..6, 0..5), past in vec(changes(5), 0..4),
        damage in vec(any::<(Index, u8)>(), 100),
    ) {
        let whole = bytes(&kind.after(&past));
        for (at, byte) in damage {
            let mut damaged = whole.clone();
            damaged[at.index(whole.len())] = byte;
            mend_checksum(&mut damaged);
            match load(&damaged).map(|learner| bytes(&learner)) {
                Ok(saved) => prop_assert!(bytes(&load(&saved).unwrap()) == saved),
                Err(error) => prop_assert!(matches!(error, Error::File(_)), "{error:?}"),
            }
        }
    }
}
