#![no_main]

use libfuzzer_sys::fuzz_target;
use shortlist_core::input::{Matrix, Row};
use shortlist_core::learner::{Outcome, Quantity, Request};
use shortlist_core::options::Explore;
use shortlist_core::{Error, Id, Learner, Watch};

fuzz_target!(|bytes: &[u8]| {
    // With its checksum mended, a change reaches the code behind the envelope.
    let mut bytes = bytes.to_vec();
    if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = crc32fast::hash(body).to_le_bytes();
    }
    match Learner::from_bytes(&bytes, &mut Watch::none()) {
        Ok(learner) => exercise(learner),
        Err(Error::File(message)) => {
            assert!(message.len() < 1500 && !message.contains(char::is_control), "{message:?}");
        }
        Err(error) => panic!("the file is not blamed: {error:?}"),
    }
});

/// Whatever loads must save, choose and learn.
fn exercise(mut learner: Learner) {
    let watch = &mut Watch::none();
    let saved = learner.to_bytes(watch).unwrap();
    assert_eq!(Learner::from_bytes(&saved, watch).unwrap().to_bytes(watch).unwrap(), saved);

    let width = learner.features().width() as u32;
    // A short file may describe a wide learner, whose first update allocates a great deal.
    if width > 64 && !learner.is_diagonal() {
        return;
    }
    let row = Row::sparse((0..width.min(4)).map(|column| (column, 0.4 - 0.25 * f64::from(column))));
    learner.evaluate_row(&row, Quantity::Width, watch).unwrap();
    for explore in [Explore::Optimistic, Explore::Sample, Explore::None] {
        let slate = learner.select(&row, &Request { explore, ..Request::default() }).unwrap();
        let shown: Vec<Id> = slate.into_iter().map(|pick| pick.id).collect();
        learner.update(&row, &shown, Outcome::Clicked(&shown[..shown.len() / 2]), watch).unwrap();
    }
    // The paper's rule refuses both of these, and a frozen learner the second.
    let decayed = learner.decay(0.5, watch);
    let calibrated = learner.calibrate(&Matrix::Rows(std::slice::from_ref(&row)), watch);
    for result in [decayed, calibrated] {
        assert!(matches!(result, Ok(()) | Err(Error::Value(_))), "{result:?}");
    }
    let first: Vec<Id> = learner.labels().take(1).cloned().collect();
    learner.remove_labels(&first).unwrap();
    learner.add_labels(first).unwrap();
    learner.select(&row, &Request::default()).unwrap();
}
