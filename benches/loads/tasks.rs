//! The streams between tasks on tokio, as someone would write them by hand.

use std::{sync::Arc, time::Instant};

use crossfire::{mpmc, mpsc, spsc};

use crate::trials::Throughput;
use tokio::{runtime, sync::Barrier};

use crate::{
    bare::{Streamed, folded},
    channels::{Shape, clones, only},
};

/// Declares a function that plays a stream on one crate's futures. `$recv` must give an `Option`.
macro_rules! stream {
    ($name:ident, $open:path, $senders:ident, $receivers:ident, $send:ident, |$rx:ident| $recv:expr) => {
        #[allow(unused_mut)]
        pub fn $name<const WORDS: usize>([senders, receivers, capacity]: Shape, items: u64) -> Streamed {
            let runtime = runtime::Builder::new_multi_thread().build().expect("tokio starts");
            let (tx, rx) = $open(capacity);
            let start = Arc::new(Barrier::new(senders + receivers));
            let mut sending = Vec::new();
            for (mut tx, start) in $senders(tx, senders).into_iter().zip(clones(start.clone(), senders)) {
                sending.push(runtime.spawn(async move {
                    start.wait().await;
                    let began = Instant::now();
                    for item in 0..(items / senders as u64) as u32 {
                        let sent = tx.$send([item; WORDS]);
                        assert!(sent.await.is_ok());
                    }
                    began
                }));
            }
            let mut receiving = Vec::new();
            for (mut $rx, start) in $receivers(rx, receivers).into_iter().zip(clones(start, receivers)) {
                receiving.push(runtime.spawn(async move {
                    start.wait().await;
                    let mut share = 0;
                    while let Some(item) = $recv {
                        share += u64::from(folded(item) != u32::MAX);
                    }
                    share
                }));
            }
            let starts: Vec<_> =
                sending.into_iter().map(|task| runtime.block_on(task).expect("no task panics")).collect();
            let shares =
                receiving.into_iter().map(|task| runtime.block_on(task).expect("no task panics")).collect();
            let time = starts.into_iter().min().expect("there is a sender").elapsed();
            Streamed { throughput: Throughput { moves: items, time }, shares }
        }
    };
}

stream!(croupier, croupier_mpmc::bounded, clones, clones, send_async, |rx| rx.recv_async().await.ok());
stream!(tokios_own, tokio::sync::mpsc::channel, clones, only, send, |rx| rx.recv().await);
stream!(flume, flume::bounded, clones, clones, send_async, |rx| rx.recv_async().await.ok());
stream!(kanal, kanal::bounded_async, clones, clones, send, |rx| rx.recv().await.ok());
stream!(async_channel, async_channel::bounded, clones, clones, send, |rx| rx.recv().await.ok());
stream!(crossfire_spsc, spsc::bounded_async, only, only, send, |rx| {
    let item = rx.recv();
    item.await.ok()
});
stream!(crossfire_mpsc, mpsc::bounded_async, clones, only, send, |rx| {
    let item = rx.recv();
    item.await.ok()
});
stream!(crossfire_mpmc, mpmc::bounded_async, clones, clones, send, |rx| {
    let item = rx.recv();
    item.await.ok()
});
