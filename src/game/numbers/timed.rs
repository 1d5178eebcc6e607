//! The number game at full speed: the loops that a sweep times, monomorphised for each strategy.

use crossbeam::{atomic::AtomicCell, utils::CachePadded};

use super::{
    pacer::Pacer,
    rules::{self, Moves},
    stamps::{self, Stamps, Ticket},
    tally::{Tallies, Tally},
};
use crate::{
    game::{Lineup, Shift, Stop},
    measure::Metric,
    referee::ledger::Ledger,
    spec::{Case, Seed},
    strategy::Port,
};

pub struct Table {
    pub case: Case,
    lineup: Lineup,
    pub tallies: Tallies,
    stamps: Stamps,
    /// The game being played, for the supervisor to name if it stalls.
    pub playing: CachePadded<AtomicCell<Seed>>,
}

impl Table {
    pub fn new(case: Case, lineup: Lineup) -> Table {
        Table {
            case,
            lineup,
            tallies: Tallies::new(case.n),
            stamps: Stamps::new(rules::setup(case.n).capacity),
            playing: AtomicCell::new(lineup.sequence.child(lineup.first)).into(),
        }
    }

    /// Deals the lineup, and checks each game's ledger before the next begins.
    pub fn deal(&self, port: &mut impl Port, shift: &mut Shift) -> Result<(), Stop> {
        let mut ledger = Ledger::default();
        let mut pacer = self.case.rate.map(|rate| Pacer::new(rate, self.case.tables));
        let mut untimed = shift.sampler.gap();
        let mut cursor = 0;
        for seed in self.lineup.seeds(shift.clock) {
            self.playing.store(seed);
            let mut dealt_sum = 0;
            for (_, number) in (0..self.case.t).zip(rules::deal(seed)) {
                dealt_sum += u64::from(number);
                if untimed > 0 && pacer.is_none() {
                    port.deal(number)?;
                } else {
                    let due = pacer.as_mut().map(|pacer| pacer.await_next(shift));
                    deal_with_ticket(port, shift, number, self.claim(&mut cursor)?, due, untimed == 0)?;
                }
                untimed = untimed.checked_sub(1).unwrap_or_else(|| shift.sampler.gap());
            }
            let numbers = (shift.games + 1) * self.case.t;
            port.await_end(&|| self.tallies.discards() >= numbers)?;
            ledger.close_game(self.case.t, dealt_sum, self.tallies.totals()).map_err(Stop::Fault)?;
            shift.games += 1;
            shift.dealt_sum += dealt_sum;
        }
        Ok(())
    }

    /// Plays `seat` until the table closes.
    pub fn play(&self, seat: usize, port: &mut impl Port, shift: &mut Shift) -> Result<(), Stop> {
        let (work, moves, tally) = (self.case.work, Moves::new(seat, self.case.n), &self.tallies.0[seat]);
        let mut player = Player { table: self, moves: &moves, tally, cursor: 4 * seat };
        loop {
            for _ in 0..shift.sampler.gap() {
                let token = port.take()?;
                let Some(made) = moves.get(token) else {
                    player.finish_slowly(token, None, port, shift)?;
                    continue;
                };
                tally.working().hold(work, token);
                tally.count(made);
                if made.back != 0 {
                    port.put(made.back.into())?;
                }
            }
            // A thread that the scheduler left at the gate has been waiting since it opened.
            let asked = if tally.moves() == 0 { shift.began_ns } else { shift.clock.now() };
            let token = port.take().inspect_err(|_| shift.open_wait_ns = Some(asked))?;
            player.finish_slowly(token, Some(asked), port, shift)?;
        }
    }

    #[inline]
    fn claim(&self, cursor: &mut usize) -> Result<Ticket<'_>, Stop> {
        let lost =
            "more tokens are out than the game can hold: the queue loses them or understates its length";
        self.stamps.claim(cursor).ok_or_else(|| Stop::Fault(lost.into()))
    }
}

/// Deals a number that is timed, or on a schedule, or both.
#[inline(never)]
fn deal_with_ticket(
    port: &mut impl Port,
    shift: &mut Shift,
    number: u32,
    ticket: Ticket,
    due: Option<u64>,
    timed: bool,
) -> Result<(), Stop> {
    if let Some(due) = due {
        ticket.set_due(due);
    }
    if timed {
        let asked = shift.clock.now();
        port.await_room()?;
        let granted = shift.clock.now();
        port.put(ticket.wrap(number, Some(granted)))?;
        shift.recorder.record(Metric::Dealer, granted - asked);
    } else {
        port.deal(ticket.wrap(number, None))?;
    }
    shift.behind_ns = due.map(|due| shift.clock.now() - due);
    Ok(())
}

struct Player<'a> {
    table: &'a Table,
    moves: &'a Moves,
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
        let Table { case, stamps, .. } = self.table;
        let taken = if asked.is_some() || stamps::is_timed(token) { shift.clock.now() } else { 0 };
        let (number, mut ticket) =
            stamps.unwrap(token).map_or((token, None), |(number, ticket)| (number, Some(ticket)));
        let Some(made) = self.moves.get(number) else {
            return Err(Stop::Fault(format!("a pop returned token {token}, which is not in play")));
        };
        if let Some(ticket) = ticket.as_ref().filter(|_| stamps::is_timed(token)) {
            shift.recorder.record(Metric::Queued, taken.saturating_sub(ticket.pushed_ns()));
        }
        if let Some(asked) = asked {
            shift.recorder.record(Metric::Take, taken.saturating_sub(asked));
        }
        self.tally.working().hold(case.work, number);
        // On a schedule a number keeps its ticket until it is discarded.
        if let Some(spent) = ticket.take_if(|_| made.back == 0 || case.rate.is_none() && asked.is_none()) {
            if case.rate.is_some() {
                shift.recorder.record(Metric::EndToEnd, shift.clock.now().saturating_sub(spent.due_ns()));
            }
            spent.release();
        }
        self.tally.count(made);
        match (u32::from(made.back), asked) {
            (0, _) => {}
            (back, None) => port.put(ticket.map_or(back, |ticket| ticket.wrap(back, None)))?,
            (back, Some(_)) => {
                let ticket = ticket.map_or_else(|| self.table.claim(&mut self.cursor), Ok)?;
                let pushed = shift.clock.now();
                port.put(ticket.wrap(back, Some(pushed)))?;
                shift.recorder.record(Metric::Put, shift.clock.now() - pushed);
            }
        }
        Ok(())
    }
}
