//! The list of built-in queues. To add one, write its file in `strategy/queue/` and name it here.

use super::{
    Catalog, DEFAULT_BASELINE, Strategy,
    flavour::Flavour,
    plugin::{Calls, Plugin},
};
use crate::strategy::{
    queue::{About, array, channel, flume, locked::Locked, mutex, parking_lot, ring, seg, standard},
    wait::ADAPTIVE,
};

impl Catalog {
    pub fn built_in() -> Catalog {
        let mut catalog = Catalog::default();
        let mut add = |about: &'static About, mut calls: Calls| {
            calls.each().for_each(|flavour| flavour.is_known = true);
            catalog.enlist(about.name, Some(about), calls);
        };
        add(&ring::ABOUT, Flavour::of_queue(ring::open).into());
        add(&array::ABOUT, Plugin::<array::Array>::new("").calls);
        add(&seg::ABOUT, Plugin::<seg::Seg>::new("").calls);
        add(&mutex::ABOUT, Plugin::<Locked<mutex::Standard>>::new("").calls);
        add(&parking_lot::ABOUT, Plugin::<Locked<parking_lot::ParkingLot>>::new("").calls);
        add(&channel::ABOUT, Plugin::<channel::Crossbeam>::new("").blocking().calls);
        add(&flume::ABOUT, Plugin::<flume::Flume>::new("").blocking().calls);
        add(&standard::ABOUT, Plugin::<standard::Mpsc>::new("").blocking().calls);

        let mutex = catalog.find(mutex::ABOUT.name).expect("it was just added");
        catalog.strategies.push(Strategy {
            name: DEFAULT_BASELINE.into(),
            about_wait: "the textbook monitor: free when idle, a system call for each wake-up",
            wait: &ADAPTIVE,
            flavours: vec![mutex.flavours[0].monitor()],
        });
        catalog
    }
}
