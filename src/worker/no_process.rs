//! Systems on which a worker cannot have a process of its own.

use std::{convert::Infallible, ffi::OsString, path::Path, sync::atomic::AtomicBool, time::Duration};

use super::{Lost, protocol::Introduction};
use crate::catalog::Catalog;

pub enum Child {}

impl Child {
    pub fn start(_program: &Path, _interrupt: &AtomicBool) -> Result<(Child, Introduction), Lost> {
        Err(Lost::Because("cannot be a worker, which needs Unix".into()))
    }

    pub fn ask<T>(
        &mut self,
        _job: &impl Sized,
        _patience: Duration,
        _interrupt: &AtomicBool,
    ) -> Result<T, Lost> {
        match *self {}
    }
}

pub fn worker_socket(_args: &[OsString]) -> Option<Infallible> {
    None
}

pub fn serve(socket: Infallible, _catalog: Result<Catalog, String>) -> ! {
    match socket {}
}
