#![no_main]

use libfuzzer_sys::fuzz_target;
use shortlist_core::input::{Matrix, Row};
use shortlist_core::learner::{Among, Labels, Outcome, Quantity, Shown};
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
    let pairs = |count| learner.inputs().pair.as_ref().map(|_| vec![Row::default(); count]);
    let pairs = pairs(learner.labels().len());
    let among = Among { eligible: None, pairs: pairs.as_deref() };
    learner.values_for_row(&row, among, Quantity::Width, watch).unwrap();
    let request = Request { pairs: pairs.clone(), ..Request::default() };
    for explore in [Explore::Optimistic, Explore::Sample, Explore::None] {
        let slate = learner.select(&row, &Request { explore, ..request.clone() }).unwrap();
        let ids: Vec<Id> = slate.into_iter().map(|pick| pick.id).collect();
        let shown = Shown { ids: &ids, pairs: pairs.as_ref().map(|pairs| &pairs[..ids.len()]) };
        learner.update(&row, shown, Outcome::Clicked(&ids[..ids.len() / 2]), watch).unwrap();
    }
    // The paper's rule refuses both of these, and a frozen learner the second.
    let decayed = learner.decay(0.5, true, watch);
    let calibrated = learner.calibrate(&Matrix::Rows(std::slice::from_ref(&row)), None, watch);
    for result in [decayed, calibrated] {
        assert!(matches!(result, Ok(()) | Err(Error::Value(_))), "{result:?}");
    }
    let first: Vec<Id> = learner.labels().take(1).cloned().collect();
    learner.remove_labels(&first).unwrap();
    let rows = learner.inputs().label.as_ref().map(|_| vec![Row::default(); first.len()]);
    learner.add_labels(Labels { ids: first, rows }).unwrap();
    learner.select(&row, &request).unwrap();
}
