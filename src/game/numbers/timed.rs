//! The number game at full speed: the loops that a sweep times, monomorphised for each strategy.

use super::{
    rules::{self, Move, Moves},
    stamps::Stamps,
    tally::{Tallies, Tally},
};
use crate::{
    game::{Lineup, Shift, Stop},
    measure::{Metric, hold},
    referee::ledger::Ledger,
    spec::{Case, Seed},
    strategy::Port,
};

pub struct Table {
    case: Case,
    lineup: Lineup,
    pub tallies: Tallies,
    stamps: Stamps,
    /// The game being played, for the supervisor to name if it stalls.
    pub playing: crossbeam::atomic::AtomicCell<Seed>,
}

impl Table {
    pub fn new(case: Case, lineup: Lineup) -> Table {
        Table {
            case,
            lineup,
            tallies: Tallies::new(case.n),
            stamps: Stamps::new(rules::setup(case.n).capacity),
            playing: lineup.sequence.child(lineup.first).into(),
        }
    }

    /// Deals the lineup, and checks each game's ledger before the next begins.
    pub fn deal(&self, port: &mut impl Port, shift: &mut Shift) -> Result<(), Stop> {
        let mut ledger = Ledger::default();
        let mut untimed = shift.sampler.gap();
        let mut cursor = 0;
        for seed in self.lineup.seeds(shift.clock) {
            self.playing.store(seed);
            let mut dealt_sum = 0;
            for (_, number) in (0..self.case.t).zip(rules::deal(seed)) {
                dealt_sum += u64::from(number);
                if untimed > 0 {
                    untimed -= 1;
                    port.deal(number)?;
                } else {
                    self.deal_timed(port, shift, number, &mut cursor)?;
                    untimed = shift.sampler.gap();
                }
            }
            let numbers = (shift.games + 1) * self.case.t;
            port.await_end(&|| self.tallies.discards() >= numbers)?;
            ledger.close_game(self.case.t, dealt_sum, self.tallies.totals()).map_err(Stop::Fault)?;
            shift.games += 1;
            shift.dealt_sum += dealt_sum;
        }
        Ok(())
    }

    #[inline(never)]
    fn deal_timed(
        &self,
        port: &mut impl Port,
        shift: &mut Shift,
        number: u32,
        cursor: &mut usize,
    ) -> Result<(), Stop> {
        let (ticket, slot) = self.stamps.claim(cursor).ok_or_else(tickets_lost)?;
        let asked = shift.clock.now();
        port.await_room()?;
        let granted = shift.clock.now();
        slot.set_pushed(granted);
        port.put(ticket | number)?;
        shift.recorder.record(Metric::Dealer, granted - asked);
        Ok(())
    }

    /// Plays `seat` until the table closes.
    pub fn play(&self, seat: usize, port: &mut impl Port, shift: &mut Shift) -> Result<(), Stop> {
        let work = self.case.work;
        let mut player = Player {
            table: self,
            moves: Moves::new(seat, self.case.n),
            tally: &self.tallies.0[seat],
            cursor: 4 * seat,
        };
        loop {
            for _ in 0..shift.sampler.gap() {
                let token = port.take()?;
                let Some(made) = player.moves.get(token) else {
                    player.finish_slowly(token, None, port, shift)?;
                    continue;
                };
                hold(work, token);
                player.tally.count(made);
                if made.back != 0 {
                    port.put(made.back.into())?;
                }
            }
            let asked = shift.clock.now();
            let token = port.take()?;
            player.finish_slowly(token, Some(asked), port, shift)?;
        }
    }
}

struct Player<'a> {
    table: &'a Table,
    moves: Moves,
    tally: &'a Tally,
    cursor: usize,
}

impl Player<'_> {
    /// The rest of a move that is timed (`asked` says since when), or whose token has a ticket.
    #[inline(never)]
    fn finish_slowly(
        &mut self,
        token: u32,
        asked: Option<u64>,
        port: &mut impl Port,
        shift: &mut Shift,
    ) -> Result<(), Stop> {
        let taken = shift.clock.now();
        let (number, made) = self.unwrap(token, taken, shift)?;
        hold(self.table.case.work, number);
        self.tally.count(made);
        if made.back != 0 && asked.is_some() {
            let (ticket, slot) = self.table.stamps.claim(&mut self.cursor).ok_or_else(tickets_lost)?;
            let pushed = shift.clock.now();
            slot.set_pushed(pushed);
            port.put(ticket | u32::from(made.back))?;
            shift.recorder.record(Metric::Put, shift.clock.now() - pushed);
        } else if made.back != 0 {
            port.put(made.back.into())?;
        }
        if let Some(asked) = asked {
            shift.recorder.record(Metric::Take, taken - asked);
        }
        Ok(())
    }

    fn unwrap(&self, token: u32, taken: u64, shift: &mut Shift) -> Result<(u32, Move), Stop> {
        let mut number = token;
        if let Some((ticketed, slot)) = self.table.stamps.redeem(token) {
            shift.recorder.record(Metric::Queued, taken.saturating_sub(slot.pushed()));
            slot.release();
            number = ticketed;
        }
        let made = self.moves.get(number);
        Ok((
            number,
            made.ok_or_else(|| Stop::Fault(format!("a pop returned token {token}, which is not in play")))?,
        ))
    }
}

fn tickets_lost() -> Stop {
    Stop::Fault(
        "more tokens are out than the game can hold: the queue loses them or understates its length".into(),
    )
}
