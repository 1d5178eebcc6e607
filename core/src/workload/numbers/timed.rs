//! The number game at full speed: the loops that a sweep times. The path of an ordinary move is compiled
//! for each queue, and that of the few moves which are timed is compiled once.

use std::sync::OnceLock;

use crossbeam_utils::{CachePadded, atomic::AtomicCell};

use super::{
    ledger::Ledger,
    pacer::Pacer,
    rules::{self, HIGHEST, Move},
    seat::{self, Dealer, MoveHooks},
    stamps::{self, Stamps, Ticket},
    tally::{Tallies, Tally},
};
use crate::{
    measure::{Meter, Metric, MoveCount, Trial},
    spec::Seed,
    threads::{ThreadError, Violation},
    workload::{Case, Part, Seeds, Table, shared::Port},
};

/// One table of the timed number game.
pub struct Numbers {
    case: Case,
    seeds: Seeds,
    tallies: Tallies,
    stamps: Stamps,
    playing: CachePadded<AtomicCell<Seed>>,
    dealt_sum: OnceLock<u64>,
}

impl Table for Numbers {
    fn metrics(&self, thread: usize) -> &'static [Metric] {
        match thread {
            0 => &[Metric::Dealer],
            _ if self.case.rate.is_some() => &[Metric::Take, Metric::Put, Metric::Queued, Metric::EndToEnd],
            _ => &[Metric::Take, Metric::Put, Metric::Queued],
        }
    }

    fn part(&self, thread: usize, _: &mut Meter) -> Part<'_> {
        Part::Game {
            play: Box::new(move |ports, meter| ports[0].play_numbers(self, thread, meter)),
            moves_come_on: (thread > 0).then_some(0),
        }
    }

    fn move_counts(&self) -> Vec<MoveCount> {
        self.tallies.0.iter().map(|tally| tally.seat().read()).collect()
    }

    fn playing(&self) -> Seed {
        self.playing.load()
    }

    fn settle(&self, trial: &mut Trial) -> Result<(), Violation> {
        let totals = self.tallies.totals();
        let &dealt_sum = self
            .dealt_sum
            .get()
            .ok_or_else(|| Violation("the queue closed while the dealer still held an end".into()))?;
        // Once more as a whole, for a doubled number that was played after the last game's check.
        Ledger::default().close_game(self.case.t * self.seeds.games, dealt_sum, totals)?;
        trial.dealt_sum += dealt_sum;
        trial.score_sum += totals.score;
        trial.misses += totals.misses;
        Ok(())
    }
}

impl Numbers {
    pub fn new(case: Case, seeds: Seeds) -> Numbers {
        Numbers {
            case,
            seeds,
            tallies: Tallies::new(case.n),
            stamps: Stamps::new(rules::most_in_play(case.n)),
            playing: AtomicCell::new(seeds.of_game(0)).into(),
            dealt_sum: OnceLock::new(),
        }
    }

    /// Plays one thread's whole part.
    #[inline(always)]
    pub fn play_on(&self, port: &mut impl Port, thread: usize, meter: &mut Meter) -> Result<(), ThreadError> {
        let Some(seat) = thread.checked_sub(1) else { return self.deal(port, meter) };
        let untimed = meter.sampler.gap();
        let mut timer = Timer { table: self, seat, meter, untimed, cursor: 4 * seat, pending: None };
        seat::play(seat, &self.tallies, self.case.work, port, &mut timer)
    }

    /// Deals every game, and checks each one's ledger before the next begins.
    #[inline(never)]
    fn deal(&self, port: &mut impl Port, meter: &mut Meter) -> Result<(), ThreadError> {
        let mut dealer = Dealer::new(&self.tallies, port);
        let mut ledger = Ledger::default();
        let mut pacer = self.case.gap_ns().map(Pacer::new);
        let mut untimed = meter.sampler.gap();
        let mut cursor = 0;
        let mut all_games_sum = 0;
        for seed in self.seeds.iter() {
            self.playing.store(seed);
            let mut dealt_sum = 0;
            for (_, number) in (0..self.case.t).zip(rules::deal(seed)) {
                dealt_sum += u64::from(number);
                if untimed > 0 && pacer.is_none() {
                    dealer.deal(port, number)?;
                } else {
                    let due = pacer.as_mut().map(|pacer| pacer.await_next(meter));
                    let ticket = self.claim(&mut cursor)?;
                    deal_with_ticket(&mut dealer, port, meter, (number, ticket), due, untimed == 0)?;
                }
                untimed = untimed.checked_sub(1).unwrap_or_else(|| meter.sampler.gap());
            }
            dealer.await_end(port as &mut dyn Port)?;
            ledger.close_game(self.case.t, dealt_sum, self.tallies.totals())?;
            all_games_sum += dealt_sum;
        }
        self.dealt_sum.get_or_init(|| all_games_sum);
        Ok(())
    }

