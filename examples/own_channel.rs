//! The whole `croupier` program, with one more channel:
//! `cargo run --release --example own_channel -- sweep --game stream`

use std::sync::mpsc::{
    Receiver, SyncSender, TryRecvError, TrySendError, {self},
};

use croupier::{Harness, channel::*};

struct Mine;

impl<T: Item> Channel<T> for Mine {
    type Sender = SyncSender<T>;
    type Receiver = Receiver<T>;

    fn open(shape: &Shape) -> Option<(Vec<SyncSender<T>>, Vec<Receiver<T>>)> {
        let (tx, rx) = mpsc::sync_channel(shape.capacity?);
        (shape.receivers == 1).then(|| (vec![tx; shape.senders], vec![rx]))
    }

    fn try_send(tx: &mut SyncSender<T>, item: T) -> Result<(), T> {
        tx.try_send(item).map_err(|(TrySendError::Full(item) | TrySendError::Disconnected(item))| item)
    }

    fn try_recv(rx: &mut Receiver<T>) -> Result<T, TryRecvError> {
        rx.try_recv()
    }
}

impl<T: Item> Blocking<T> for Mine {
    #[inline(always)]
    fn send(tx: &mut SyncSender<T>, item: T) -> bool {
        tx.send(item).is_ok()
    }

    #[inline(always)]
    fn recv(rx: &mut Receiver<T>) -> Option<T> {
        rx.recv().ok()
    }
}

fn main() -> std::process::ExitCode {
    Harness::new().channel(Plugin::<Mine>::new("mine").blocking()).main()
}
