//! How threads share a learner: reads never wait for a long write.
//!
//! A read takes a reference to the learner as it stands. Writes take turns. A brief one waits for
//! brief reads to end, and is made in place. Any other is made on a fork, which then takes the
//! learner's place.
//!
//! The bookkeeping is touched only with the GIL held, so `os.fork`, which needs the GIL, never copies
//! it half done. A call that keeps the GIL throughout is seen by no other thread. Any other is listed
//! first, so whoever would wait for it can tell if that wait could never end.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use shortlist_core::base::memory;
use shortlist_core::learner::BRIEF_WORK;
use shortlist_core::{Learner, Result, Watch};

use crate::errors::Outcome;
use crate::signals::{SIGNAL_INTERVAL, detached};

/// A call of more multiply-adds than this, a few tenths of a millisecond, lets the GIL go.
const INSTANT_WORK: usize = 1_500_000;
/// The longest that a write holds new reads back, before it turns to a fork.
const LONGEST_DRAIN: Duration = Duration::from_millis(20);
/// How often a write looks whether reads have let go, which they do without the GIL.
const POLL: Duration = Duration::from_micros(200);

#[derive(Clone)]
struct Caller {
    process: u32,
    thread: Thread,
    /// Ascends in order of arrival.
    ticket: u64,
}

impl Caller {
    fn is_this_thread(&self) -> bool {
        self.thread.id() == thread::current().id()
    }

    /// Refuses to wait for a caller that cannot go on meanwhile.
    fn check(&self) -> PyResult<()> {
        if self.is_this_thread() {
            return Err(PyRuntimeError::new_err(
                "this thread is already in a call on this learner, as when a signal handler \
                 interrupts one: make this call once that one has returned",
            ));
        }
        if self.process != std::process::id() {
            return Err(PyRuntimeError::new_err(
                "this process was forked while another thread was in a call on this learner: \
                 load the learner again, or fork between calls",
            ));
        }
        Ok(())
    }
}

#[derive(Default)]
struct State {
    /// `None` during a write in place.
    learner: Option<Arc<Learner>>,
    /// Whose turn it is, and who waits for a turn.
    writer: Option<Caller>,
    queue: VecDeque<Caller>,
    /// The writer is waiting for reads to end, and new ones wait for it.
    draining: bool,
    blocked: Vec<Caller>,
    /// The reads that have let the GIL go, and whether each is long.
    readers: Vec<(Caller, bool)>,
    tickets: u64,
    /// The last ticket when [`Lock::try_turn`] began to meet long reads.
    first_refusal: Option<u64>,
}

impl State {
    fn caller(&mut self) -> Caller {
        self.tickets += 1;
        Caller { process: std::process::id(), thread: thread::current(), ticket: self.tickets }
    }

    fn check_write(&self) -> PyResult<()> {
        self.writer
            .iter()
            .chain(self.readers.iter().map(|reader| &reader.0))
            .try_for_each(Caller::check)
    }

    fn long_readers(&self) -> impl Iterator<Item = &Caller> {
        self.readers.iter().filter(|reader| reader.1).map(|reader| &reader.0)
    }

    fn wake(&self) {
        let next = self.writer.as_ref().or(self.queue.front());
        next.into_iter().chain(&self.blocked).for_each(|caller| caller.thread.unpark());
    }
}

pub struct Lock(Mutex<State>);

