//! The number game as people watch it: real threads, real sleeps, and every step printed.
//!
//! One lock covers each queue step together with its lines, so the lines are in the queue's
//! order. Nobody holds it while sleeping or waiting. A quiet game takes no such lock.

use std::{
    collections::VecDeque,
    io::Write,
    sync::{Mutex, MutexGuard},
};

use super::{
    rules::{self, Move, Moves},
    tally::{Tallies, Tally},
    wording::{self, Wording},
};
use crate::{
    game::{AnyLanes, Gate, Stop, threads::run_table},
    measure::hold,
    referee::ledger::Ledger,
    spec::{Seed, Work},
    strategy::Port,
    sync::unpoisoned,
};

pub struct Options {
    pub players: usize,
    pub numbers: u64,
    pub seed: Seed,
    pub work: Work,
    /// `None` prints only the header and the results.
    pub wording: Option<Wording>,
}

struct Screen<'a> {
    out: &'a mut (dyn Write + Send),
    /// The queue's contents, since a queue offers no peek.
    mirror: VecDeque<u32>,
    /// Each seat's score when this game began.
    carried: Vec<u64>,
}

impl Screen<'_> {
    fn print(&mut self, lines: &str) -> Result<(), Stop> {
        self.out.write_all(lines.as_bytes())?;
        Ok(self.out.flush()?)
    }

    fn print_with_queue(&mut self, lines: String) -> Result<(), Stop> {
        self.print(&(lines + &wording::queue(&self.mirror)))
    }
}

struct Table<'a> {
    options: &'a Options,
    tallies: Tallies,
    screen: Mutex<Screen<'a>>,
}

/// Plays one game, or a tournament if there are `entrants`, with this thread as the dealer.
pub fn play(
    options: &Options,
    entrants: &[&str],
    lanes: &dyn AnyLanes,
    out: &mut (dyn Write + Send),
) -> Result<(), Stop> {
    let players = options.players;
    let mut screen = Screen { out, mirror: VecDeque::new(), carried: vec![0; players] };
    screen.print(&wording::header(players, options.numbers))?;
    let table = Table { options, tallies: Tallies::new(players), screen: Mutex::new(screen) };
    let gate = Gate::new(players + 1);
    let part = |thread: usize| {
        let port = &mut *lanes.port(0, thread);
        if thread > 0 && options.wording.is_some() {
            table.screen().print(&wording::started(thread - 1))?;
        }
        gate.pass()?;
        match thread {
            0 if entrants.is_empty() => {
                table.deal_game(port, options.seed, &[], &mut Ledger::default()).map(drop)
            }
            0 => table.deal_tournament(port, entrants),
            _ => table.play_seat(port, thread - 1),
        }
    };
    run_table(players, &part, &|_| {
        gate.close();
        lanes.close();
    })
}

impl<'a> Table<'a> {
    fn screen(&self) -> MutexGuard<'_, Screen<'a>> {
        unpoisoned(self.screen.lock())
    }

    /// The threads are seats. After each game the winner leaves, and the next entrant sits there.
    fn deal_tournament(&self, port: &mut dyn Port, entrants: &[&str]) -> Result<(), Stop> {
        let (seated, waiting) = entrants.split_at(self.options.players);
        let mut seated = seated.to_vec();
        let mut ledger = Ledger::default();
        for game in 0..=waiting.len() {
            self.screen().print(&wording::seating(game + 1, &seated))?;
            let seed = if game == 0 { self.options.seed } else { self.options.seed.child(game as u64) };
            let scores = self.deal_game(port, seed, &seated, &mut ledger)?;
            if let Some((winner, next)) = rules::leaders(&scores).next().zip(waiting.get(game)) {
                seated[winner] = next;
            }
        }
        Ok(())
    }

    /// Deals one game to its end, prints the result, and gives the scores.
    fn deal_game(
        &self,
        port: &mut dyn Port,
        seed: Seed,
        names: &[&str],
        ledger: &mut Ledger,
    ) -> Result<Vec<u64>, Stop> {
        let numbers = self.options.numbers;
        let discards_at_end = self.tallies.discards() + numbers;
        let mut dealt_sum = 0;
        for (_, number) in (0..numbers).zip(rules::deal(seed)) {
            dealt_sum += u64::from(number);
            match self.options.wording {
                Some(wording) => self.deal_aloud(port, number, wording)?,
                None => port.deal(number)?,
            }
        }
        port.await_end(&|| self.tallies.discards() >= discards_at_end)?;
        ledger.close_game(numbers, dealt_sum, self.tallies.totals()).map_err(Stop::Fault)?;
        let mut screen = self.screen();
        let totals: Vec<_> = self.tallies.0.iter().map(Tally::score).collect();
        let scores: Vec<_> =
            totals.iter().zip(&screen.carried).map(|(total, carried)| total - carried).collect();
        screen.carried = totals;
        screen.print(&wording::result(&scores, names))?;
        Ok(scores)
    }

    fn deal_aloud(&self, port: &mut dyn Port, number: u32, wording: Wording) -> Result<(), Stop> {
        loop {
            port.await_room()?;
            let mut screen = self.screen();
            if screen.mirror.len() <= self.options.players {
                port.put(number)?;
                screen.mirror.push_back(number);
                return screen.print_with_queue(wording.dealt(number));
            }
        }
    }

    fn play_seat(&self, port: &mut dyn Port, seat: usize) -> Result<(), Stop> {
        let moves = Moves::new(seat, self.options.players);
        let tally = &self.tallies.0[seat];
        loop {
            let number = match self.options.wording {
                Some(wording) => self.take_aloud(port, seat, wording)?,
                None => port.take()?,
            };
            let made = moves
                .get(number)
                .ok_or_else(|| Stop::Fault(format!("a pop returned {number}, which is not in play")))?;
            hold(self.options.work, number);
            let mut aloud = self.options.wording.map(|wording| (wording, self.screen()));
            tally.count(made);
            if made.back != 0 {
                port.put(made.back.into())?;
            }
            if let Some((wording, screen)) = &mut aloud {
                let lines = wording::scored(seat, made, tally.score() - screen.carried[seat]);
                if made.back == 0 {
                    screen.print(&lines)?;
                } else {
                    screen.mirror.push_back(made.back.into());
                    screen.print_with_queue(lines + &wording.pushed(seat, made.back))?;
                }
            }
        }
    }

    fn take_aloud(&self, port: &mut dyn Port, seat: usize, wording: Wording) -> Result<u32, Stop> {
        let players = self.options.players;
        loop {
            port.await_token()?;
            let mut screen = self.screen();
            let Some(&front) = screen.mirror.front() else { continue };
            let number = port.take()?;
            if number != front {
                return Err(Stop::Fault(format!("a pop returned {number}, but {front} was at the front")));
            }
            screen.mirror.pop_front();
            screen.print_with_queue(wording.popped(
                seat,
                players,
                number,
                Move::of(number, seat, players),
            ))?;
            return Ok(number);
        }
    }
}
