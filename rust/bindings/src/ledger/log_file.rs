//! A log on disk. It is written here, with no Python in between, so that no signal handler or other
//! thread can come between a line and the learning that it records.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use shortlist_core::Result;
use shortlist_core::ledger::Log;

use crate::errors::external;

pub struct LogFile {
    file: File,
    path: PathBuf,
    /// Keeps other processes from the file for as long as it lives.
    _claim: Py<PyAny>,
    /// Bytes at the end that are to be taken back, and could not be yet.
    excess: u64,
}

fn os_error(error: &io::Error, path: PathBuf) -> PyErr {
    let text = error.to_string();
    let reason = text.split(" (os error").next().unwrap_or_default().to_owned();
    PyOSError::new_err((error.raw_os_error(), reason, path.into_os_string()))
}

impl LogFile {
    pub fn open(path: PathBuf, claim: Py<PyAny>) -> PyResult<Self> {
        match File::options().append(true).open(&path) {
            Ok(file) => Ok(Self { file, path, _claim: claim, excess: 0 }),
            Err(error) => Err(os_error(&error, path)),
        }
    }

    /// A way to put the lines so far on the disk, which needs no lock.
    pub fn syncer(&self) -> impl FnOnce() -> PyResult<()> + Send + use<> {
        let (file, path) = (self.file.try_clone(), self.path.clone());
        move || file.and_then(|file| file.sync_data()).map_err(|error| os_error(&error, path))
    }

    fn trim(&mut self) -> io::Result<()> {
        if self.excess > 0 {
            let length = self.file.metadata()?.len().saturating_sub(self.excess);
            if cfg!(windows) {
                // There, a file that is open for appending cannot be cut.
                File::options().write(true).open(&self.path)?.set_len(length)?;
            } else {
                self.file.set_len(length)?;
            }
            self.excess = 0;
        }
        Ok(())
    }

    fn write(&mut self, mut lines: &[u8]) -> io::Result<()> {
        self.trim()?;
        while !lines.is_empty() {
            match self.file.write(lines) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => (lines, self.excess) = (&lines[count..], self.excess + count as u64),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        self.excess = 0;
        Ok(())
    }
}

impl Log for LogFile {
    fn append(&mut self, lines: &[u8]) -> Result<()> {
        self.write(lines).map_err(|error| {
            self.take_back(0);
            external(os_error(&error, self.path.clone()))
        })
    }

    fn take_back(&mut self, length: usize) {
        self.excess += length as u64;
        // If this fails, the next line tries again, and reports it.
        let _ = self.trim();
    }
}
