use std::{collections::VecDeque, ops::DerefMut, sync::Mutex};

use super::{
    About, Setup,
    locked::{self, Handle, Lock},
};
use crate::sync::unpoisoned;

pub const ABOUT: About = About {
    name: "mutex",
    trade: "a VecDeque behind the standard Mutex: the simplest, and sleeps when contended",
    progress: "blocking: a thread stopped while it holds the lock holds the others up",
};

pub fn open(setup: &Setup) -> impl Fn(usize) -> Handle<Mutex<VecDeque<u32>>> + use<> {
    locked::open(setup)
}

impl<T> Lock<T> for Mutex<T> {
    #[inline]
    fn lock(&self) -> impl DerefMut<Target = T> {
        unpoisoned(self.lock())
    }
}
