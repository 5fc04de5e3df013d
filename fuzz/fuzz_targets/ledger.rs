#![no_main]

use libfuzzer_sys::fuzz_target;
use shortlist_core::ledger::{Choice, Ledger, Log, NewDecision, Settler};
use shortlist_core::{Id, Learner, Result, Watch};
use shortlist_fuzz::saved::{check_refusal, small_row, with_checksum};

fuzz_target!(|bytes: &[u8]| {
    match Ledger::from_bytes(&with_checksum(bytes), &mut Watch::none()) {
        Ok((ledger, learner, _)) => exercise(ledger, learner),
        Err(error) => check_refusal(&error),
    }
});

/// Checks each line, and keeps none.
struct Lines;

impl Log for Lines {
    fn append(&mut self, lines: &[u8]) -> Result<()> {
        assert!(lines.iter().all(|byte| matches!(byte, b'\n' | b' '..=b'~')));
        Ok(())
    }

    fn take_back(&mut self, _length: usize) {}
}

/// A ledger's bytes must load, and give the same bytes again.
fn check_saving(ledger: &Ledger, learner: &Learner) {
    let bytes = |ledger: &Ledger, learner: &Learner| {
        let mut bytes = Vec::new();
        let mut sink = |piece: &[u8]| {
            bytes.extend(piece);
            Ok(())
        };
        ledger.saved().write(learner, "null", &mut sink).unwrap();
        bytes
    };
    let saved = bytes(ledger, learner);
    let (ledger, learner, _) = Ledger::from_bytes(&saved, &mut Watch::none()).unwrap();
    assert_eq!(bytes(&ledger, &learner), saved);
}

/// Whatever loads must save, take a click and a decision, and settle all that is pending.
fn exercise(mut ledger: Ledger, mut learner: Learner) {
    check_saving(&ledger, &learner);
    let Some(row) = small_row(&learner) else { return };
    let shown: Vec<Id> = learner.labels().take(2).cloned().collect();
    let id = Id::Int(1);
    ledger.click(id.clone(), shown.first().unwrap_or(&id).clone(), 1.0, 0.0).unwrap();
    if !ledger.is_repeat(&id, 0.0) {
        let labels = learner.labels().len();
        let new = NewDecision { row, shown, pairs: None, choice: Choice::default(), labels };
        ledger.add(id, 0.0, new, false).unwrap();
    }
    check_saving(&ledger, &learner);
    let due = ledger.close(Settler::Timer, f64::INFINITY, &learner);
    let mut learned = due.learn(&mut learner, &mut Lines, &mut Watch::none()).unwrap();
    assert_eq!(learned.stopped, None);
    while ledger.retire(&mut learned).is_some() {}
    assert!(ledger.stats().contains(&("pending", 0)));
}
