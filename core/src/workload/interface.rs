//! What the harness asks of a workload.

use super::{Axis, Case, oneshot::Oneshot, script::Scripted, shared::Port};
use crate::{
    adapter::Layout,
    measure::{Meter, Metric, MoveCount, Trial},
    spec::Seed,
    threads::{ThreadError, Violation},
};

/// All that the harness knows of a workload before it plays. A *game* has shared lanes, in which every
/// thread holds both ends, and a *load* has lanes that go one way.
pub struct Workload {
    /// What `--game` and a report call it.
    pub name: &'static str,
    pub words: Words,
    /// The axes that it has beyond those that all workloads have.
    pub axes: &'static [Axis],
    pub defaults: Defaults,
    /// The histogram whose p99 is judged, unless there is a rate.
    pub main_metric: Metric,
    /// A histogram whose p99 the table also shows.
    pub second_metric: Option<Metric>,
    /// Refuses a case that cannot be played.
    pub check: fn(&Case) -> anyhow::Result<()>,
    /// What a reader of this case's figures should know.
    pub caution: fn(&Case) -> Option<&'static str>,
    pub roles: fn(&Case) -> Roles,
    /// What a timeline calls each of a table's threads.
    pub thread_name: fn(&Case, usize) -> String,
    /// One for each of a table's lanes.
    pub layouts: fn(&Case) -> Vec<Layout>,
    pub cost: fn(&Case) -> Cost,
    /// The flag says whether the queue may reorder.
    pub new_table: fn(Case, Seeds, bool) -> Box<dyn Table>,
}

/// What the threads of one table share in one trial. A trial has one table, unless `--tables` asks for more.
pub trait Table: Send + Sync {
    /// What `thread` times.
    fn metrics(&self, thread: usize) -> &'static [Metric];

    /// What `thread` is to do. It may end by finding a lane closed.
    fn part(&self, thread: usize, meter: &mut Meter) -> Part<'_>;

    /// The moves so far of each player or receiver.
    fn move_counts(&self) -> Vec<MoveCount>;

    /// Has `settle` give the trial its `peak_len`, which slows it.
    fn watch_depth(&mut self) {}

    /// The seed of the game in play.
    fn playing(&self) -> Seed;

    /// Checks the table's ledger once every thread has left, and adds this workload's own figures to
    /// `trial`, which has those of the tables before it.
    fn settle(&self, trial: &mut Trial) -> Result<(), Violation>;
}

/// What one thread does in a trial.
pub enum Part<'a> {
    /// In a game it runs a loop, with a port to each of the layouts. A player waits for its moves on one of them.
    Game { play: Box<GameLoop<'a>>, moves_come_on: Option<usize> },
    /// In a load it follows a script.
    Load(Scripted<'a>),
    /// Or it opens channels of its own.
    Oneshot(&'a Oneshot),
}

type GameLoop<'a> = dyn Fn(&mut [Box<dyn Port + '_>], &mut Meter) -> Result<(), ThreadError> + 'a;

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

/// The words that reports use for a workload. Nouns are singular, and take an `s`.
pub struct Words {
    /// What happens and what a move is, for a newcomer.
    pub summary: &'static str,
    pub a_move: &'static str,
    /// What N counts.
    pub taker: &'static str,
    /// What T and a rate count.
    pub unit: &'static str,
}

/// What a sweep plays when its options do not say.
pub struct Defaults {
    pub n: &'static [usize],
    pub t: &'static [u64],
    pub capacity: usize,
    /// Those that this build lacks are left out.
    pub strategies: &'static [&'static str],
}

/// How many threads a table has, and what the first of them do. They are numbered from 0.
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

    pub fn dealer_or_player(thread: usize) -> String {
        if thread == 0 { "dealer".into() } else { format!("player {thread}") }
    }
}

/// The work in one game, from which its time is forecast.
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
