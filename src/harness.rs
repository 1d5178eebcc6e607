//! Defines `Harness`, the public entry point, which runs the command line with a user's queues added.

use std::{ffi::OsString, process::ExitCode};

use anyhow::Result;
use croupier_core::{
    adapter::{Queue, Setup},
    catalog::Catalog,
    plugin::Plugin,
};

/// The `croupier` program, with your own queues beside the built-in ones.
///
/// ```
/// use std::{process::ExitCode, sync::Arc};
///
/// use crossbeam_queue::ArrayQueue;
///
/// struct Mine(Arc<ArrayQueue<u32>>);
///
/// impl croupier::Queue for Mine {
///     fn try_push(&mut self, token: u32) -> Result<(), u32> {
///         self.0.push(token)
///     }
///
///     fn try_pop(&mut self) -> Option<u32> {
///         self.0.pop()
///     }
/// }
///
/// let exit = croupier::Harness::new()
///     .queue("mine", |setup: &croupier::Setup| {
///         let shared = Arc::new(ArrayQueue::new(setup.capacity));
///         move |_thread: usize| Mine(shared.clone())
///     })
///     .run(["play", "4", "10", "--zero-sleep", "--strategy", "mine/park"]);
/// assert_eq!(exit, ExitCode::SUCCESS);
/// ```
#[must_use]
pub struct Harness {
    /// Or why a queue could not be added.
    pub(crate) catalog: Result<Catalog>,
}

impl Harness {
    /// A harness with the built-in queues.
    pub fn new() -> Harness {
        Harness { catalog: Ok(Catalog::built_in()) }
    }

    /// Adds a queue, which pairs with every wait as `NAME/WAIT` and joins the default sweep.
    ///
    /// `open` is called once for each queue that is needed. What it returns is called on each
    /// thread, with that thread's number (0 is the dealer), and gives that thread's handle.
    ///
    /// It takes the place of a built-in queue of that name, but for those of the first release. If
    /// the name is one of those or already plugged in, is empty or `all`, or holds `/`, `,`, `#` or a control character, then
    /// running the harness says so and exits with 2.
    pub fn queue<H, Q>(self, name: &str, open: impl Fn(&Setup) -> H + Send + Sync + 'static) -> Harness
    where
        H: Fn(usize) -> Q + Send + Sync + 'static,
        Q: Queue + 'static,
    {
        self.channel(Plugin::queue(name, open))
    }

    /// Adds a channel, which plays every workload whose shape it has, and joins the default sweeps.
    ///
    /// Names are as for [`queue`](Harness::queue), but several plug-ins may share one.
    pub fn channel<C>(self, plugin: Plugin<C>) -> Harness {
        Harness {
            catalog: self.catalog.and_then(|mut catalog| catalog.plug_in(plugin.into()).map(|()| catalog)),
        }
    }

    /// Runs this process's command line.
    ///
    /// The `--bench` that `cargo bench` appends is ignored; with nothing else, it runs `sweep`.
    /// As a `harness = false` target under `cargo test` or nextest, it audits each added queue.
    ///
    /// Trials and audits run in workers, which are this executable started again, so everything in
    /// your `main` before this call runs again in each. `--in-process` turns that off.
    ///
    /// ```no_run
    /// fn main() -> std::process::ExitCode {
    ///     croupier::Harness::new().main()
    /// }
    /// ```
    #[must_use]
    pub fn main(self) -> ExitCode {
        crate::cli::main(self.catalog, std::env::args_os().skip(1).collect()).into()
    }

    /// Runs the command in `args`, which do not include the program's name.
    ///
    /// It stays in this process, so it can be called from a test, whose runner captures its output.
    ///
    /// The code is 0 for success, 1 for a finding, 2 for bad input or an I/O error, and 130 after
    /// an interrupt.
    ///
    /// ```
    /// let exit = croupier::Harness::new().run(["play", "1", "10"]);
    /// assert_eq!(exit, std::process::ExitCode::from(2));
    /// ```
    #[must_use]
    pub fn run(self, args: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        crate::cli::run(self.catalog, args.into_iter().map(Into::into).collect(), None).into()
    }
}

impl Default for Harness {
    fn default() -> Harness {
        Harness::new()
    }
}
