//! Calls that are stopped halfway, played by hand on one thread, and positions at which stamps wrap.

use super::*;

fn push(queue: &Queue<u32>, item: u32) -> Result<(), Refusal> {
    queue.push(&mut Some(item))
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
    (0..1_000).all(|item| push(queue, item).is_ok() && queue.len() == 1 && queue.pop() == Ok(item))
}

#[test]
fn items_get_past_a_stopped_sender() {
    for capacity in [1, 2, 100, usize::MAX] {
        let queue = Queue::new(capacity, Storage::Elastic).unwrap();
        stop_a_sender(&queue);
        assert_eq!((queue.len(), queue.pop()), (0, Err(Refusal::NotNow)));
        assert_eq!((push(&queue, 7), queue.pop()), (Ok(()), Ok(7)), "capacity {capacity}");
        assert!(carries_many_laps(&queue));
    }
}

#[test]
fn items_get_past_stopped_receivers() {
    for capacity in [1, 2, 100, usize::MAX] {
        let queue = Queue::new(capacity, Storage::Elastic).unwrap();
        for _ in 0..3 {
            push(&queue, 7).unwrap();
            stop_a_receiver(&queue);
            assert!(carries_many_laps(&queue), "capacity {capacity}");
        }
    }
}

#[test]
fn items_get_past_a_sender_that_is_stopped_with_the_tail_sealed() {
    let queue = Queue::new(4, Storage::Elastic).unwrap();
    push(&queue, 1).unwrap();
    queue.tail.0.cursor.word.fetch_or(SEALED, SeqCst);
    assert_eq!((push(&queue, 2), queue.pop(), queue.pop()), (Ok(()), Ok(1), Ok(2)));
    assert!(carries_many_laps(&queue));
}

#[test]
fn stamps_may_wrap() {
    for storage in [Storage::Elastic, Storage::Fixed] {
        let queue = Queue::with_first_ring(3, storage, 0, (1 << 30) - 500, 4).unwrap();
        assert!(carries_many_laps(&queue) && queue.pop() == Err(Refusal::NotNow));
    }
}
