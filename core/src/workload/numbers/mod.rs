//! The number game: a dealer, N players and one FIFO.

pub mod faithful;
mod ledger;
mod pacer;
pub mod rules;
pub mod seat;
pub mod simulate;
mod stamps;
pub mod tally;
mod timed;
mod virtual_table;
pub mod wording;

pub use timed::Numbers;

use super::{Axis, Cost, Defaults, Roles, Words, Workload};
use crate::{adapter::Layout, measure::Metric, spec::limits};

pub const WORKLOAD: Workload = Workload {
    name: "numbers",
    words: Words {
        summary: "A dealer feeds numbers into one short queue. N players take them out, and put most of them back smaller. A move is one number taken.",
        a_move: "move",
        taker: "player",
        unit: "number",
    },
    axes: &[Axis::N, Axis::Rate],
    defaults: Defaults {
        n: &[2, 4, 8, 16],
        t: &[100, 10_000],
        capacity: 0,
        strategies: &[
            "array/adaptive",
            "mutex/adaptive",
            "mutex/condvar",
            "croupier/recv",
            "channel/recv",
            "crossfire/recv",
        ],
    },
    main_metric: Metric::Take,
    second_metric: Some(Metric::Queued),
    check: |case| limits::check_players(case.n as u64).map(drop),
    caution: |case| {
        (case.n >= 40)
            .then_some("From N = 40 on nothing is put back, so those cases are a different workload.")
    },
    roles: |case| Roles::dealer_and(case.n),
    thread_name: |_, thread| Roles::dealer_or_player(thread),
    layouts: |case| vec![Layout::shared(case.n + 1, rules::most_in_play(case.n))],
    cost: |case| {
        let moves_a_number = rules::expected_cost(case.n, |_| 1.0);
        Cost {
            moves: case.t as f64 * moves_a_number,
            mean_number: rules::expected_cost(case.n, f64::from) / moves_a_number,
            at_once: case.n.min(case.t as usize),
            is_serial: false,
            hand_overs: case.t as f64 / (case.n + 1) as f64,
        }
    },
    new_table: |case, seeds, _| Box::new(Numbers::new(case, seeds)),
};