impl Lock {
    pub fn new(learner: Learner) -> Self {
        Self(Mutex::new(State { learner: Some(Arc::new(learner)), ..State::default() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Refuses a caller that is within another call on the learner, or was forked during one.
    pub fn check_write(&self) -> PyResult<()> {
        self.state().check_write()
    }

    /// The same, for a caller that only reads.
    pub fn check_read(&self) -> PyResult<()> {
        self.state().writer.iter().try_for_each(Caller::check)
    }

    /// Runs `call`, which takes about `work` multiply-adds, on the learner as it stands.
    #[inline]
    pub fn read<R: Send>(
        &self,
        py: Python,
        work: impl Fn(&Learner) -> usize,
        call: impl FnOnce(&Learner, &mut Watch) -> Result<R> + Send,
    ) -> Outcome<R> {
        memory::check()?;
        let mut state = self.state();
        if state.writer.is_some() {
            drop(state);
            state = self.wait_to_read(py)?;
        }
        let learner = state.learner.clone().expect("only a writer takes the learner");
        let work = work(&learner);
        if work <= INSTANT_WORK {
            drop(state);
            return Ok(call(&learner, &mut Watch::none())?);
        }
        let _reading = self.add_reader(state, work > BRIEF_WORK);
        if work > BRIEF_WORK {
            detached(py, move |watch| call(&learner, watch))
        } else {
            Ok(py.detach(move || call(&learner, &mut Watch::none()))?)
        }
    }

    fn add_reader(&self, mut state: MutexGuard<State>, long: bool) -> Reading<'_> {
        let caller = state.caller();
        let reading = Reading(self, caller.ticket);
        state.readers.push((caller, long));
        reading
    }

    /// Waits for a write in place, which is brief.
    #[cold]
    fn wait_to_read(&self, py: Python) -> PyResult<MutexGuard<'_, State>> {
        let mut state = self.state();
        match state.writer.iter().try_for_each(Caller::check) {
            // A writer that was left behind by a fork before it began has changed nothing.
            Err(_) if state.draining => return Ok(state),
            checked => checked?,
        }
        if state.learner.is_some() && !state.draining {
            return Ok(state);
        }
        let caller = state.caller();
        state.blocked.push(caller.clone());
        while state.learner.is_none() || state.draining {
            drop(state);
            py.detach(|| thread::park_timeout(SIGNAL_INTERVAL));
            state = self.state();
        }
        state.blocked.retain(|other| other.ticket != caller.ticket);
        Ok(state)
    }

    /// Runs `call`, which takes about `work` multiply-adds. If it fails, nothing has changed.
    #[inline]
    pub fn write<R: Send>(
        &self,
        py: Python,
        work: impl Fn(&Learner) -> usize,
        call: impl FnOnce(&mut Learner, &mut Watch) -> Result<R> + Send,
    ) -> Outcome<R> {
        // An instant write may pass those who wait, since it is over before any of them can run.
        let mut state = self.state();
        if state.writer.is_none()
            && state.readers.is_empty()
            && let Some(learner) = state.learner.as_mut().and_then(Arc::get_mut)
            && work(learner) <= INSTANT_WORK
            && !learner.is_untidy()
        {
            memory::check()?;
            return Ok(call(learner, &mut Watch::none())?);
        }
        drop(state);
        let turn = self.turn(py)?;
        let work = work(&turn.learner());
        turn.write(py, work, |learner, watch| {
            let result = call(learner, watch)?;
            watch.finish().map(|()| result)
        })
    }

    /// Waits for the writes and the long reads that came earlier.
    pub fn turn(&self, py: Python) -> PyResult<Turn<'_>> {
        self.wait_for_turn(py, |state, me| {
            state.check_write()?;
            Ok(state.queue[0].is_this_thread()
                && state.long_readers().all(|it| it.ticket > me.ticket))
        })
    }

    /// A turn that will only be used to begin a read, and so need not wait for other reads.
    pub fn turn_to_read(&self, py: Python) -> PyResult<Turn<'_>> {
        self.wait_for_turn(py, |state, _| {
            state.writer.iter().try_for_each(Caller::check)?;
            // The writes that wait may be waiting for this very thread.
            Ok(state.queue[0].is_this_thread() || state.long_readers().next().is_some())
        })
    }

    /// A turn, unless it would have to be waited for. Its callers give way to long reads as one
    /// waiting writer would: only to those that came earlier, so that a stream of them cannot keep
    /// a ledger from ever settling.
    pub fn try_turn(&self) -> Option<Turn<'_>> {
        let mut state = self.state();
        state.queue.retain(|caller| caller.process == std::process::id());
        let since = state.first_refusal.unwrap_or(state.tickets);
        let reading = state.long_readers().next().is_some();
        state.first_refusal = reading.then_some(since);
        let free = state.writer.is_none()
            && state.queue.is_empty()
            && state.long_readers().all(|it| it.ticket > since);
        free.then(|| {
            state.writer = Some(state.caller());
            Turn(self)
        })
    }

    fn wait_for_turn(
        &self,
        py: Python,
        is_next: impl Fn(&State, &Caller) -> PyResult<bool>,
    ) -> PyResult<Turn<'_>> {
        let me = self.state().caller();
        self.state().queue.push_back(me.clone());
        let wait = || loop {
            let mut state = self.state();
            state.queue.retain(|it| it.process == std::process::id() || it.is_this_thread());
            if is_next(&state, &me)? && state.writer.is_none() {
                state.writer = Some(state.caller());
                return Ok(Turn(self));
            }
            drop(state);
            py.detach(|| thread::park_timeout(SIGNAL_INTERVAL));
            py.check_signals()?;
        };
        let turn = wait();
        let mut state = self.state();
        state.queue.retain(|caller| caller.ticket != me.ticket);
        if turn.is_err() {
            state.wake();
        }
        turn
    }
}

