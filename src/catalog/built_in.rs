//! The list of built-in queues. To add one, write its file in `strategy/queue/` and name it here.

use super::{
    Catalog, DEFAULT_BASELINE, Strategy,
    flavour::Flavour,
    plugin::{Calls, Plugin},
};
use crate::strategy::{
    name::WaitKind,
    queue::{
        About, array, channel, croupier, flume, locked::Locked, mutex, parking_lot, ring, seg, standard,
    },
};

/// The queues that a feature brings, with that feature.
pub const OPTIONAL: [(&str, &str); 7] = [
    ("tokio", "tokio"),
    ("kanal", "crates"),
    ("crossfire", "crates"),
    ("fanring", "crates"),
    ("rtrb", "crates"),
    ("thingbuf", "crates"),
    ("async-channel", "crates"),
];

/// The queues whose own docs promise only each sender's order.
const ORDER_BY_SENDER: [&str; 1] = ["fanring"];

impl Catalog {
    /// Whether the audit should hold `queue` to each sender's order alone, without being asked to.
    pub fn promises_order_by_sender(&self, queue: &str) -> bool {
        ORDER_BY_SENDER.contains(&queue) && self.queue(queue).is_some_and(|queue| !queue.is_plugged_in())
    }

    pub fn built_in() -> Catalog {
        let mut catalog = Catalog::default();
        let mut add = |about: &'static About, mut calls: Calls| {
            calls.each().for_each(|flavour| flavour.is_built_in = true);
            catalog.enlist(about.name, Some(about), calls);
        };
        add(&ring::ABOUT, Flavour::of_queue(ring::open).into());
        add(&array::ABOUT, Plugin::<array::Array>::new("").calls);
        add(&seg::ABOUT, Plugin::<seg::Seg>::new("").calls);
        add(&mutex::ABOUT, Plugin::<Locked<mutex::Standard>>::new("").batched().calls);
        add(&parking_lot::ABOUT, Plugin::<Locked<parking_lot::ParkingLot>>::new("").batched().calls);
        add(&channel::ABOUT, Plugin::<channel::Crossbeam>::new("").blocking().timed().calls);
        let flume = Plugin::<flume::Flume>::new("").blocking().timed();
        #[cfg(feature = "tokio")]
        let flume = flume.asynchronous();
        add(&flume::ABOUT, flume.calls);
        add(&standard::ABOUT, Plugin::<standard::Mpsc>::new("").blocking().calls);
        add(
            &croupier::ABOUT,
            Plugin::<croupier::Mpmc>::new("").batched().blocking().timed().asynchronous().calls,
        );
        #[cfg(feature = "tokio")]
        {
            use crate::strategy::queue::tokio;
            add(&tokio::ABOUT, Plugin::<tokio::Bounded>::new("").batched().blocking().asynchronous().calls);
            add(&tokio::ABOUT, Plugin::<tokio::Unbounded>::new("").batched().blocking().asynchronous().calls);
        }
        #[cfg(feature = "crates")]
        {
            use crate::strategy::queue::{async_channel, crossfire, fanring, kanal, rtrb, thingbuf};
            add(&kanal::ABOUT, Plugin::<kanal::Kanal>::new("").blocking().timed().asynchronous().calls);
            add(&crossfire::ABOUT, Plugin::<crossfire::Spsc>::new("").blocking().timed().calls);
            add(&crossfire::ABOUT, Plugin::<crossfire::Mpsc>::new("").blocking().timed().calls);
            add(&crossfire::ABOUT, Plugin::<crossfire::Mpmc>::new("").blocking().timed().calls);
            add(&crossfire::ABOUT, Plugin::<crossfire::SpscList>::new("").blocking().timed().calls);
            add(&crossfire::ABOUT, Plugin::<crossfire::MpscList>::new("").blocking().timed().calls);
            add(&crossfire::ABOUT, Plugin::<crossfire::MpmcList>::new("").blocking().timed().calls);
            add(&crossfire::ABOUT, Calls::only_async::<crossfire::AsyncSpsc>());
            add(&crossfire::ABOUT, Calls::only_async::<crossfire::AsyncMpsc>());
            add(&crossfire::ABOUT, Calls::only_async::<crossfire::AsyncMpmc>());
            add(&crossfire::ABOUT, Calls::only_async::<crossfire::AsyncSpscList>());
            add(&crossfire::ABOUT, Calls::only_async::<crossfire::AsyncMpscList>());
            add(&crossfire::ABOUT, Calls::only_async::<crossfire::AsyncMpmcList>());
            add(
                &fanring::ABOUT,
                Plugin::<fanring::Mpsc>::new("").batched().blocking().timed().asynchronous().calls,
            );
            add(&fanring::ABOUT, Plugin::<fanring::Mpmc>::new("").blocking().timed().calls.unordered());
            add(&rtrb::ABOUT, Plugin::<rtrb::Rtrb>::new("").batched().calls);
            add(&thingbuf::ABOUT, Plugin::<thingbuf::ForThreads>::new("").blocking().timed().calls);
            add(&thingbuf::ABOUT, Calls::only_async::<thingbuf::ForTasks>());
            add(
                &async_channel::ABOUT,
                Plugin::<async_channel::Smol>::new("").blocking().asynchronous().calls,
            );
        }

        let mutex = catalog.find(mutex::ABOUT.name).expect("it was just added");
        catalog.strategies.push(Strategy {
            name: DEFAULT_BASELINE.into(),
            wait: WaitKind::Monitor,
            flavours: vec![mutex.flavours[0].monitor()],
        });
        catalog
    }
}
