//! The list of built-in queues. To add one, write its file in `strategy/queue/` and name it here.

use super::{Catalog, Strategy};
use crate::{
    plugin::{About, Plugin},
    strategy::{
        name::{DEFAULT_BASELINE, WaitKind},
        queue::{array, channel, croupier, flume, locked::Locked, mutex, parking_lot, ring, seg, standard},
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

impl Catalog {
    /// Our tests audit each built-in queue.
    fn add<C>(&mut self, about: &'static About, plugin: Plugin<C>) {
        self.enlist(plugin.about(about).already_audited().into(), false);
    }

    pub fn built_in() -> Catalog {
        let mut catalog = Catalog::default();
        catalog.add(&ring::ABOUT, Plugin::queue("ring", ring::open));
        catalog.add(&array::ABOUT, Plugin::<array::Array>::new("array"));
        catalog.add(&seg::ABOUT, Plugin::<seg::Seg>::new("seg"));
        catalog.add(&mutex::ABOUT, Plugin::<Locked<mutex::Standard>>::new("mutex").batched());
        catalog.add(
            &parking_lot::ABOUT,
            Plugin::<Locked<parking_lot::ParkingLot>>::new("parking-lot").batched(),
        );
        catalog.add(&channel::ABOUT, Plugin::<channel::Crossbeam>::new("channel").blocking().timed());
        let flume = Plugin::<flume::Flume>::new("flume").blocking().timed();
        #[cfg(feature = "tokio")]
        let flume = flume.asynchronous();
        catalog.add(&flume::ABOUT, flume);
        catalog.add(&standard::ABOUT, Plugin::<standard::Mpsc>::new("std").blocking().timed());
        let ours = Plugin::<croupier::Mpmc>::new("croupier");
        catalog.add(&croupier::ABOUT, ours.batched().blocking().timed().asynchronous());
        #[cfg(feature = "tokio")]
        {
            use crate::strategy::queue::tokio::{ABOUT, Bounded, Unbounded};
            catalog.add(&ABOUT, Plugin::<Bounded>::new("tokio").batched().blocking().asynchronous());
            catalog.add(&ABOUT, Plugin::<Unbounded>::new("tokio").batched().blocking().asynchronous());
        }
        #[cfg(feature = "crates")]
        {
            use crate::strategy::queue::{async_channel, crossfire::*, fanring, kanal, rtrb, thingbuf};
            catalog
                .add(&kanal::ABOUT, Plugin::<kanal::Kanal>::new("kanal").blocking().timed().asynchronous());
            catalog.add(&ABOUT, Plugin::<Spsc>::new("crossfire").blocking().timed());
            catalog.add(&ABOUT, Plugin::<Mpsc>::new("crossfire").blocking().timed());
            catalog.add(&ABOUT, Plugin::<Mpmc>::new("crossfire").blocking().timed());
            catalog.add(&ABOUT, Plugin::<SpscList>::new("crossfire").blocking().timed());
            catalog.add(&ABOUT, Plugin::<MpscList>::new("crossfire").blocking().timed());
            catalog.add(&ABOUT, Plugin::<MpmcList>::new("crossfire").blocking().timed());
            catalog.add(&ABOUT, Plugin::<AsyncSpsc>::only_asynchronous("crossfire"));
            catalog.add(&ABOUT, Plugin::<AsyncMpsc>::only_asynchronous("crossfire"));
            catalog.add(&ABOUT, Plugin::<AsyncMpmc>::only_asynchronous("crossfire"));
            catalog.add(&ABOUT, Plugin::<AsyncSpscList>::only_asynchronous("crossfire"));
            catalog.add(&ABOUT, Plugin::<AsyncMpscList>::only_asynchronous("crossfire"));
            catalog.add(&ABOUT, Plugin::<AsyncMpmcList>::only_asynchronous("crossfire"));
            let mpsc = Plugin::<fanring::Mpsc>::new("fanring").ordered_by_sender();
            catalog.add(&fanring::ABOUT, mpsc.batched().blocking().timed().asynchronous());
            catalog
                .add(&fanring::ABOUT, Plugin::<fanring::Mpmc>::new("fanring").unordered().blocking().timed());
            catalog.add(&rtrb::ABOUT, Plugin::<rtrb::Rtrb>::new("rtrb").batched());
            catalog.add(&thingbuf::ABOUT, Plugin::<thingbuf::ForThreads>::new("thingbuf").blocking().timed());
            catalog.add(&thingbuf::ABOUT, Plugin::<thingbuf::ForTasks>::only_asynchronous("thingbuf"));
            let smol = Plugin::<async_channel::Smol>::new("async-channel");
            catalog.add(&async_channel::ABOUT, smol.blocking().asynchronous());
        }

        let mutex = catalog.find("mutex").expect("it was just added");
        catalog.strategies.push(Strategy {
            name: DEFAULT_BASELINE.into(),
            wait: WaitKind::Monitor,
            flavours: vec![mutex.flavours[0].monitor()],
        });
        catalog
    }
}
