//! One timed table, whichever game it plays.

use crate::{
    catalog::Lanes,
    game::{Gate, Lineup, Shift, Stop, cards, numbers, pulse::Pulse},
    measure::Metric,
    referee::ledger::Totals,
    spec::{Case, Game, Seed},
    strategy::Setup,
};

pub trait Table: Send + Sync {
    /// The lanes that it needs.
    fn setups(&self) -> Vec<Setup>;
    /// What `thread` times. Thread 0 is the dealer.
    fn metrics(&self, thread: usize) -> &'static [Metric];
    fn play(&self, lanes: &dyn Lanes, thread: usize, gate: &Gate, shift: &mut Shift) -> Result<(), Stop>;
    fn pulses(&self) -> Vec<Pulse>;
    fn totals(&self) -> Totals;
    /// The seed of the game in play.
    fn playing(&self) -> Seed;
}

pub fn set(case: Case, lineup: Lineup) -> Box<dyn Table> {
    match case.game {
        Game::Numbers => Box::new(numbers::timed::Table::new(case, lineup)),
        Game::Cards => Box::new(cards::timed::Table::new(case, lineup)),
    }
}

impl Table for numbers::timed::Table {
    fn setups(&self) -> Vec<Setup> {
        vec![numbers::rules::setup(self.case.n)]
    }

    fn metrics(&self, thread: usize) -> &'static [Metric] {
        match thread {
            0 => &[Metric::Dealer],
            _ if self.case.rate.is_some() => &[Metric::Take, Metric::Put, Metric::Queued, Metric::EndToEnd],
            _ => &[Metric::Take, Metric::Put, Metric::Queued],
        }
    }

    fn play(&self, lanes: &dyn Lanes, thread: usize, gate: &Gate, shift: &mut Shift) -> Result<(), Stop> {
        lanes.play_numbers(self, thread, gate, shift)
    }

    fn pulses(&self) -> Vec<Pulse> {
        self.tallies.0.iter().map(|tally| tally.working().pulse(tally.moves())).collect()
    }

    fn totals(&self) -> Totals {
        self.tallies.totals()
    }

    fn playing(&self) -> Seed {
        self.playing.load()
    }
}

impl Table for cards::timed::Table {
    fn setups(&self) -> Vec<Setup> {
        cards::setups(self.pulses().len())
    }

    fn metrics(&self, thread: usize) -> &'static [Metric] {
        if thread == 0 { &[] } else { &[Metric::Handoff] }
    }

    fn play(&self, lanes: &dyn Lanes, thread: usize, gate: &Gate, shift: &mut Shift) -> Result<(), Stop> {
        lanes.play_cards(self, thread, gate, shift)
    }

    fn pulses(&self) -> Vec<Pulse> {
        self.pulses()
    }

    fn totals(&self) -> Totals {
        Totals::default()
    }

    fn playing(&self) -> Seed {
        self.playing.load()
    }
}
