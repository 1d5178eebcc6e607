//! A receiver as a `Stream`, and a sender as a `Sink`.

use std::{future::poll_fn, pin::pin, pin::Pin, thread};

use croupier_mpmc::*;
use futures_core::{FusedStream, Stream};
use futures_sink::Sink;

use crate::support::{block_on, Task};

fn feed(sink: &mut SendSink<u32>, item: u32) -> Result<(), SendError<u32>> {
    block_on(poll_fn(|context| Pin::new(&mut *sink).poll_ready(context)))?;
    Pin::new(sink).start_send(item)
}

#[test]
fn closing_an_owned_sink_delivers_its_last_item_and_ends_the_stream() {
    for (tx, rx) in [bounded(0), bounded(1), unbounded()] {
        let feeding = thread::spawn(move || {
            let mut sink = tx.into_sink();
            (0..500).for_each(|item| feed(&mut sink, item).unwrap());
            block_on(poll_fn(|context| Pin::new(&mut sink).poll_close(context))).unwrap();
            sink
        });
        let mut stream = rx.into_stream();
        assert!(std::iter::from_fn(|| block_on(poll_fn(|context| Pin::new(&mut stream).poll_next(context))))
            .eq(0..500));
        assert!(stream.is_terminated());
        assert_eq!(feed(&mut feeding.join().unwrap(), 9), Err(SendError(9)));
    }
}

#[test]
fn a_sink_waits_for_room_and_so_holds_no_item_of_a_lone_sender() {
    let (tx, rx) = bounded(1);
    let mut sink = tx.sink();
    feed(&mut sink, 1).unwrap();
    assert!(Task::new().poll(pin!(poll_fn(|context| Pin::new(&mut sink).poll_ready(context)))).is_pending());
    assert_eq!(rx.try_recv(), Ok(1));
}

#[test]
fn a_sink_hands_back_the_item_that_it_held_when_the_receivers_went() {
    let (tx, rx) = bounded(0);
    let mut sink = tx.sink();
    feed(&mut sink, 1).unwrap();
    drop(rx);
    assert_eq!(feed(&mut sink, 2), Err(SendError(1)));
}

#[test]
fn a_stream_that_is_dropped_while_it_waits_loses_no_item() {
    for (tx, rx) in [bounded(0), bounded(1)] {
        let mut stream = rx.stream();
        assert!(Task::new()
            .poll(pin!(poll_fn(|context| Pin::new(&mut stream).poll_next(context))))
            .is_pending());
        tx.try_send(1).unwrap();
        drop(stream);
        assert_eq!(rx.try_recv(), Ok(1));
    }
}
