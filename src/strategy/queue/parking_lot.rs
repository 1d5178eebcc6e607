use std::{collections::VecDeque, ops::DerefMut};

use parking_lot::Mutex;

use super::{
    About, Setup,
    locked::{self, Handle, Lock},
};

pub const ABOUT: About = About {
    name: "parking-lot",
    trade: "a VecDeque behind parking_lot's Mutex: yields before it sleeps, and is fair in the end",
    progress: "blocking: a thread stopped while it holds the lock holds the others up",
};

pub fn open(setup: &Setup) -> impl Fn(usize) -> Handle<Mutex<VecDeque<u32>>> + use<> {
    locked::open(setup)
}

impl<T> Lock<T> for Mutex<T> {
    #[inline]
    fn lock(&self) -> impl DerefMut<Target = T> {
        self.lock()
    }
}
