//! What the harness asks of a workload.

use std::any::Any;

use crossbeam_utils::CachePadded;

use super::{Axis, Case};
use crate::{
    measure::{Meter, Metric, MoveCount},
    spec::Seed,
    strategy::{Layout, Port},
    threads::ThreadError,
};

/// A workload's loops. A value of the type is one table, in one trial.
pub trait Workload: Table {
    const ABOUT: About;
    /// A game sends bare tokens, over lanes that are shared.
    const IS_GAME: bool;

    /// One thread's whole part, with a port for each of its layouts. It may end by finding a lane closed.
    fn play<P: Port>(
        &self,
        thread: usize,
        ports: &mut [CachePadded<P>],
        meter: &mut Meter,
    ) -> Result<(), ThreadError>;

    /// The same part, with each wait awaited. Games have none.
    #[cfg(feature = "tokio")]
    fn play_as_task<P: crate::strategy::lane::TaskPort>(
        &self,
        _task: usize,
        _ports: &mut [CachePadded<P>],
        _meter: &mut Meter,
    ) -> impl Future<Output = Result<(), ThreadError>> + Send {
        async { unreachable!("tasks play no game") }
    }
}

/// What the supervisor can ask of a table.
pub trait Table: Any + Send + Sync {
    /// What `thread` times.
    fn metrics(&self, thread: usize) -> &'static [Metric];

    /// One for each player or receiver.
    fn pulses(&self) -> Vec<MoveCount>;

    /// The seed of the game in play.
    fn playing(&self) -> Seed;

    /// Checks the books, once every thread has left.
    fn settle(&self) -> Result<Record, String>;
}

/// What a table played, beyond its moves.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub dealt_sum: u64,
    pub score_sum: u64,
    pub misses: u64,
    /// Stretches of receiving that were watched, and those in which no sender moved.
    pub watched: u64,
    pub uncontended: u64,
}

/// Which games a table plays: every `step`-th of a repetition's sequence, from `first`.
#[derive(Clone, Copy)]
pub struct Seeds {
    pub sequence: Seed,
    pub first: u64,
    pub step: u64,
    pub games: u64,
}

impl Seeds {
    pub fn of_game(self, game: u64) -> Seed {
        self.sequence.child(self.first + game * self.step)
    }

    pub fn iter(self) -> impl Iterator<Item = Seed> {
        (0..self.games).map(move |game| self.of_game(game))
    }
}

pub struct About {
    pub name: &'static str,
    pub words: Words,
    /// Those that it has beyond the ones that all workloads have.
    pub axes: &'static [Axis],
    pub defaults: Defaults,
    /// The histogram whose p99 is judged, unless there is a rate.
    pub main_metric: Metric,
    /// One whose p99 the table also shows.
    pub second_metric: Option<Metric>,
    /// Refuses a case that cannot be played.
    pub check: fn(&Case) -> Result<(), String>,
    /// What a reader of this case's figures should know.
    pub caution: fn(&Case) -> Option<&'static str>,
    pub roles: fn(&Case) -> Roles,
    pub layouts: fn(&Case) -> Vec<Layout>,
    pub cost: fn(&Case) -> Cost,
    /// The flag says whether the queue may reorder.
    pub set_table: fn(Case, Seeds, bool) -> Box<dyn Table>,
}

/// Nouns are singular, and take an `s`.
pub struct Words {
    /// What happens and what a move is, for a newcomer.
    pub summary: &'static str,
    pub a_move: &'static str,
    /// What N counts.
    pub taker: &'static str,
    /// What T and a rate count.
    pub unit: &'static str,
}

pub struct Defaults {
    pub n: &'static [usize],
    pub t: &'static [u64],
    pub capacity: usize,
    pub strategies: &'static [&'static str],
}

/// A table's threads, numbered from 0.
pub struct Roles {
    pub threads: usize,
    /// The first this many feed the others, and `--pin dealer` keeps them apart.
    pub feeders: usize,
    /// The timed span ends when the first this many have finished.
    pub leaders: usize,
}

impl Roles {
    pub fn dealer_and(players: usize) -> Roles {
        Roles { threads: players.saturating_add(1), feeders: 1, leaders: 1 }
    }
}

/// Enough to forecast one game's time.
pub struct Cost {
    pub moves: f64,
    /// The mean of the x that `--work` is given.
    pub mean_number: f64,
    /// How many moves can be under way at once.
    pub at_once: usize,
    /// Every move waits for another thread's.
    pub is_serial: bool,
    /// How often threads that shared one core would have to change places.
    pub hand_overs: f64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_share_out_one_sequence() {
        let seeds =
            |first, step, games| Seeds { sequence: Seed(7), first, step, games }.iter().collect::<Vec<_>>();
        let all = seeds(0, 1, 4);
        assert_eq!((seeds(0, 2, 2), seeds(1, 2, 2)), (vec![all[0], all[2]], vec![all[1], all[3]]));
    }
}
