//! The ways in which programs use a channel besides a flood, on ours and on crossbeam-channel. Each program is
//! written once, since the two have the same calls.

/// Declares a module with every program on one crate.
macro_rules! programs {
    ($module:ident, $channel:ident) => {
        pub mod $module {
            use std::{hint::black_box, thread, time::Instant};

            use crate::trials::Throughput;
            use $channel::{Receiver, Select, Sender, bounded, select};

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
                timed(senders, items, |count| send(&tx, count), || receive(&rx))
            }

            fn timed(senders: u64, items: u64, send: impl Fn(u64) + Sync, receive: impl Fn()) -> Streamed {
                let began = Instant::now();
                thread::scope(|scope| {
                    (0..senders).for_each(|_| drop(scope.spawn(|| send(items / senders))));
                    (0..items).for_each(|_| receive());
                });
                Streamed {
                    throughput: Throughput { moves: items, time: began.elapsed() },
                    shares: vec![items],
                }
            }

            fn keep<E: std::fmt::Debug>(item: Result<u32, E>) {
                black_box(item.expect("a sender lives"));
            }

            fn send(tx: &Sender<u32>, item: u64) {
                assert!(tx.send(item as u32).is_ok());
            }

            fn receive(rx: &Receiver<u32>) {
                keep(rx.recv());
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

            /// Each of `senders` threads sends into a rendezvous, and one receives.
            pub fn rendezvous(senders: u64, items: u64) -> Streamed {
                let (tx, rx) = bounded(0);
                timed(senders, items, |count| (0..count).for_each(|item| send(&tx, item)), || receive(&rx))
            }

            /// One thread sends to each of `N` channels in turn, and another takes each item by `choose`.
            fn merge<const N: usize>(
                capacity: usize,
                items: u64,
                choose: impl Fn(&[Receiver<u32>; N]),
            ) -> Streamed {
                let ends: [_; N] = std::array::from_fn(|_| bounded(capacity));
                let receivers = ends.each_ref().map(|(_, rx)| rx.clone());
                let send_all = |count| (0..count).for_each(|item| send(&ends[item as usize % N].0, item));
                timed(1, items, send_all, || choose(&receivers))
            }

            pub fn select_two(capacity: usize, items: u64) -> Streamed {
                merge(
                    capacity,
                    items,
                    |[a, b]| select! { recv(a) -> item => keep(item), recv(b) -> item => keep(item) },
                )
            }

            pub fn select_eight(capacity: usize, items: u64) -> Streamed {
                merge(capacity, items, |[a, b, c, d, e, f, g, h]| {
                    select! {
                        recv(a) -> item => keep(item),
                        recv(b) -> item => keep(item),
                        recv(c) -> item => keep(item),
                        recv(d) -> item => keep(item),
                        recv(e) -> item => keep(item),
                        recv(f) -> item => keep(item),
                        recv(g) -> item => keep(item),
                        recv(h) -> item => keep(item),
                    }
                })
            }

            /// The list is made afresh for each item, as it is where the channels come and go.
            pub fn select_listed(capacity: usize, items: u64) -> Streamed {
                merge(capacity, items, |receivers: &[_; 8]| {
                    let mut select = Select::new();
                    receivers.iter().for_each(|rx| _ = select.recv(rx));
                    let operation = select.select();
                    let index = operation.index();
                    keep(operation.recv(&receivers[index]));
                })
            }

            /// Both ends also watch a rendezvous that would tell them to stop.
            pub fn stoppable(capacity: usize, items: u64) -> Streamed {
                let ((tx, rx), (_stop, stop)) = (bounded(capacity), bounded::<()>(0));
                let send_all = |count| {
                    for item in 0..count as u32 {
                        select! { send(tx, item) -> sent => assert!(sent.is_ok()), recv(stop) -> _ => break }
                    }
                };
                timed(
                    1,
                    items,
                    send_all,
                    || select! { recv(rx) -> item => keep(item), recv(stop) -> _ => {} },
                )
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
