#![no_main]

use libfuzzer_sys::fuzz_target;
use shortlist_fuzz::{check_error, check_rows};
use shortlist_readers::arff::{Kind, Reader};

fuzz_target!(|bytes: &[u8]| {
    let mut reader = Reader::default();
    match reader.feed(&String::from_utf8_lossy(bytes)).and_then(|()| reader.finish()) {
        Err(error) => check_error(&error),
        Ok(file) => {
            check_rows(&file.rows, file.attributes.len() as u64);
            assert_eq!(file.lines.len(), file.rows.rows());
            for (&index, &value) in file.rows.indices.iter().zip(&file.rows.values) {
                let attribute = &file.attributes[index as usize];
                if attribute.kind != Kind::Numeric && !value.is_nan() {
                    assert!((value as usize) < attribute.values.len());
                }
            }
        }
    }
});
