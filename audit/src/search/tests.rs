//! Safe code cannot drop an item twice, so those bugs are planted here, where an item can be forged. The
//! other kinds are planted in `examples/buggy.rs`.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, atomic::AtomicBool, mpsc::TryRecvError},
};

use croupier_core::{
    adapter::{Channel, ErasedQueue, Order, Shape, Tracked, mpmc_ends},
    spec::Seed,
};

use super::*;
use crate::{experiments::Experiment, finding::Kind, output};

/// Keeps a copy of the item that it last gave out, and drops that with the channel.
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
        mpmc_ends(shape, (end.clone(), end))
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

/// Drops its items where they lie, and only then forgets them: too late, if a drop panics.
#[derive(Default)]
struct DropsInPlace(Mutex<VecDeque<Tracked>>);

impl Drop for DropsInPlace {
    fn drop(&mut self) {
        let items = self.0.get_mut().unwrap();
        items.iter().for_each(|item| drop(item.forged()));
        std::mem::forget(std::mem::take(items));
    }
}

impl Channel<Tracked> for DropsInPlace {
    type Sender = Arc<DropsInPlace>;
    type Receiver = Arc<DropsInPlace>;

    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        let end = Arc::new(DropsInPlace::default());
        mpmc_ends(shape, (end.clone(), end)).filter(|_| shape.capacity.is_none())
    }

    fn try_send(tx: &mut Self::Sender, item: Tracked) -> Result<(), Tracked> {
        tx.0.lock().unwrap().push_back(item);
        Ok(())
    }

    fn try_recv(rx: &mut Self::Receiver) -> Result<Tracked, TryRecvError> {
        rx.0.lock().unwrap().pop_front().ok_or(TryRecvError::Empty)
    }
}

#[test]
fn a_second_drop_after_a_panicking_one_is_found() {
    let queue = AuditedQueue { flavours: vec![ErasedQueue::of::<DropsInPlace>()] };
    let interrupt = AtomicBool::new(false);
    let options = SearchOptions {
        only: Some(Part::Experiments),
        until: &[Kind::Fault(FaultKind::DroppedTwice)],
        ..SearchOptions::new(Seed(1), Duration::from_secs(600), Order::Total)
    };
    let result = Search::run(&mut Workers::in_process(&queue, &interrupt), "planted", options).unwrap();
    // The tests beside this one share its process, and their memory may have looked like growth.
    let [.., FoundFault { fault, origin: Origin::Experiment(job, _), .. }] = &result.findings[..] else {
        panic!("no experiment found a fault")
    };
    assert_eq!((fault.kind, job.experiment), (FaultKind::DroppedTwice, Experiment::PanickingDrops));
}

#[test]
fn a_second_drop_is_found_from_every_seed() {
    let queue = AuditedQueue { flavours: vec![ErasedQueue::of::<StaleSlot>()] };
    let interrupt = AtomicBool::new(false);
    let mut workers = Workers::in_process(&queue, &interrupt);
    for seed in 0..5 {
        let options = SearchOptions {
            scenarios: Some(30),
            until: &[Kind::Fault(FaultKind::DroppedTwice)],
            ..SearchOptions::new(Seed(seed), Duration::from_millis(20), Order::Total)
        };
        let result = Search::run(&mut workers, "planted", options).unwrap();
        let faults = &output::report(&result, &options, crate::Invocation::Code, false).json["faults"];
        assert!(result.findings.len() == 1 && faults[0]["kind"] == "dropped-twice", "{faults}");
        assert!(result.findings[0].fault.happened.ends_with("was dropped twice."), "{faults}");
    }
}
