//! The ways in which programs use a channel besides a flood, on ours and on crossbeam-channel. Each program is
//! written once, since the two have the same calls.

/// Declares a module with every program on one crate.
macro_rules! programs {
    ($module:ident, $channel:ident) => {
        pub mod $module {
            use std::{hint::black_box, thread, time::Instant};

            use croupier::internals::Throughput;
            use $channel::{Receiver, Sender, bounded};

            use crate::bare::{Streamed, work};

            const CAPACITY: usize = 1_024;

            /// Each of `senders` threads calls `send` with one shared end and its count of items. One thread receives.
            fn funnel(
                senders: u64,
                items: u64,
                send: impl Fn(&Sender<u32>, u64) + Sync,
                receive: impl Fn(&Receiver<u32>),
            ) -> Streamed {
                let (tx, rx) = bounded(CAPACITY);
                let began = Instant::now();
                thread::scope(|scope| {
                    (0..senders).for_each(|_| drop(scope.spawn(|| send(&tx, items / senders))));
                    (0..items).for_each(|_| receive(&rx));
                });
                Streamed {
                    throughput: Throughput { moves: items, time: began.elapsed() },
                    shares: vec![items],
                }
            }

            fn send(tx: &Sender<u32>, item: u64) {
                assert!(tx.send(item as u32).is_ok());
            }

            fn receive(rx: &Receiver<u32>) {
                black_box(rx.recv().expect("a sender lives"));
            }

            pub fn shared(senders: u64, items: u64) -> Streamed {
                funnel(senders, items, |tx, count| (0..count).for_each(|item| send(tx, item)), receive)
            }

            pub fn cloned(senders: u64, items: u64) -> Streamed {
                funnel(
                    senders,
                    items,
                    |tx, count| (0..count).for_each(|item| send(&tx.clone(), item)),
                    receive,
                )
            }

            /// The threads have a thousand senders between them, and use each in turn.
            pub fn thousand(senders: u64, items: u64) -> Streamed {
                let send_all = |tx: &Sender<u32>, count| {
                    let clones = vec![tx.clone(); 1_000 / senders as usize];
                    (0..count).zip(clones.iter().cycle()).for_each(|(item, tx)| send(tx, item));
                };
                funnel(senders, items, send_all, receive)
            }

            /// One thread makes a channel, sends one item, receives it and drops both ends.
            pub fn once(capacity: Option<usize>, items: u64) -> Streamed {
                let began = Instant::now();
                for item in 0..items {
                    let (tx, rx) = black_box(capacity.map_or_else($channel::unbounded, bounded));
                    send(&tx, item);
                    receive(&rx);
                }
                Streamed {
                    throughput: Throughput { moves: items, time: began.elapsed() },
                    shares: vec![items],
                }
            }

            /// Both ends do this many steps of work for each item.
            pub fn working(senders: u64, steps: u32, items: u64) -> Streamed {
                let send_all =
                    |tx: &Sender<u32>, count| (0..count).for_each(|item| send(tx, work(item, steps)));
                funnel(senders, items, send_all, |rx| {
                    black_box(work(rx.recv().expect("a sender lives").into(), steps));
                })
            }
        }
    };
}

programs!(ours, croupier_mpmc);
programs!(crossbeam, crossbeam_channel);
