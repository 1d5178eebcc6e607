//! The dealer's and the players' parts, shared by the printed game and the timed one.
//!
//! `ports` are one thread's ends of the workload's lanes, so a thread's inbox has its number. Their
//! calls are virtual, since a turn is a hand-over between threads, which costs a hundred times as much.

use super::{
    Card, DECK_SIZE,
    ledger::check_deck,
    message::{self, LUCK_BITS, Message, not_in_play},
    rank,
};
use crate::{
    spec::{Dice, Seed},
    threads::ThreadError,
    workload::shared::Port,
};

/// What a thread has just done. It is seen before any other thread can act on it.
pub enum Event<'a> {
    Shuffled,
    Dealt {
        player: usize,
        card: Card,
    },
    Stacked {
        deck: &'a [Card],
    },
    TurnBegan {
        held: Card,
    },
    Drew {
        drawn: Card,
    },
    Discarded {
        card: Card,
        kept: Card,
    },
    Won {
        card: Card,
    },
    Completed {
        won: bool,
    },
    /// `hands` are each player's cards in turn, as (player, card).
    Collected {
        hands: &'a [(usize, Card)],
        deck: &'a [Card],
    },
}

/// Is told of each step of a round, to print it or to time it.
pub trait Observer {
    fn see(&mut self, event: Event) -> Result<(), ThreadError>;
}

const DEALER: usize = 0;

/// Deals `rounds` rounds, and checks after each that all 52 cards have come back.
pub fn deal(
    seed: Seed,
    rounds: u64,
    ports: &mut [Box<dyn Port + '_>],
    observer: &mut impl Observer,
) -> Result<(), ThreadError> {
    let players = ports.len() - 2;
    let deck = ports.len() - 1;
    let mut dice = Dice::new(seed);
    let mut hands = [(0, 0); DECK_SIZE];
    for round in 0..rounds {
        let mut cards: [Card; DECK_SIZE] = std::array::from_fn(|card| card as Card);
        dice.shuffle(&mut cards);
        observer.see(Event::Shuffled)?;
        let starter = (round % players as u64) as usize + 1;
        for (offset, &card) in cards[..players].iter().enumerate() {
            let player = (starter - 1 + offset) % players + 1;
            observer.see(Event::Dealt { player, card })?;
            ports[player].put(Message::Dealt { card, luck: dice.below(1 << LUCK_BITS) as u32 }.token())?;
        }
        cards[players..].iter().try_for_each(|&card| ports[deck].put(card.into()))?;
        observer.see(Event::Stacked { deck: &cards[players..] })?;
        ports[starter].put(Message::Turn.token())?;

        let (held, rest) = cards.split_at_mut(players + 1);
        for (slot, hand) in held.iter_mut().zip(&mut hands) {
            let token = ports[DEALER].take()?;
            let Message::Returned { card, player } = Message::read(token, players)? else {
                return Err(not_in_play(token));
            };
            (*slot, *hand) = (card, (player, card));
        }
        for slot in rest {
            *slot = message::card(ports[deck].take()?)?;
        }
        check_deck(&cards)?;
        observer.see(Event::Collected { hands: &hands[..=players], deck: &cards[players + 1..] })?;
    }
    Ok(())
}

/// Plays seat `me`, from 1, until the table closes.
pub fn play(
    me: usize,
    ports: &mut [Box<dyn Port + '_>],
    observer: &mut impl Observer,
) -> Result<(), ThreadError> {
    let players = ports.len() - 2;
    let deck = ports.len() - 1;
    let next = me % players + 1;
    loop {
        let mut token = ports[me].take()?;
        // A queue that is allowed to reorder may bring the next message before the card.
        let mut early = None;
        if !matches!(Message::read(token, players)?, Message::Dealt { .. }) {
            early = Some(std::mem::replace(&mut token, ports[me].take()?));
        }
        let Message::Dealt { card: mut held, luck } = Message::read(token, players)? else {
            return Err(not_in_play(token));
        };
        let mut dice = Dice::new(Seed(luck.into()));
        let (winner, pair) = loop {
            let token = early.take().map_or_else(|| ports[me].take(), Ok)?;
            match Message::read(token, players)? {
                Message::Turn => observer.see(Event::TurnBegan { held })?,
                Message::Over { winner } => break (winner, None),
                _ => return Err(not_in_play(token)),
            }
            let drawn = message::card(ports[deck].take()?)?;
            observer.see(Event::Drew { drawn })?;
            if rank(drawn) == rank(held) {
                observer.see(Event::Won { card: held })?;
                break (me, Some(drawn));
            }
            let card = if dice.below(2) == 0 { drawn } else { std::mem::replace(&mut held, drawn) };
            ports[deck].put(card.into())?;
            observer.see(Event::Discarded { card, kept: held })?;
            ports[next].put(Message::Turn.token())?;
        };
        observer.see(Event::Completed { won: winner == me })?;
        for card in std::iter::once(held).chain(pair) {
            ports[DEALER].put(Message::Returned { card, player: me }.token())?;
        }
        // The news goes from the winner to the others in seat order, which fixes the output.
        let from = if winner == me { 1 } else { me + 1 };
        if let Some(player) = (from..=players).find(|&player| player != winner) {
            ports[player].put(Message::Over { winner }.token())?;
        }
    }
}
