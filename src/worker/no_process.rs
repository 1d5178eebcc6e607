//! Stands in for `child.rs` and `serve.rs` on systems where a worker cannot have a process of its own.

use std::{convert::Infallible, ffi::OsString, path::Path, sync::atomic::AtomicBool, time::Duration};

use super::{Handler, NoReply, protocol::Introduction};
use crate::catalog::Catalog;

/// A `Child` would be a worker process, but this system can have none.
pub enum Child {}

pub type BuildId = [Option<bool>; 2];

pub fn limit_workers_output(_lines: usize) {}

impl Child {
    pub fn id(&self) -> u32 {
        match *self {}
    }

    pub fn build_id(&self, _program: Option<&Path>) -> BuildId {
        match *self {}
    }

    pub fn start(
        _program: Option<&Path>,
        _variables: &[(&str, &str)],
        _interrupt: &AtomicBool,
    ) -> Result<(Child, Introduction), NoReply> {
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

pub fn worker_socket(_args: &[OsString]) -> Option<Infallible> {
    None
}

pub fn serve(socket: Infallible, _catalog: Result<Catalog, String>, _handlers: &[Handler]) -> ! {
    match socket {}
}
