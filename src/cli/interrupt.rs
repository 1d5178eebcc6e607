//! Turns Ctrl-C and SIGTERM into a flag, for as long as a command has results to save.

use std::sync::{
    Arc, LazyLock, Mutex,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use croupier_core::sync::unpoisoned;
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

/// Shared with the signal handlers. Its atomics are SeqCst, as signal-hook's own accesses
/// are; neither is on a hot path.
struct SignalFlags {
    raised: Arc<AtomicBool>,
    /// While set, the signals end the process as usual. A handler cannot be taken down again.
    uncaught: Arc<AtomicBool>,
    /// How many `Interrupt` guards exist.
    catchers: Mutex<usize>,
}

static FLAGS: LazyLock<SignalFlags> = LazyLock::new(|| {
    let flags = SignalFlags { raised: Arc::default(), uncaught: Arc::default(), catchers: Mutex::new(0) };
    for signal in [SIGINT, SIGTERM] {
        // If a handler cannot be installed, the signal ends the process, and the last saved report remains.
        let _ = flag::register_conditional_default(signal, flags.uncaught.clone());
        let _ = flag::register(signal, flags.raised.clone());
    }
    flags
});

/// Makes a write past `ulimit -f` fail with an error, as on a full disk. By default it kills the process
/// without a message.
pub fn survive_the_file_size_limit() {
    #[cfg(unix)]
    {
        static CAUGHT: std::sync::Once = std::sync::Once::new();
        CAUGHT.call_once(|| drop(flag::register(signal_hook::consts::SIGXFSZ, Arc::default())));
    }
}

/// A guard: while one exists, the signals set a flag instead of ending the process.
pub struct Interrupt(());

impl Interrupt {
    pub fn catch() -> Interrupt {
        let mut catchers = unpoisoned(FLAGS.catchers.lock());
        *catchers += 1;
        FLAGS.uncaught.store(false, SeqCst);
        Interrupt(())
    }

    pub fn flag(&self) -> &AtomicBool {
        &FLAGS.raised
    }
}

impl Drop for Interrupt {
    fn drop(&mut self) {
        let mut catchers = unpoisoned(FLAGS.catchers.lock());
        *catchers -= 1;
        if *catchers == 0 {
            FLAGS.uncaught.store(true, SeqCst);
            FLAGS.raised.store(false, SeqCst);
        }
    }
}
