//! Stands in on systems where a queue cannot be stepped.

use super::{Alertness, Pace, Stop};
use crate::stepping::StepError;

/// There can be no `Machine` here.
pub enum Machine {}

impl Machine {
    pub const OBSTACLE: Option<&str> = Some("that needs Linux with glibc on x86-64");

    pub fn attach(
        _process: u32,
        _threads: &[u32],
        _untraced: usize,
        _cpu: Option<usize>,
    ) -> Result<Machine, StepError> {
        Err(StepError::GaveUp)
    }

    pub fn run(&mut self, _thread: usize, _pace: Pace) -> Result<Stop, StepError> {
        match *self {}
    }

    pub fn detach(&mut self) -> Result<(), StepError> {
        Ok(())
    }

    pub fn answer(&mut self, _thread: usize, _answer: u32) {}

    pub fn alertness(&self, _thread: usize) -> Alertness {
        match *self {}
    }

    pub fn pass_time(&mut self, _ns: u64) {}

    pub fn check_for_own_threads(&self) -> Result<(), StepError> {
        match *self {}
    }
}

pub struct Symbols;

impl Symbols {
    pub fn load() -> Symbols {
        Symbols
    }

    pub fn place(&self, _addresses: &[u64]) -> String {
        String::new()
    }
}

pub fn set_traps() -> impl Sized {}
