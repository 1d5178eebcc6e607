//! Calls that are stopped halfway, played by hand on one thread, and positions at which stamps wrap.

use super::*;

fn push(queue: &Queue<u32>, item: u32) -> Result<(), Refusal> {
    queue.push(&mut Some(item))
}

fn pop(queue: &Queue<u32>) -> Result<u32, Refusal> {
    queue.pop(&|| ())
}

/// Leaves the tail as a sender that is stopped just after its claim would.
fn stop_a_sender(queue: &Queue<u32>) {
    assert!(queue.tail.0.cursor.claim(queue.tail.0.cursor.load(), 1));
}

/// Likewise for a receiver.
fn stop_a_receiver(queue: &Queue<u32>) {
    assert!(queue.head.0.cursor.claim(queue.head.0.cursor.load(), 1));
}

fn carries_many_laps(queue: &Queue<u32>) -> bool {
    (0..1_000).all(|item| push(queue, item).is_ok() && queue.len() == 1 && pop(queue) == Ok(item))
}

#[test]
fn items_get_past_a_stopped_sender() {
    for capacity in [1, 2, 100, usize::MAX] {
        let queue = Queue::prepare(capacity, Storage::Elastic).unwrap()();
        stop_a_sender(&queue);
        assert_eq!((queue.len(), pop(&queue)), (0, Err(Refusal::NotNow)));
        assert_eq!((push(&queue, 7), pop(&queue)), (Ok(()), Ok(7)), "capacity {capacity}");
        assert!(carries_many_laps(&queue));
    }
}

#[test]
fn items_get_past_stopped_receivers() {
    for capacity in [1, 2, 100, usize::MAX] {
        let queue = Queue::prepare(capacity, Storage::Elastic).unwrap()();
        for _ in 0..3 {
            push(&queue, 7).unwrap();
            stop_a_receiver(&queue);
            assert!(carries_many_laps(&queue), "capacity {capacity}");
        }
    }
}

#[test]
fn items_get_past_a_sender_that_is_stopped_with_the_tail_sealed() {
    let queue = Queue::prepare(4, Storage::Elastic).unwrap()();
    push(&queue, 1).unwrap();
    queue.tail.0.cursor.word.fetch_or(SEALED, SeqCst);
    assert_eq!((push(&queue, 2), pop(&queue), pop(&queue)), (Ok(()), Ok(1), Ok(2)));
    assert!(carries_many_laps(&queue));
}

/// A queue whose ring this thread has leased.
fn leased(capacity: usize) -> Queue<u32> {
    let queue = Queue::prepare(capacity, Storage::Elastic).unwrap()();
    while queue.tail.0.cursor.load() & LEASED == 0 {
        assert!(queue.received() < 10_000, "a lone sender takes a lease");
        assert_eq!((push(&queue, 0), pop(&queue)), (Ok(()), Ok(0)));
    }
    queue
}

#[test]
fn items_get_past_a_lease_whose_holder_is_stopped_and_keep_to_the_capacity() {
    for held in 0..=7 {
        let queue = leased(7);
        (0..held).for_each(|item| push(&queue, item).unwrap());
        let fill = || (held..).find(|&item| push(&queue, item).is_err());
        assert_eq!(std::thread::scope(|scope| scope.spawn(fill).join().unwrap()), Some(7));
        assert_eq!((queue.len(), push(&queue, 7)), (7, Err(Refusal::NotNow)));
        assert!((0..7).all(|item| pop(&queue) == Ok(item)) && carries_many_laps(&queue));
    }
}

#[test]
fn items_get_past_a_sender_that_is_stopped_while_it_ends_a_lease() {
    for has_skipped in [false, true] {
        let queue = leased(100);
        push(&queue, 1).unwrap();
        queue.tail.0.cursor.word.fetch_or(SEALED, SeqCst);
        // SAFETY: only this thread has the queue.
        let slot = unsafe { &*queue.tail.0.cursor.ring_pointer() }.slot(queue.tail_position());
        assert!(!has_skipped || slot.skip(slot.stamp()));
        assert_eq!((queue.len(), pop(&queue), pop(&queue)), (1, Ok(1), Err(Refusal::NotNow)));
        assert_eq!((push(&queue, 2), pop(&queue)), (Ok(()), Ok(2)));
        assert!(carries_many_laps(&queue));
    }
}

#[test]
fn closing_ends_a_lease_and_keeps_its_items() {
    let queue = leased(100);
    push(&queue, 1).unwrap();
    queue.close();
    assert_eq!(push(&queue, 2), Err(Refusal::Closed));
    assert_eq!((queue.len(), pop(&queue), pop(&queue)), (1, Ok(1), Err(Refusal::Closed)));
}

#[test]
fn stamps_may_wrap() {
    for storage in [Storage::Elastic, Storage::Fixed] {
        let queue = Queue::with_first_ring(3, storage, 0, (1 << 29) - 700, 8).unwrap()();
        assert!(carries_many_laps(&queue) && pop(&queue) == Err(Refusal::NotNow));
    }
}
