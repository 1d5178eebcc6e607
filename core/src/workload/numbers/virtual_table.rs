//! One number game on a virtual clock of whole milliseconds, with no threads.
//!
//! Only the sleeps take time, so the dealer refills the queue at once. Every choice between
//! players is either drawn from the seed or blind to their seats.

use super::rules::{self, Move, Moves};
use crate::spec::{Dice, Seed};

const NOBODY: u16 = u16::MAX;

/// The sleeping players, by when they wake. No sleep outlasts one turn of the wheel.
struct Wheel {
    now_ms: u64,
    /// A bit for each slot that has a sleeper.
    occupied: u64,
    first: [u16; 64],
    /// For each seat, the next sleeper in its slot.
    next: Vec<u16>,
}

impl Wheel {
    #[inline]
    fn sleep(&mut self, seat: u16, ms: u64) {
        let slot = (self.now_ms + ms) % 64;
        self.next[usize::from(seat)] = std::mem::replace(&mut self.first[slot as usize], seat);
        self.occupied |= 1 << slot;
    }

    /// Moves the clock on to the next sleeper, and wakes it.
    #[inline]
    fn wake(&mut self) -> Option<u16> {
        if self.occupied == 0 {
            return None;
        }
        self.now_ms += u64::from(self.occupied.rotate_right(self.now_ms as u32 % 64).trailing_zeros());
        let slot = self.now_ms % 64;
        let seat = self.first[slot as usize];
        let next = self.next[usize::from(seat)];
        self.first[slot as usize] = next;
        self.occupied ^= u64::from(next == NOBODY) << slot;
        Some(seat)
    }
}

/// Its buffers are used again from game to game.
pub struct VirtualTable {
    seats: Vec<Moves>,
    holding: Vec<Move>,
    free: Vec<u16>,
    queue: std::collections::VecDeque<u8>,
    wheel: Wheel,
    pub scores: Vec<u64>,
}

/// How many moves a virtual game took, and how long.
pub struct Finish {
    pub moves: u64,
    pub length_ms: u64,
}

impl VirtualTable {
    pub fn new(players: usize) -> VirtualTable {
        VirtualTable {
            seats: (0..players).map(|seat| Moves::new(seat, players)).collect(),
            holding: vec![Move::default(); players],
            free: (0..players as u16).collect(),
            queue: Default::default(),
            wheel: Wheel { now_ms: 0, occupied: 0, first: [NOBODY; 64], next: vec![NOBODY; players] },
            scores: vec![0; players],
        }
    }

    pub fn play(&mut self, seed: Seed, numbers: u64) -> Finish {
        let players = self.seats.len();
        let mut races = Dice::new(seed.child(0));
        let mut deal = rules::deal(seed).map(|number| number as u8);
        self.scores.fill(0);
        self.wheel.now_ms = 0;
        self.free.clear();
        self.free.extend(0..players as u16);
        // Every player takes a number, and the dealer tops the queue up to N + 1.
        let opening = numbers.min(2 * players as u64 + 1);
        self.queue.extend(deal.by_ref().take(opening as usize));
        self.race(&mut races);

        // While the dealer has numbers nobody is idle, and a discard is what makes room for one.
        let mut moves = 0;
        let mut undealt = numbers - opening;
        let mut batch = [0; 64];
        while undealt > 0 {
            let batch = &mut batch[..undealt.min(64) as usize];
            batch.fill_with(|| deal.next().unwrap_or(0));
            undealt -= batch.len() as u64;
            let mut dealt = 0;
            while let Some(&fresh) = batch.get(dealt)
                && let Some((seat, back)) = self.settle_next()
            {
                moves += 1;
                dealt += usize::from(back == 0);
                self.queue.push_back(std::hint::select_unpredictable(back == 0, fresh, back));
                self.take(seat);
            }
        }

        while let Some((seat, back)) = self.settle_next() {
            moves += 1;
            self.free.push(seat);
            if back != 0 {
                self.queue.push_back(back);
            }
            self.race(&mut races);
        }
        Finish { moves, length_ms: self.wheel.now_ms }
    }

    /// The free players race for what is queued, each as likely as any other to win.
    #[inline]
    fn race(&mut self, races: &mut Dice) {
        while !self.queue.is_empty() && !self.free.is_empty() {
            let seat = self.free.swap_remove(races.below(self.free.len()));
            self.take(seat);
        }
    }

    #[inline]
    fn take(&mut self, seat: u16) {
        if let Some(number) = self.queue.pop_front() {
            self.holding[usize::from(seat)] =
                self.seats[usize::from(seat)].get(number.into()).unwrap_or_default();
            self.wheel.sleep(seat, 1 + u64::from(number));
        }
    }

    /// The next player to wake scores. Gives its seat and what it puts back.
    #[inline]
    fn settle_next(&mut self) -> Option<(u16, u8)> {
        let seat = self.wheel.wake()?;
        let made = self.holding[usize::from(seat)];
        self.scores[usize::from(seat)] += u64::from(made.score);
        Some((seat, made.back))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use proptest::prelude::*;

    use super::*;

    /// The same game with none of the short cuts: the dealer looks after every step.
    fn plainly(seed: Seed, players: usize, numbers: u64) -> (Vec<u64>, u64, u64) {
        let mut races = Dice::new(seed.child(0));
        let mut deal = rules::deal(seed).take(numbers as usize);
        let mut queue = VecDeque::new();
        let mut free = (0..players).collect::<Vec<_>>();
        let (mut scores, mut moves, mut now, mut sleepers) = (vec![0; players], 0, 0, Vec::new());
        let mut contested = true;
        loop {
            if queue.len() <= players
                && let Some(number) = deal.next()
            {
                queue.push_back(number);
            } else if !free.is_empty()
                && let Some(number) = queue.pop_front()
            {
                let seat = free.swap_remove(if contested { races.below(free.len()) } else { 0 });
                sleepers.push((now + 1 + u64::from(number), seat, number));
            } else if let Some(soonest) = (0..sleepers.len()).rev().min_by_key(|&index| sleepers[index].0) {
                let (wakes, seat, number) = sleepers.remove(soonest);
                let made = Move::of(number, seat, players);
                (now, moves, contested) = (wakes, moves + 1, deal.size_hint().1 == Some(0));
                scores[seat] += u64::from(made.score);
                queue.extend((made.back != 0).then_some(u32::from(made.back)));
                free.push(seat);
            } else {
                return (scores, moves, now);
            }
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(300))]

        #[test]
        fn agrees_with_a_plain_event_loop(seed: u64, players in 2..45usize, numbers in 1..300u64) {
            let mut table = VirtualTable::new(players);
            table.play(Seed(!seed), 7);
            let Finish { moves, length_ms } = table.play(Seed(seed), numbers);
            prop_assert_eq!((table.scores, moves, length_ms), plainly(Seed(seed), players, numbers));
        }
    }
}
