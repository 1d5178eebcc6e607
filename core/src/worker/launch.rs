//! How a worker process is started.

use std::{
    ffi::OsString,
    io::Write,
    path::PathBuf,
    sync::{Arc, atomic::AtomicUsize},
};

/// Either this argument or `VARIABLE` makes a program a sweep's worker, since a wrapper script may pass on only one.
pub const ARGUMENT: &str = "--serve-as-worker";
pub const VARIABLE: &str = "CROUPIER_WORKER";

/// A command that leads to [`Parent::serve`](super::Parent::serve), and what becomes of its standard error.
#[derive(Clone)]
pub struct Launch {
    /// `None` is this executable.
    pub program: Option<PathBuf>,
    pub args: Vec<OsString>,
    pub variables: Vec<(&'static str, &'static str)>,
    /// A line that the worker reads before it speaks.
    pub assignment: Option<String>,
    pub print: fn(&[u8]),
    /// How many more lines are printed, from all these workers together. Relaxed: it carries no data.
    pub lines_left: Arc<AtomicUsize>,
}

impl Launch {
    /// For a program that calls `Harness::main`.
    pub fn harness(program: Option<PathBuf>) -> Launch {
        Launch {
            program,
            args: vec![ARGUMENT.into()],
            variables: vec![(VARIABLE, "1")],
            assignment: None,
            print: |line| drop(std::io::stderr().write_all(line)),
            lines_left: Arc::new(usize::MAX.into()),
        }
    }
}
