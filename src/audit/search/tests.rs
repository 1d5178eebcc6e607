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

/// A `StaleSlot` channel keeps a copy of the item that it last gave out, and drops that with the channel.
#[derive(Default)]
struct StaleSlot {
    items: VecDeque<Tracked>,
    stale: Option<Tracked>,
}

/// Every end of the channel is a reference to it.
type SharedSlot = Arc<Mutex<StaleSlot>>;

impl Channel<Tracked> for StaleSlot {
    type Sender = SharedSlot;
    type Receiver = SharedSlot;

    fn open(shape: &Shape) -> Option<(Vec<SharedSlot>, Vec<SharedSlot>)> {
        let end = SharedSlot::default();
        cloned(shape, (end.clone(), end))
    }

    fn try_send(tx: &mut SharedSlot, item: Tracked) -> Result<(), Tracked> {
        tx.lock().unwrap().items.push_back(item);
        Ok(())
    }

    fn try_recv(rx: &mut SharedSlot) -> Result<Tracked, TryRecvError> {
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
