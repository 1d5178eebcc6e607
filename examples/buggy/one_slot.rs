//! A channel of one slot that never waits and never lies, but that a stopped thread jams.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
    mpsc::TryRecvError,
};

use crossbeam_utils::atomic::AtomicCell;
use croupier::channel::{Channel, Item, Shape};

pub struct OneSlot;

pub struct Slot<T> {
    /// Set before the item is put in, and cleared after it is taken. SeqCst, as the cell's swaps are ordered with it.
    is_claimed: AtomicBool,
    item: AtomicCell<Option<Box<T>>>,
}

impl<T: Item> Channel<T> for OneSlot {
    type Sender = Arc<Slot<T>>;
    type Receiver = Arc<Slot<T>>;

    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        let slot = Arc::new(Slot { is_claimed: false.into(), item: AtomicCell::new(None) });
        (shape.capacity == Some(1)).then(|| (vec![slot.clone(); shape.senders], vec![slot; shape.receivers]))
    }

    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        if tx.is_claimed.swap(true, SeqCst) {
            return Err(item);
        }
        tx.item.store(Some(Box::new(item)));
        Ok(())
    }

    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        let item = rx.item.take().ok_or(TryRecvError::Empty)?;
        rx.is_claimed.store(false, SeqCst);
        Ok(*item)
    }
}
