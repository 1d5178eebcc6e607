//! What travels through an inbox, packed into a token.

use super::{Card, DECK_SIZE};
use crate::threads::ThreadError;

pub const LUCK_BITS: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Message {
    /// A player's card, with the seed of its discards in this round.
    Dealt {
        card: Card,
        luck: u32,
    },
    Turn,
    Over {
        winner: usize,
    },
    /// A card from a player's hand, for the dealer.
    Returned {
        card: Card,
        player: usize,
    },
}

impl Message {
    #[inline]
    pub fn token(self) -> u32 {
        let (kind, card, detail) = match self {
            Message::Dealt { card, luck } => (0, card, luck),
            Message::Turn => (1, 0, 0),
            Message::Over { winner } => (2, 0, winner as u32),
            Message::Returned { card, player } => (3, card, player as u32),
        };
        detail << 8 | u32::from(card) << 2 | kind
    }

    #[inline]
    pub fn read(token: u32, players: usize) -> Result<Message, ThreadError> {
        let card = card(token >> 2 & 63)?;
        let detail = token >> 8;
        let seated = (1..=players).contains(&(detail as usize));
        match token & 3 {
            0 => Ok(Message::Dealt { card, luck: detail }),
            1 if token == 1 => Ok(Message::Turn),
            2 if seated => Ok(Message::Over { winner: detail as usize }),
            3 if seated => Ok(Message::Returned { card, player: detail as usize }),
            _ => Err(not_in_play(token)),
        }
    }
}

#[inline]
pub fn card(token: u32) -> Result<Card, ThreadError> {
    if (token as usize) < DECK_SIZE { Ok(token as Card) } else { Err(not_in_play(token)) }
}

#[cold]
pub fn not_in_play(token: u32) -> ThreadError {
    ThreadError::Fault(format!("a pop returned token {token}, which is not in play"))
}
