//! A readers-writer lock that works with the GIL, Ctrl-C and `fork`.
//!
//! The lock is only ever tried, never waited on, and only with the GIL held. A short call keeps
//! the GIL throughout, so no other thread can see it hold the lock. A long call signs in as a
//! holder before it lets the GIL go. So whoever finds the lock taken can tell by whom, and a fork,
//! which needs the GIL, never copies this bookkeeping half done.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, TryLockError, TryLockResult};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use shortlist_core::{Result, Watch};

use crate::errors::Outcome;

/// A call of more multiply-adds than this, a few tenths of a millisecond, lets the GIL go.
const LONG_WORK: usize = 1_500_000;
/// The work of a call that is long whatever the learner's size.
pub const LONG: usize = usize::MAX;
/// How often a long call or a wait looks for signals.
const HEED: Duration = Duration::from_millis(50);

struct Caller {
    process: u32,
    thread: Thread,
}

impl Caller {
    fn this() -> Self {
        Self { process: std::process::id(), thread: thread::current() }
    }

    fn is_this_thread(&self) -> bool {
        self.thread.id() == thread::current().id()
    }
}

#[derive(Default)]
struct Callers {
    holding: Vec<Caller>,
    waiting: VecDeque<Caller>,
}

pub struct Lock<T> {
    value: RwLock<T>,
    callers: Mutex<Callers>,
}

fn taken<G>(attempt: TryLockResult<G>) -> Option<G> {
    match attempt {
        Ok(guard) => Some(guard),
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        Err(TryLockError::WouldBlock) => None,
    }
}

impl<T: Send + Sync> Lock<T> {
    pub fn new(value: T) -> Self {
        Self { value: RwLock::new(value), callers: Mutex::default() }
    }

    /// Runs `call`, which takes about `work` multiply-adds, beside other readers.
    #[inline]
    pub fn read<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&T) -> usize,
        call: impl FnOnce(&T, &mut Watch) -> Result<R> + Send,
    ) -> Outcome<R> {
        let (guard, long) =
            self.acquire(py, || taken(self.value.try_read()), |guard| work(guard))?;
        if !long {
            return Ok(call(&guard, &mut Watch::none())?);
        }
        let (_holder, value) = (Holder::sign_in(self), &*guard);
        detached(py, |watch| call(value, watch))
    }

    /// Runs `call`, which takes about `work` multiply-adds, alone.
    #[inline]
    pub fn write<R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&T) -> usize,
        call: impl FnOnce(&mut T, &mut Watch) -> Result<R> + Send,
    ) -> Outcome<R> {
        let (mut guard, long) =
            self.acquire(py, || taken(self.value.try_write()), |guard| work(guard))?;
        if !long {
            return Ok(call(&mut guard, &mut Watch::none())?);
        }
        let (_holder, value) = (Holder::sign_in(self), &mut *guard);
        detached(py, |watch| call(value, watch))
    }

    /// A guard, and whether the call is long. A short call may pass those who wait, since it is
    /// over before any of them can run.
    #[inline]
    fn acquire<G>(
        &self,
        py: Python,
        attempt: impl Fn() -> Option<G>,
        work: impl FnOnce(&G) -> usize,
    ) -> PyResult<(G, bool)> {
        let Some(guard) = attempt() else {
            let guard = self.wait(py, &attempt)?;
            let long = work(&guard) > LONG_WORK;
            return Ok((guard, long));
        };
        if work(&guard) <= LONG_WORK {
            return Ok((guard, false));
        }
        let callers = self.callers();
        // A reader called from within a read must not wait behind a writer that waits for it.
        if callers.waiting.is_empty() || callers.holding.iter().any(Caller::is_this_thread) {
            return Ok((guard, true));
        }
        drop((guard, callers));
        Ok((self.wait(py, &attempt)?, true))
    }

    /// Takes the lock in turn.
    #[cold]
    fn wait<G>(&self, py: Python, attempt: &impl Fn() -> Option<G>) -> PyResult<G> {
        self.callers().waiting.push_back(Caller::this());
        let result = loop {
            match self.try_in_turn(attempt) {
                Ok(None) => py.detach(|| thread::park_timeout(HEED)),
                Ok(Some(guard)) => break Ok(guard),
                Err(error) => break Err(error),
            }
            if let Err(error) = py.check_signals() {
                break Err(error);
            }
        };
        let mut callers = self.callers();
        if let Some(place) = callers.waiting.iter().rposition(Caller::is_this_thread) {
            callers.waiting.remove(place);
        }
        callers.wake_first();
        result
    }

    /// The guard if it can be had now, and an error if it never could.
    fn try_in_turn<G>(&self, attempt: &impl Fn() -> Option<G>) -> PyResult<Option<G>> {
        let (mut callers, process) = (self.callers(), std::process::id());
        callers.waiting.retain(|caller| caller.process == process || caller.is_this_thread());
        let first = callers.waiting.front().is_some_and(Caller::is_this_thread);
        if let Some(guard) = first.then(attempt).flatten() {
            return Ok(Some(guard));
        }
        if callers.holding.iter().any(Caller::is_this_thread) {
            return Err(PyRuntimeError::new_err(
                "this thread is already in a call on this learner, as when a signal handler \
                 interrupts one: make this call once that one has returned",
            ));
        }
        if callers.holding.iter().any(|caller| caller.process != process) {
            return Err(PyRuntimeError::new_err(
                "this process was forked while another thread was in a call on this learner: \
                 load the learner again, or fork between calls",
            ));
        }
        Ok(None)
    }
}

impl<T> Lock<T> {
    fn callers(&self) -> MutexGuard<'_, Callers> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Callers {
    fn wake_first(&self) {
        if let Some(first) = self.waiting.front() {
            first.thread.unpark();
        }
    }
}

/// Keeps this thread among the holders.
struct Holder<'a, T>(&'a Lock<T>);

impl<'a, T> Holder<'a, T> {
    fn sign_in(lock: &'a Lock<T>) -> Self {
        lock.callers().holding.push(Caller::this());
        Self(lock)
    }
}

impl<T> Drop for Holder<'_, T> {
    fn drop(&mut self) {
        let mut callers = self.0.callers();
        if let Some(place) = callers.holding.iter().position(Caller::is_this_thread) {
            callers.holding.swap_remove(place);
        }
        callers.wake_first();
    }
}

/// Runs `call` without the GIL. On the main thread, the only one to which Python gives signals, its
/// watch runs their handlers and stops it if one raises.
pub fn detached<R: Send>(
    py: Python,
    call: impl FnOnce(&mut Watch) -> Result<R> + Send,
) -> Outcome<R> {
    let threading = py.import("threading")?;
    let main = threading.call_method0("main_thread")?.getattr("ident")?;
    if !main.eq(threading.call_method0("get_ident")?)? {
        return Ok(py.detach(|| call(&mut Watch::none()))?);
    }
    let (mut raised, mut heeded) = (None, Instant::now());
    let mut go_on = || {
        if heeded.elapsed() >= HEED {
            Python::attach(|py| raised = py.check_signals().err());
            heeded = Instant::now();
        }
        raised.is_none()
    };
    let result = py.detach(|| call(&mut Watch::new(&mut go_on)));
    raised.map_or_else(|| Ok(result?), |error| Err(error.into()))
}