    fn claim(&self, cursor: &mut usize) -> Result<Ticket<'_>, ThreadError> {
        let lost =
            "more tokens are out than the game can hold: the queue loses them or understates its length";
        self.stamps.claim(cursor).ok_or_else(|| ThreadError::Fault(lost.into()))
    }
}

/// Deals a number that is timed, or on a schedule, or both.
#[inline(never)]
fn deal_with_ticket(
    dealer: &mut Dealer,
    port: &mut dyn Port,
    meter: &mut Meter,
    (number, ticket): (u32, Ticket),
    due: Option<u64>,
    timed: bool,
) -> Result<(), ThreadError> {
    if let Some(due) = due {
        ticket.set_due(due);
    }
    if timed {
        let asked = meter.clock.now();
        dealer.await_room(port)?;
        let granted = meter.clock.now();
        port.put(ticket.wrap(number, Some(granted)))?;
        meter.recorder.record(Metric::Dealer, granted.saturating_sub(asked));
    } else {
        dealer.deal(port, ticket.wrap(number, None))?;
    }
    meter.behind_ns = due.map(|due| meter.clock.now().saturating_sub(due));
    Ok(())
}

/// Times some of one player's moves.
struct Timer<'a> {
    table: &'a Numbers,
    seat: usize,
    meter: &'a mut Meter,
    untimed: u64,
    cursor: usize,
    pending: Option<PendingMove<'a>>,
}

/// What is left to do for a move that is timed, or whose token came with a ticket.
struct PendingMove<'a> {
    ticket: Option<Ticket<'a>>,
    is_timed: bool,
}

impl<P: Port> MoveHooks<P> for Timer<'_> {
    #[inline(always)]
    fn take(&mut self, port: &mut P) -> Result<u32, ThreadError> {
        if self.untimed == 0 {
            return self.take_timed(port);
        }
        self.untimed -= 1;
        let token = port.take()?;
        Ok(if token <= HIGHEST { token } else { self.unwrap(token, None) })
    }

    #[inline(always)]
    fn settle(&mut self, port: &mut P, made: Move, tally: &Tally) -> Result<(), ThreadError> {
        if self.pending.is_some() {
            self.settle_pending(port, made, tally)
        } else {
            Ok(seat::settle(port, made, tally)?)
        }
    }
}

impl Timer<'_> {
    #[inline(never)]
    fn take_timed(&mut self, port: &mut dyn Port) -> Result<u32, ThreadError> {
        self.untimed = self.meter.sampler.gap();
        let asked = self.meter.asking(self.table.tallies.0[self.seat].seat().moves());
        let token = port.take().inspect_err(|_| self.meter.open_wait_ns = Some(asked))?;
        Ok(self.unwrap(token, Some(asked)))
    }

    /// The number in a token. `asked` says since when a timed move has waited for it.
    #[inline(never)]
    fn unwrap(&mut self, token: u32, asked: Option<u64>) -> u32 {
        let taken = if asked.is_some() || stamps::is_timed(token) { self.meter.clock.now() } else { 0 };
        let (number, ticket) =
            self.table.stamps.unwrap(token).map_or((token, None), |(number, ticket)| (number, Some(ticket)));
        if let Some(ticket) = ticket.as_ref().filter(|_| stamps::is_timed(token)) {
            self.meter.recorder.record(Metric::Queued, taken.saturating_sub(ticket.pushed_ns()));
        }
        if let Some(asked) = asked {
            self.meter.recorder.record(Metric::Take, taken.saturating_sub(asked));
        }
        self.pending = Some(PendingMove { ticket, is_timed: asked.is_some() });
        number
    }

    #[inline(never)]
    fn settle_pending(&mut self, port: &mut dyn Port, made: Move, tally: &Tally) -> Result<(), ThreadError> {
        let Some(PendingMove { mut ticket, is_timed }) = self.pending.take() else { return Ok(()) };
        // On a schedule a number keeps its ticket until it is discarded.
        let is_paced = self.table.case.rate.is_some();
        if let Some(spent) = ticket.take_if(|_| made.back == 0 || !is_paced && !is_timed) {
            if is_paced {
                self.meter.record_arrival(spent.due_ns(), self.meter.clock.now());
            }
            spent.release();
        }
        tally.count(made);
        match u32::from(made.back) {
            0 => {}
            back if is_timed => {
                let ticket = ticket.map_or_else(|| self.table.claim(&mut self.cursor), Ok)?;
                let pushed = self.meter.clock.now();
                port.put(ticket.wrap(back, Some(pushed)))?;
                self.meter.record_since(Metric::Put, pushed);
            }
            back => port.put(ticket.map_or(back, |ticket| ticket.wrap(back, None)))?,
        }
        Ok(())
    }
}
