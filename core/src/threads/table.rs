//! Runs the threads of one table, and turns their panics into errors.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::OnceLock,
    thread,
};

use super::ThreadError;
use crate::adapter::queue_panicked;

/// The stack size of a trial's threads. A thousand stacks of the default 2 MiB would strain a limit on
/// address space.
pub const STACK_BYTES: usize = 512 << 10;

/// Runs `part(0)` on this thread, and each other part on a thread of its own. When a part fails, `close` is
/// called to stop the others. Returns the first failure.
pub fn run_table(
    threads: usize,
    part: &(dyn Fn(usize) -> Result<(), ThreadError> + Sync),
    close: &(dyn Fn(&ThreadError) + Sync),
) -> Result<(), ThreadError> {
    let failure = OnceLock::new();
    let fail = |error| close(failure.get_or_init(|| error));
    let run = |thread| match catch_panic(&mut || part(thread)) {
        Ok(()) | Err(ThreadError::Closed) => {}
        Err(error) => fail(error),
    };
    thread::scope(|scope| {
        let start_player = |player| {
            let builder = thread::Builder::new().name(format!("player-{player}")).stack_size(STACK_BYTES);
            let started =
                check_free_memory(player).and_then(|()| builder.spawn_scoped(scope, move || run(player)));
            started
                .map(drop)
                .map_err(|error| refused(&format!("player thread {player} of {}", threads - 1), error))
        };
        match (1..threads).try_for_each(start_player) {
            Ok(()) => run(0),
            Err(error) => fail(error),
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// Checks that `threads` threads could each allocate, because a thread that starts and then cannot allocate
/// aborts the process. The memory is never touched.
fn check_free_memory(threads: usize) -> std::io::Result<()> {
    let mut probe = Vec::<u8>::new();
    probe.try_reserve_exact((32 << 20) + threads * (256 << 10))?;
    std::hint::black_box(probe);
    Ok(())
}

/// Makes the error for a thread that the system would not start.
pub fn refused(what: &str, error: impl std::fmt::Display) -> ThreadError {
    ThreadError::Refused(format!(
        "the system refused {what}: {error}; use fewer threads, or raise the limits on threads and memory (ulimit -u, ulimit -v)"
    ))
}

/// Runs `call`. A panic inside a queue becomes a `Fault`, and any other is reported as croupier's own
/// failure.
pub fn catch_panic<T>(call: &mut dyn FnMut() -> Result<T, ThreadError>) -> Result<T, ThreadError> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let message = literal.or(payload.downcast_ref::<String>().map(String::as_str));
        let message = message.unwrap_or("no message");
        Err(match queue_panicked() {
            true => ThreadError::Fault(format!("the queue panicked: {message}")),
            false => ThreadError::Refused(format!(
                "croupier itself failed, through no fault of the queue: {message}"
            )),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapter::in_queue;

    #[test]
    fn only_a_panic_inside_a_queue_is_blamed_on_it() {
        let queue = || -> Result<(), ThreadError> { panic!("theirs") };
        let inside = catch_panic::<()>(&mut || in_queue!(queue()));
        assert_eq!(inside, Err(ThreadError::Fault("the queue panicked: theirs".into())));
        let outside = catch_panic::<()>(&mut || panic!("{}", in_queue!("ours")));
        assert!(matches!(outside, Err(ThreadError::Refused(cause)) if cause.starts_with("croupier itself")));
    }
}
