//! Card Matching Fight. Each thread has an inbox lane, the turn is a token put into the next
//! inbox, and the deck is one more lane.

pub mod faithful;
mod ledger;
mod message;
mod round;
mod timed;

use timed::Cards;

use super::{Axis, Cost, Defaults, Roles, Words, Workload};
use crate::{adapter::Layout, measure::Metric, spec::limits};

const DECK_SIZE: usize = 52;

/// 0 to 51. Cards of one rank stay distinct, so that the audit can miss none.
type Card = u8;

fn rank(card: Card) -> u8 {
    card % 13 + 1
}

/// A drawn card matches the one held about 3 times in 51.
const TURNS_PER_ROUND: f64 = 17.0;

pub const WORKLOAD: Workload = Workload {
    name: "cards",
    words: Words {
        summary: "N players take turns to draw from one deck until one holds a pair. The turn passes from thread to thread through a queue, so only one plays at a time.",
        a_move: "turn",
        taker: "player",
        unit: "round",
    },
    axes: &[Axis::N],
    defaults: Defaults {
        n: &[3],
        t: &[100],
        capacity: 0,
        strategies: &["array/adaptive", "mutex/adaptive", "mutex/condvar"],
    },
    main_metric: Metric::Handoff,
    second_metric: None,
    check: |case| match case.rate {
        Some(_) => anyhow::bail!("the card game has no stream of numbers to schedule; leave out --rate"),
        None => limits::check_card_players(case.n as u64).map(drop),
    },
    caution: |_| None,
    roles: |case| Roles::dealer_and(case.n),
    thread_name: |_, thread| Roles::dealer_or_player(thread),
    // The dealer's inbox, each player's, and the deck. The dealer gets back every hand, and a
    // player's card can be followed at once by the turn.
    layouts: |case| {
        let lane = |capacity| Layout::shared(case.n + 1, capacity);
        [vec![lane(case.n + 1)], vec![lane(2); case.n], vec![lane(DECK_SIZE)]].concat()
    },
    cost: |case| {
        let moves = case.t as f64 * TURNS_PER_ROUND;
        Cost { moves, mean_number: 7.0, at_once: 1, is_serial: true, hand_overs: moves / 2.0 }
    },
    new_table: |case, seeds, _| Box::new(Cards::new(case, seeds)),
};
