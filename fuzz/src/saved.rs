//! What the targets for saved models and saved ledgers share.

use shortlist_core::input::Row;
use shortlist_core::{Error, Learner};

/// With its checksum mended, a change reaches the code behind the envelope.
pub fn with_checksum(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    if let Some((body, checksum)) = bytes.split_last_chunk_mut() {
        *checksum = crc32fast::hash(body).to_le_bytes();
    }
    bytes
}

/// A refusal blames the file, in one short line.
pub fn check_refusal(error: &Error) {
    let Error::File(message) = error else { panic!("the file is not blamed: {error:?}") };
    assert!(message.len() < 1500 && !message.contains(char::is_control), "{message:?}");
}

/// A row that any rule takes. `None` for a wide learner, which a short file may describe, and whose
/// first update allocates a great deal.
pub fn small_row(learner: &Learner) -> Option<Row> {
    let width = learner.features().width() as u32;
    let entries = (0..width.min(4)).map(|column| (column, 0.4 - 0.25 * f64::from(column)));
    (width <= 64 || learner.is_diagonal()).then(|| Row::sparse(entries))
}
