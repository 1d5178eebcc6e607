//! The dealer's step and the players' loop, for every game on real threads, timed or printed.

use super::{
    rules::{self, Move, Moves},
    tally::{Tallies, Tally},
};
use crate::{
    spec::Work,
    threads::{Closed, ThreadError},
    workload::shared::{Condition, Port},
};

/// Wraps a move's two steps at the queue, to time them or to print them.
pub trait MoveHooks<P: Port + ?Sized> {
    #[inline(always)]
    fn take(&mut self, port: &mut P) -> Result<u32, ThreadError> {
        Ok(port.take()?)
    }

    #[inline(always)]
    fn settle(&mut self, port: &mut P, made: Move, tally: &Tally) -> Result<(), ThreadError> {
        Ok(settle(port, made, tally)?)
    }
}

/// The hooks of a game that is neither timed nor printed.
pub struct NoHooks;

impl<P: Port + ?Sized> MoveHooks<P> for NoHooks {}

/// Scores a move, and puts back what is left of its number.
#[inline(always)]
pub fn settle<P: Port + ?Sized>(port: &mut P, made: Move, tally: &Tally) -> Result<(), Closed> {
    tally.count(made);
    if made.back == 0 { Ok(()) } else { port.put(made.back.into()) }
}

/// Plays `seat` until the table closes.
#[inline(always)]
pub fn play<P: Port + ?Sized>(
    seat: usize,
    tallies: &Tallies,
    work: Work,
    port: &mut P,
    hooks: &mut impl MoveHooks<P>,
) -> Result<(), ThreadError> {
    let moves = Moves::new(seat, tallies.0.len());
    let tally = &tallies.0[seat];
    loop {
        let number = hooks.take(port)?;
        let Some(made) = moves.get(number) else { return Err(not_in_play(number)) };
        tally.seat().hold(work, number);
        hooks.settle(port, made, tally)?;
    }
}

#[cold]
fn not_in_play(token: u32) -> ThreadError {
    ThreadError::Fault(format!("a pop returned token {token}, which is not in play"))
}

/// The dealer's side of the rules: when a number may go in, and when the game is over.
pub struct Dealer<'a> {
    tallies: &'a Tallies,
    dealt: u64,
    /// How many may be dealt before the discards are counted again.
    allowed: u64,
}

impl<'a> Dealer<'a> {
    pub fn new<P: Port + ?Sized>(tallies: &'a Tallies, port: &P) -> Dealer<'a> {
        Dealer { tallies, dealt: 0, allowed: if port.may_understate() { 0 } else { u64::MAX } }
    }

    /// Inserts `token` once the queue holds N or fewer.
    #[inline(always)]
    pub fn deal<P: Port + ?Sized>(&mut self, port: &mut P, token: u32) -> Result<(), Closed> {
        self.count_one(port)?;
        port.put_once_at_most(self.tallies.0.len(), token)
    }

    /// The look alone, after which the caller inserts one number.
    pub fn await_room<P: Port + ?Sized>(&mut self, port: &mut P) -> Result<(), Closed> {
        self.count_one(port)?;
        port.await_that(Condition::AtMost(self.tallies.0.len()))
    }

    /// Waits until every number dealt has been discarded.
    pub fn await_end<P: Port + ?Sized>(&self, port: &mut P) -> Result<(), Closed> {
        port.await_that(Condition::GameOver(&|| self.tallies.discards() >= self.dealt))
    }

    /// A length that is stale would let in more numbers than the queue holds, so against such a
    /// queue the bound on numbers in play is checked too. A true length never reaches it.
    #[inline(always)]
    fn count_one<P: Port + ?Sized>(&mut self, port: &mut P) -> Result<(), Closed> {
        if self.dealt >= self.allowed && !self.recount() {
            self.await_a_discard(port)?;
        }
        self.dealt += 1;
        Ok(())
    }

    /// Counts the discards again, and tells whether another number may be in play.
    fn recount(&mut self) -> bool {
        self.allowed = self.tallies.discards() + rules::most_in_play(self.tallies.0.len()) as u64;
        self.dealt < self.allowed
    }

    #[inline(never)]
    fn await_a_discard<P: Port + ?Sized>(&mut self, port: &mut P) -> Result<(), Closed> {
        loop {
            port.await_that(Condition::AtMost(self.tallies.0.len()))?;
            if self.recount() {
                return Ok(());
            }
            std::thread::yield_now();
        }
    }
}
