#![no_main]

use libfuzzer_sys::fuzz_target;
use shortlist_core::input::Matrix;
use shortlist_core::learner::{Outcome, Quantity};
use shortlist_core::policy::{Explore, Request};
use shortlist_core::{Error, Id, Learner, Watch};
use shortlist_fuzz::saved::{check_refusal, small_row, with_checksum};

fuzz_target!(|bytes: &[u8]| {
    match Learner::from_bytes(&with_checksum(bytes), &mut Watch::none()) {
        Ok(learner) => exercise(learner),
        Err(error) => check_refusal(&error),
    }
});

/// Whatever loads must save, choose and learn.
fn exercise(mut learner: Learner) {
    let watch = &mut Watch::none();
    let saved = learner.to_bytes().unwrap();
    assert_eq!(Learner::from_bytes(&saved, watch).unwrap().to_bytes().unwrap(), saved);

    let Some(row) = small_row(&learner) else { return };
    learner.values_for_row(&row, Quantity::Width, watch).unwrap();
    for explore in [Explore::Optimistic, Explore::Sample, Explore::None] {
        let slate = learner.select(&row, &Request { explore, ..Request::default() }).unwrap();
        let shown: Vec<Id> = slate.into_iter().map(|pick| pick.id).collect();
        learner.update(&row, &shown, Outcome::Clicked(&shown[..shown.len() / 2]), watch).unwrap();
    }
    // The paper's rule refuses both of these, and a frozen learner the second.
    let decayed = learner.decay(0.5, true, watch);
    let calibrated = learner.calibrate(&Matrix::Rows(std::slice::from_ref(&row)), watch);
    for result in [decayed, calibrated] {
        assert!(matches!(result, Ok(()) | Err(Error::Value(_))), "{result:?}");
    }
    let first: Vec<Id> = learner.labels().take(1).cloned().collect();
    learner.remove_labels(&first).unwrap();
    learner.add_labels(first).unwrap();
    learner.select(&row, &Request::default()).unwrap();
}
