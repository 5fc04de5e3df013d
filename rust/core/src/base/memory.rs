//! Running out of memory is an error, never an abort.
//!
//! What can be large is allocated through the functions here, which report a refusal. Rust aborts
//! if any other allocation fails, so [`Allocator`] holds a reserve and gives it up for those. From
//! then on [`check`] fails, until there is memory for a new reserve.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use super::error::{Error, Result};

/// More than is allocated between two checks. It is never written to, so it is only address space.
const RESERVE_LAYOUT: Layout = Layout::new::<[u8; 16 << 20]>();

static RESERVE: AtomicPtr<u8> = AtomicPtr::new(std::ptr::null_mut());

/// The system's allocator, which frees the reserve and tries again if it is refused.
pub struct Allocator;

// Sound: every block comes from `System` and goes back to it with its own layout, and the reserve
// has one owner at a time, since it changes hands only by an atomic swap. No safe code can catch a
// failed `Box`, `Arc` or `String`.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        retrying(layout.size(), || unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        retrying(layout.size(), || unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        retrying(size, || unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn retrying(size: usize, allocate: impl Fn() -> *mut u8) -> *mut u8 {
    let block = allocate();
    if !block.is_null() || size > RESERVE_LAYOUT.size() {
        return block;
    }
    replace_reserve(std::ptr::null_mut());
    allocate()
}

#[cold]
#[allow(unsafe_code)]
fn replace_reserve(new: *mut u8) {
    let old = RESERVE.swap(new, AcqRel);
    if !old.is_null() {
        // Sound: `refill` allocated it with this layout, and the swap made this its only owner.
        unsafe { System.dealloc(old, RESERVE_LAYOUT) }
    }
}

#[cold]
#[allow(unsafe_code)]
fn refill() -> Result<()> {
    // Sound: the layout's size is not zero.
    let new = unsafe { System.alloc(RESERVE_LAYOUT) };
    if new.is_null() {
        return Err(out_of_memory::<u8>(RESERVE_LAYOUT.size(), "working space"));
    }
    replace_reserve(new);
    Ok(())
}

/// Fails if memory has run out. Any loop that keeps what it allocates must come by here.
#[inline]
pub fn check() -> Result<()> {
    if RESERVE.load(Relaxed).is_null() { refill() } else { Ok(()) }
}

/// Refuses a total that could never fit. The system grants any number of small requests and then
/// kills the process, but it refuses one large one.
pub fn check_total(bytes: usize, what: &'static str) -> Result<()> {
    std::hint::black_box(vec_with_room::<u8>(bytes, what)?);
    check()
}

/// Makes room for `more` items, or says what there was no room for.
#[inline]
pub fn reserve<T>(items: &mut Vec<T>, more: usize, what: &'static str) -> Result<()> {
    if items.capacity() - items.len() >= more {
        return Ok(());
    }
    items.try_reserve(more).map_err(|_| out_of_memory::<T>(more.max(items.len()), what))?;
    check()
}

#[inline]
pub(crate) fn resize<T: Clone>(
    items: &mut Vec<T>,
    len: usize,
    value: T,
    what: &'static str,
) -> Result<()> {
    reserve(items, len.saturating_sub(items.len()), what)?;
    items.resize(len, value);
    Ok(())
}

/// An empty vector with room for exactly `count` items.
#[inline]
pub fn vec_with_room<T>(count: usize, what: &'static str) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| out_of_memory::<T>(count, what))?;
    check().map(|()| items)
}

pub(crate) fn filled<T: Clone>(value: T, count: usize, what: &'static str) -> Result<Vec<T>> {
    let mut items = vec_with_room(count, what)?;
    items.resize(count, value);
    Ok(items)
}

pub(crate) fn copy_of<T: Clone>(items: &[T], what: &'static str) -> Result<Vec<T>> {
    let mut copy = vec_with_room(items.len(), what)?;
    copy.extend_from_slice(items);
    Ok(copy)
}

/// `Arc::make_mut`, for a value whose copy may be refused.
#[inline]
pub(crate) fn unshare<T>(value: &mut Arc<T>, copy: impl FnOnce(&T) -> Result<T>) -> Result<&mut T> {
    if Arc::strong_count(value) > 1 {
        *value = Arc::new(copy(value)?);
    }
    Ok(Arc::get_mut(value).expect("nothing else can share what has one owner"))
}

pub(crate) fn out_of_memory<T>(count: usize, what: &'static str) -> Error {
    Error::Memory { bytes: count as u128 * size_of::<T>() as u128, what }
}
