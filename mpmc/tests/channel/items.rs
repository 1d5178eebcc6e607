//! Items of odd sizes, and items whose drops do more than free memory.

use std::{
    panic::{catch_unwind, AssertUnwindSafe},
    sync::{
        atomic::{AtomicUsize, Ordering::SeqCst},
        Arc,
    },
};

use croupier_mpmc::*;

#[test]
fn items_of_no_size_are_counted_and_dropped() {
    static DROPS: AtomicUsize = AtomicUsize::new(0);
    struct Nothing;
    impl Drop for Nothing {
        fn drop(&mut self) {
            DROPS.fetch_add(1, SeqCst);
        }
    }
    let (tx, rx) = bounded(3);
    for _ in 0..1_000 {
        assert!(tx.send(Nothing).is_ok());
        assert_eq!(rx.try_recv_many(&mut Vec::new(), 9), 1);
    }
    assert_eq!((0..4).filter(|_| tx.try_send(Nothing).is_ok()).count(), 3);
    drop(rx);
    assert_eq!(DROPS.load(SeqCst), 1_004);
}

#[test]
fn over_aligned_items_arrive_whole() {
    #[derive(Debug, PartialEq)]
    #[repr(align(4096))]
    struct Page(u32);
    let (tx, rx) = bounded(3);
    for number in 0..20 {
        tx.send(Page(number)).unwrap();
        assert_eq!(rx.recv(), Ok(Page(number)));
    }
}

#[test]
fn the_last_receiver_drops_the_items_though_a_sender_lives() {
    let item = Arc::new(());
    let (tx, rx) = bounded(4);
    (0..3).for_each(|_| tx.send(item.clone()).unwrap());
    drop(rx.clone());
    assert_eq!(Arc::strong_count(&item), 4);
    drop(rx);
    assert_eq!(Arc::strong_count(&item), 1);
}

#[test]
fn a_drop_that_panics_leaves_no_other_item_undropped_or_dropped_twice() {
    struct Fuse(Arc<AtomicUsize>);
    impl Drop for Fuse {
        fn drop(&mut self) {
            assert_ne!(self.0.fetch_add(1, SeqCst), 1, "the second to be dropped panics");
        }
    }
    let drops = Arc::new(AtomicUsize::new(0));
    let (tx, rx) = bounded(4);
    (0..4).for_each(|_| assert!(tx.send(Fuse(drops.clone())).is_ok()));
    assert!(catch_unwind(AssertUnwindSafe(|| drop(rx))).is_err());
    assert!(drops.load(SeqCst) == 4 && tx.is_closed());
    drop(tx);
    assert_eq!(drops.load(SeqCst), 4);
}

#[test]
fn an_item_may_hold_an_end_of_its_own_channel() {
    /// As it is dropped, it tries to send another.
    struct Boomerang(Option<Sender<Boomerang>>, Arc<()>);
    impl Drop for Boomerang {
        fn drop(&mut self) {
            if let Some(tx) = &self.0 {
                assert!(tx.try_send(Boomerang(None, self.1.clone())).is_err());
            }
        }
    }
    let alive = Arc::new(());
    let (tx, rx) = bounded(4);
    for own_end in vec![tx.clone(); 3] {
        assert!(tx.send(Boomerang(Some(own_end), alive.clone())).is_ok());
    }
    drop((tx, rx));
    assert_eq!(Arc::strong_count(&alive), 1);
}
