//! Hazard pointers, by which a thread keeps the ring that it is using from being freed.
//!
//! A pointer stays set after its call, so the next call on the same ring pays for no fence. Each thread has a few, and
//! each channel uses the one in its own *lane*. So a thread pins at most one ring of a channel.

use std::ptr;

use crate::sync::{
    atomic::{
        fence, AtomicBool, AtomicPtr,
        Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst},
    },
    shared_static, thread_static,
};

const LANES: usize = 8;

/// Channels that a thread makes one after another get different lanes.
#[inline]
pub fn next_lane() -> usize {
    static THREADS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
    // Relaxed: any number would do.
    thread_local!(static NEXT: std::cell::Cell<usize> = THREADS.fetch_add(3, Relaxed).into());
    NEXT.with(|next| next.replace(next.get().wrapping_add(1))) % LANES
}

/// One thread's hazard pointers. A record is never freed: when its thread ends, it waits for another.
#[repr(align(128))]
struct Record {
    pointers: [AtomicPtr<()>; LANES],
    is_taken: AtomicBool,
    /// The record that was made before it.
    older: AtomicPtr<Record>,
}

shared_static!(NEWEST: AtomicPtr<Record> = AtomicPtr::new(ptr::null_mut()));
// It has no destructor, so reading it is one load.
thread_static!(OWN: std::cell::Cell<Option<&'static Record>> = std::cell::Cell::new(None));
thread_static!(GIVE_BACK: GiveBack = GiveBack);

/// Gives the thread's record back when the thread ends.
struct GiveBack;

impl Drop for GiveBack {
    fn drop(&mut self) {
        if let Ok(Some(record)) = OWN.try_with(|own| own.take()) {
            record.give_back();
        }
    }
}

fn records() -> impl Iterator<Item = &'static Record> {
    // SAFETY: the list holds only records that were leaked whole.
    let record = |pointer: *mut Record| unsafe { pointer.as_ref() };
    // Acquire: pairs with the exchange in `take`. That shows every older record too, so their links need no order.
    std::iter::successors(record(NEWEST.load(Acquire)), move |newer| record(newer.older.load(Relaxed)))
}

impl Record {
    #[cold]
    fn take() -> &'static Record {
        // Acquire: pairs with `give_back`, so the last owner's stores come before ours.
        let is_won =
            |record: &&Record| !record.is_taken.load(Relaxed) && !record.is_taken.swap(true, Acquire);
        records().find(is_won).unwrap_or_else(|| {
            let record: &Record = Box::leak(Box::new(Record {
                pointers: std::array::from_fn(|_| AtomicPtr::new(ptr::null_mut())),
                is_taken: AtomicBool::new(true),
                older: AtomicPtr::new(ptr::null_mut()),
            }));
            // AcqRel: pairs with the load in `records`, and passes on the older records.
            let _ = NEWEST.fetch_update(AcqRel, Acquire, |older| {
                record.older.store(older, Relaxed);
                Some(record as *const Record as *mut Record)
            });
            record
        })
    }

    fn give_back(&self) {
        // Release: pairs with `is_protected_by_anyone`, so this thread's use of a ring comes before its freeing.
        self.pointers.iter().for_each(|pointer| pointer.store(ptr::null_mut(), Release));
        // Release: pairs with `take`.
        self.is_taken.store(false, Release);
    }
}

/// Whether this thread already protects `ring`, which it has just loaded.
#[inline(always)]
pub fn is_protected<R>(lane: usize, ring: *mut R) -> bool {
    // Relaxed: only this thread stores to it.
    OWN.with(|own| own.get().is_some_and(|record| record.pointers[lane % LANES].load(Relaxed) == ring.cast()))
}

/// This thread's hazard pointer in one lane, for the length of a call.
pub struct Hazard {
    lane: usize,
    /// The record of a call that is made while its thread is ending.
    borrowed: Option<&'static Record>,
}

impl Hazard {
    #[inline]
    pub fn new(lane: usize) -> Hazard {
        Hazard { lane: lane % LANES, borrowed: None }
    }

    /// Protects `ring`, if it can still be reached afterwards. That lasts until this thread next protects one in this
    /// lane, which any foreign code may make it do, an allocator included.
    #[cold]
    pub fn set<R>(&mut self, ring: *mut R) {
        let record = OWN.with(|own| own.get()).or(self.borrowed).unwrap_or_else(|| {
            let record = Record::take();
            match GIVE_BACK.try_with(|_| ()) {
                Ok(()) => OWN.with(|own| own.replace(Some(record))).into_iter().for_each(Record::give_back),
                Err(_) => self.borrowed = Some(record),
            }
            record
        });
        // Release: as in `give_back`.
        record.pointers[self.lane].store(ring.cast(), Release);
        // SeqCst: pairs with the fence in `before_a_scan`. Either that scan sees this pointer, or this thread's next
        // load sees that the ring has been unlinked.
        fence(SeqCst);
    }
}

impl Drop for Hazard {
    #[inline]
    fn drop(&mut self) {
        if let Some(record) = self.borrowed {
            record.give_back();
        }
    }
}

/// Makes the list before a model's threads start, so that making it orders nothing.
#[cfg(all(test, mpmc_loom))]
pub fn prepare() {
    records().count();
}

/// Comes between the unlinking of rings and the questions whether they are protected.
pub fn before_a_scan() {
    // SeqCst: pairs with the fence in `Hazard::set`.
    fence(SeqCst);
}

pub fn is_protected_by_anyone<R>(lane: usize, ring: *mut R) -> bool {
    // Acquire: pairs with the store that ended a thread's protection.
    records().any(|record| record.pointers[lane % LANES].load(Acquire) == ring.cast())
}
