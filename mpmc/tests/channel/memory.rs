//! A channel's memory follows its depth. Each test counts what its own thread allocates and frees.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    sync::Barrier,
    thread,
    time::Duration,
};

use croupier_mpmc::*;

use crate::support::Task;

const SHALLOW_BYTES: isize = 256 << 10;

thread_local! {
    static BYTES: Cell<isize> = const { Cell::new(0) };
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it only counts, and passes each call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size() as isize);
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller promises the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: the caller promises the same.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Gives a function that tells how many bytes have been taken since.
fn bytes_from_now() -> impl Fn() -> isize {
    let before = BYTES.get();
    move || BYTES.get() - before
}

fn go_on<T: Copy>(tx: &Sender<T>, rx: &Receiver<T>, item: T, calls: usize) {
    assert!((0..calls).all(|_| tx.send(item).is_ok() && rx.recv().is_ok()));
}

#[test]
fn a_new_channel_is_small_whatever_its_capacity() {
    let bytes = bytes_from_now();
    let _tiny = bounded::<u64>(1);
    assert!(bytes() <= 900, "{}", bytes());
    let _roomy =
        (bounded::<[u8; 312]>(128 << 10), bounded::<[u8; 312]>(usize::MAX), unbounded::<[u8; 312]>());
    assert!(bytes() <= 6_000, "{}", bytes());
}

fn burst<T: Copy>(item: T, count: usize) {
    for open in [|count| bounded(count), |_| unbounded()] {
        let bytes = bytes_from_now();
        let (tx, rx) = open(count);
        for _ in 0..3 {
            assert!((0..count).all(|_| tx.try_send(item).is_ok()));
            assert!(bytes() as usize <= count * (size_of::<T>() + 9) + (3 << 20), "{}", bytes());
            assert!((0..count).all(|_| rx.try_recv().is_ok()));
            go_on(&tx, &rx, item, 1_000);
            assert!(bytes() <= SHALLOW_BYTES, "{}", bytes());
        }
        drop((tx, rx));
        assert!(bytes() <= 128, "only the thread's hazard pointers are left: {}", bytes());
    }
}

#[test]
fn a_burst_s_memory_is_given_back_once_calls_go_on() {
    burst(0u32, 300_000);
    burst([0u8; 312], 20_000);
    burst([0u8; 20_000], 200);
}

#[test]
fn an_idle_thread_pins_one_ring_until_it_ends() {
    let (tx, rx) = unbounded();
    let (item, steps) = ([0u8; 256], Barrier::new(2));
    let bytes = bytes_from_now();
    thread::scope(|scope| {
        (0..20_000).for_each(|_| tx.send(item).unwrap());
        let idle = scope.spawn(|| {
            // A look at the tail's ring, which allocates none.
            assert!(!tx.is_empty());
            steps.wait();
            steps.wait();
        });
        steps.wait();
        (0..40_000).for_each(|_| tx.send(item).unwrap());
        while rx.try_recv().is_ok() {}
        go_on(&tx, &rx, item, 1_000);
        let pinned = bytes();
        steps.wait();
        idle.join().unwrap();
        assert!((SHALLOW_BYTES..SHALLOW_BYTES + (1 << 20)).contains(&pinned), "{pinned}");
    });
    go_on(&tx, &rx, item, 20_000);
    assert!(bytes() <= SHALLOW_BYTES, "{}", bytes());
}

#[test]
fn ends_cost_the_channel_nothing_however_many_there_are() {
    let (tx, rx) = bounded(4);
    let mut ends = Vec::with_capacity(1_000);
    let before = ALLOCATIONS.get();
    for item in 0..1_000 {
        ends.push((tx.clone(), rx.clone()));
        go_on(&ends[item].0, &ends[item].1, item, 1);
    }
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn a_select_leaves_no_memory_behind_whether_it_waits_or_not() {
    let ((tx, rx), (_idle_tx, idle), (_meeting_tx, meeting)) =
        (unbounded(), unbounded::<()>(), bounded::<()>(0));
    let receive_or_time_out = || {
        select! {
            recv(rx) -> item => item.ok(),
            recv(idle) -> _ => unreachable!(),
            recv(meeting) -> _ => unreachable!(),
            default(Duration::from_millis(3)) => None,
        }
    };
    let bytes = bytes_from_now();
    for item in 0..200 {
        tx.send(item).unwrap();
        assert_eq!([receive_or_time_out(), receive_or_time_out()], [Some(item), None]);
    }
    assert!(bytes() <= 2_000, "more than its lists of sleepers need: {}", bytes());
}

#[test]
fn a_preallocated_channel_allocates_nothing_later() {
    let (tx, rx) = preallocated(5_000);
    let task = Task::new();
    let before = ALLOCATIONS.get();
    for _ in 0..3 {
        assert!(task.poll(std::pin::pin!(rx.recv_async())).is_pending());
        assert!(rx.recv_timeout(Duration::from_millis(3)).is_err());
        while tx.clone().try_send([0u8; 64]).is_ok() {}
        assert!(tx.send_timeout([0; 64], Duration::from_millis(3)).is_err());
        while rx.try_recv().is_ok() {}
        go_on(&tx, &rx, [0; 64], 1_000);
    }
    assert_eq!(ALLOCATIONS.get(), before);
}
