#![no_main]

use libfuzzer_sys::fuzz_target;
use shortlist_fuzz::{check_error, check_rows};
use shortlist_readers::libsvm::Reader;
use shortlist_readers::{MAX_FEATURES, MAX_LABELS};

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    for label_count in [None, Some(5)] {
        let mut reader = Reader::new(label_count);
        match reader.feed(&text).and_then(|()| reader.finish()) {
            Err(error) => check_error(&error),
            Ok(file) => {
                let (features, labels) = (file.feature_numbering.count, file.label_numbering.count);
                assert!(features <= MAX_FEATURES && labels <= MAX_LABELS);
                assert_eq!(file.features.rows(), file.labels.rows());
                check_rows(&file.features, features);
                // The mark of a row with unknown labels is in column 0, even if there is none.
                check_rows(&file.labels, labels.max(1));
            }
        }
    }
});
