//! Stands in for `child.rs` and `serve.rs` on systems where a worker cannot have a process of its own.

use std::{path::Path, sync::atomic::AtomicBool, time::Duration};

use super::{Handler, Launch, NoReply};

pub enum Child {}

pub type BuildId = [Option<bool>; 2];

impl Child {
    pub fn id(&self) -> u32 {
        match *self {}
    }

    pub fn build_id(&self, _program: Option<&Path>) -> BuildId {
        match *self {}
    }

    pub fn start<I>(_launch: &Launch, _interrupt: &AtomicBool) -> Result<(Child, I), NoReply> {
        Err(NoReply::Because("cannot be a worker, which needs Unix".into()))
    }

    pub fn ask<T>(
        &mut self,
        _request: &str,
        _limit: Duration,
        _interrupt: &AtomicBool,
    ) -> Result<T, NoReply> {
        match *self {}
    }
}

pub struct Parent(std::convert::Infallible);

impl Parent {
    pub fn connect() -> Option<Parent> {
        None
    }

    pub fn assignment<T>(&self) -> Option<T> {
        match self.0 {}
    }

    pub fn serve<S>(&self, _subject: &S, _handlers: &[Handler<S>]) -> ! {
        match self.0 {}
    }
}
