//! Card Matching Fight. Each thread has an inbox lane, the turn is a token put into the next
//! inbox, and the deck is one more lane.

pub mod faithful;
mod message;
mod round;
pub mod timed;

use crate::strategy::Setup;

const DECK_SIZE: usize = 52;

/// 0 to 51. Cards of one rank stay distinct, so that the audit can miss none.
type Card = u8;

fn rank(card: Card) -> u8 {
    card % 13 + 1
}

/// The dealer's inbox, each player's, and the deck.
pub fn setups(players: usize) -> Vec<Setup> {
    let lane = |capacity| Setup { capacity, threads: players + 1 };
    // The dealer gets back every hand. A player's card can be followed at once by the turn.
    [vec![lane(players + 1)], vec![lane(2); players], vec![lane(DECK_SIZE)]].concat()
}
