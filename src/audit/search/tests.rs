//! Safe code cannot drop an item twice, so that bug is planted here, where an item can be forged. The
//! other kinds are planted in `examples/buggy.rs`.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, atomic::AtomicBool, mpsc::TryRecvError},
};

use super::*;
use crate::{
    audit::output,
    catalog::{Catalog, QueueEntry},
    strategy::{
        channel::{Channel, Shape, cloned},
        erased::ErasedQueue,
        tracked::Tracked,
    },
};

/// This channel leaves the item that it last gave out in its slot, and drops that with the channel.
#[derive(Default)]
struct StaleSlot {
    items: VecDeque<Tracked>,
    stale: Option<Tracked>,
}

type End = Arc<Mutex<StaleSlot>>;

impl Channel<Tracked> for StaleSlot {
    type Sender = End;
    type Receiver = End;

    fn open(shape: &Shape) -> Option<(Vec<End>, Vec<End>)> {
        let end = End::default();
        cloned(shape, (end.clone(), end))
    }

    fn try_send(tx: &mut End, item: Tracked) -> Result<(), Tracked> {
        tx.lock().unwrap().items.push_back(item);
        Ok(())
    }

    fn try_recv(rx: &mut End) -> Result<Tracked, TryRecvError> {
        let mut channel = rx.lock().unwrap();
        let item = channel.items.pop_front().ok_or(TryRecvError::Empty)?;
        std::mem::forget(channel.stale.replace(item.forged()));
        Ok(item)
    }
}

#[test]
fn a_second_drop_is_found_from_every_seed() {
    let queue = QueueEntry {
        name: "stale".into(),
        about: None,
        erased_flavours: vec![ErasedQueue::of::<StaleSlot>()],
    };
    let catalog = Catalog { queues: vec![queue], ..Catalog::default() };
    let interrupt = AtomicBool::new(false);
    let mut workers = Workers::in_process(&catalog, &interrupt);
    for seed in 0..5 {
        let options = SearchOptions {
            scenarios: Some(30),
            until: Some(FaultKind::DroppedTwice),
            ..SearchOptions::new(Seed(seed), Duration::from_millis(20), Order::Total)
        };
        let result = Search::run(&mut workers, "stale", options).unwrap();
        let faults = &output::json(&result, "")["faults"];
        assert!(result.findings.len() == 1 && faults[0]["kind"] == "dropped-twice", "{faults}");
        assert!(result.findings[0].fault.happened.ends_with("was dropped twice."), "{faults}");
    }
}