/// Keeps a thread among the readers.
pub struct Reading<'a>(&'a Lock, u64);

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.readers.retain(|(caller, _)| caller.ticket != self.1);
        state.wake();
    }
}

/// While this lasts, no other caller changes the learner.
pub struct Turn<'a>(&'a Lock);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.writer = None;
        state.wake();
    }
}

/// The learner, out of the readers' reach until this is dropped.
struct Exclusive<'a>(&'a Lock, Option<Arc<Learner>>);

impl Exclusive<'_> {
    fn learner(&mut self) -> &mut Learner {
        self.1.as_mut().and_then(Arc::get_mut).expect("it was taken with no other owner")
    }
}

impl Drop for Exclusive<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.learner = self.1.take();
        state.blocked.iter().for_each(|caller| caller.thread.unpark());
    }
}

impl<'a> Turn<'a> {
    pub fn learner(&self) -> Arc<Learner> {
        self.0.state().learner.clone().expect("only this turn takes the learner")
    }

    /// Ends the turn, and begins a long read of the learner as the turn leaves it.
    pub fn into_read(self) -> (Arc<Learner>, Reading<'a>) {
        (self.learner(), self.0.add_reader(self.0.state(), true))
    }

    /// Runs `call`, which takes about `work` multiply-adds. If it fails, nothing has changed.
    pub fn write<R: Send>(
        &self,
        py: Python,
        work: usize,
        call: impl FnOnce(&mut Learner, &mut Watch) -> Result<R> + Send,
    ) -> Outcome<R> {
        memory::check()?;
        let instant = work <= INSTANT_WORK;
        let result = match (work <= BRIEF_WORK).then(|| self.exclusive(py, instant)).flatten() {
            Some(mut own) if instant => call(own.learner(), &mut Watch::none())?,
            Some(mut own) => {
                let learner = own.learner();
                py.detach(|| call(learner, &mut Watch::none()))?
            }
            None => self.write_on_a_fork(py, call)?,
        };
        self.tidy(py, if work > BRIEF_WORK { usize::MAX } else { 1 });
        Ok(result)
    }

    /// Frees what forks have left. A long read can keep a long write from doing so. The brief writes
    /// after it, which may be requests, then take one step each.
    fn tidy(&self, py: Python, steps: usize) {
        for _ in (0..steps).take_while(|_| self.learner().is_untidy()) {
            let Some(mut own) = self.exclusive(py, false) else { break };
            let learner = own.learner();
            let garbage = py.detach(|| learner.tidy());
            drop(own);
            py.detach(|| drop(garbage));
        }
    }

    fn write_on_a_fork<R: Send>(
        &self,
        py: Python,
        call: impl FnOnce(&mut Learner, &mut Watch) -> Result<R> + Send,
    ) -> Outcome<R> {
        let old = self.learner();
        let (fork, result) = detached(py, |watch| {
            let mut fork = old.fork()?;
            call(&mut fork, watch).map(|result| (fork, result))
        })?;
        self.0.state().learner = Some(Arc::new(fork));
        // Freeing a large model takes time, which is not to fall to a request that still reads it.
        // Long reads are not worth waiting for.
        let owners = 1 + self.0.state().long_readers().count();
        py.detach(move || {
            let start = Instant::now();
            while Arc::strong_count(&old) > owners && start.elapsed() < LONGEST_DRAIN {
                thread::sleep(POLL);
            }
        });
        Ok(result)
    }

    /// The learner to itself, unless reads keep it for long. Those that wait for an earlier write go
    /// first, unless this one will be over before they can run.
    fn exclusive(&self, py: Python, instant: bool) -> Option<Exclusive<'a>> {
        let mut start = None;
        loop {
            let mut state = self.0.state();
            state.draining |= state.blocked.iter().all(|it| it.process != std::process::id());
            let alone = state.learner.as_ref().is_some_and(|it| Arc::strong_count(it) == 1);
            if alone && (state.draining || instant) {
                state.draining = false;
                return Some(Exclusive(self.0, state.learner.take()));
            }
            if state.long_readers().next().is_some()
                || start.get_or_insert_with(Instant::now).elapsed() > LONGEST_DRAIN
            {
                state.draining = false;
                state.wake();
                return None;
            }
            drop(state);
            py.detach(|| thread::park_timeout(POLL));
        }
    }
}
