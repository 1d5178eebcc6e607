//! Where an audit was asked for, which decides how its worker is started and how its advice is worded.

use croupier_core::{adapter::Order, spec::duration};
use shell_words::quote;

use crate::search::SearchOptions;

#[derive(Clone, Copy, PartialEq)]
pub enum Invocation {
    /// A call of `Audit::run` in a user's test or program.
    Code,
    /// The command `audit`.
    Command,
    /// A bench that `cargo test` runs.
    BenchAsTest,
}

impl Invocation {
    /// Where a bench under `cargo test` finds the queues that may reorder. Cargo would give a flag to the other tests too.
    pub const ALLOW_REORDER: &str = "CROUPIER_ALLOW_REORDER";

    /// Words the command line's options in `text` as the methods of `Audit`, for a reader who calls those.
    pub(crate) fn reword(self, text: &str) -> String {
        match self {
            Invocation::Code => text.replace("--for", ".time(..)").replace("--lock-free", ".lock_free()"),
            _ => text.into(),
        }
    }

    /// How to say that `queue` keeps only each sender's order.
    pub(crate) fn allow_reorder(self, queue: &str) -> String {
        match self {
            Invocation::Code => ".allow_reorder()".into(),
            Invocation::Command => "--allow-reorder".into(),
            Invocation::BenchAsTest => format!("{}={}", Invocation::ALLOW_REORDER, quote(queue)),
        }
    }

    /// How to play a schedule again. It is of one executable, which `cargo bench` would not build.
    pub(crate) fn replay(self, schedule: &str) -> String {
        match self {
            Invocation::Code => format!("add .replay(\"{schedule}\")"),
            _ => format!("{} audit --replay {schedule}", this_program()),
        }
    }

    /// How to make the same search again.
    pub(crate) fn same_search(self, queue: &str, options: &SearchOptions) -> String {
        let SearchOptions { seed, time, order, must_be_lock_free, preemptions, .. } = options;
        let mut command = match self {
            Invocation::Code => return format!("add .seed({seed})"),
            Invocation::BenchAsTest => format!("cargo bench -- audit {} --seed {seed}", quote(queue)),
            Invocation::Command => {
                let time = duration::spell(time.as_nanos() as u64);
                format!("{} audit {} --seed {seed} --for {time}", this_program(), quote(queue))
            }
        };
        command.extend((*order != Order::Total).then_some(" --allow-reorder"));
        command.extend(must_be_lock_free.then_some(" --lock-free"));
        command.extend((*preemptions != 1).then(|| format!(" --preemptions {preemptions}")));
        command
    }
}

/// How this program was started, quoted for a shell.
fn this_program() -> String {
    quote(&std::env::args_os().next().unwrap_or("croupier".into()).to_string_lossy()).into()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use croupier_core::spec::Seed;

    use super::*;

    #[test]
    fn the_same_search_keeps_its_seed_and_its_order() {
        let again = |order| {
            let options = SearchOptions::new(Seed(7), Duration::from_secs(1), order);
            Invocation::BenchAsTest.same_search("mine", &options)
        };
        assert_eq!(again(Order::Total), "cargo bench -- audit mine --seed 7");
        assert_eq!(again(Order::BySender), "cargo bench -- audit mine --seed 7 --allow-reorder");
    }
}
