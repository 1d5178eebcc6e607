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
    ledger::Ledger,
    rules::{self, Move},
    seat::{self, Dealer, MoveHooks, NoHooks},
    tally::{Tallies, Tally},
    wording::{self, Wording},
};
use crate::{
    spec::{Seed, Work},
    sync::unpoisoned,
    threads::{Gate, ThreadError, run_table},
    workload::{
        Lanes,
        shared::{Condition, Port},
    },
};

/// The game that `play` or `tournament` is asked to show.
pub struct Options {
    pub players: usize,
    pub numbers: u64,
    pub seed: Seed,
    pub work: Work,
    /// `None` prints only the header and the results.
    pub wording: Option<Wording>,
}

/// Where a watched game is printed. The threads share it behind a lock.
struct Screen<'a> {
    out: &'a mut (dyn Write + Send),
    /// The queue's contents, since a queue offers no peek.
    mirror: VecDeque<u32>,
    /// Each seat's score when this game began.
    carried: Vec<u64>,
}

impl Screen<'_> {
    fn print(&mut self, lines: &str) -> Result<(), ThreadError> {
        self.out.write_all(lines.as_bytes())?;
        Ok(self.out.flush()?)
    }

    fn print_with_queue(&mut self, lines: String) -> Result<(), ThreadError> {
        self.print(&(lines + &wording::queue(&self.mirror)))
    }
}

/// What the threads of a watched game share.
struct WatchedTable<'a> {
    options: &'a Options,
    tallies: Tallies,
    screen: Mutex<Screen<'a>>,
}

/// Plays one game, or a tournament if there are `entrants`, with this thread as the dealer.
pub fn play(
    options: &Options,
    entrants: &[&str],
    lanes: &Lanes,
    out: &mut (dyn Write + Send),
) -> Result<(), ThreadError> {
    let players = options.players;
    let mut screen = Screen { out, mirror: VecDeque::new(), carried: vec![0; players] };
    screen.print(&wording::header(players, options.numbers))?;
    let table = WatchedTable { options, tallies: Tallies::new(players), screen: Mutex::new(screen) };
    let gate = Gate::new(players + 1);
    let part = |thread: usize| {
        let port = &mut *lanes.shared[0].port(thread);
        if thread > 0 && options.wording.is_some() {
            table.screen().print(&wording::started(thread - 1))?;
        }
        gate.pass()?;
        let Some(seat) = thread.checked_sub(1) else {
            let mut books = (Dealer::new(&table.tallies, port), Ledger::default());
            return match entrants {
                [] => table.deal_game(port, options.seed, &[], &mut books).map(drop),
                _ => table.deal_tournament(port, entrants, &mut books),
            };
        };
        match options.wording {
            Some(wording) => seat::play(
                seat,
                &table.tallies,
                options.work,
                port,
                &mut Aloud { table: &table, seat, wording },
            ),
            None => seat::play(seat, &table.tallies, options.work, port, &mut NoHooks),
        }
    };
    run_table(players + 1, &part, &|_| {
        gate.close();
        lanes.close();
    })
}

impl<'a> WatchedTable<'a> {
    fn screen(&self) -> MutexGuard<'_, Screen<'a>> {
        unpoisoned(self.screen.lock())
    }

    /// The threads are seats. After each game the winner leaves, and the next entrant sits there.
    fn deal_tournament(
        &self,
        port: &mut dyn Port,
        entrants: &[&str],
        books: &mut (Dealer, Ledger),
    ) -> Result<(), ThreadError> {
        let (seated, waiting) = entrants.split_at(self.options.players);
        let mut seated = seated.to_vec();
        for game in 0..=waiting.len() {
            self.screen().print(&wording::seating(game + 1, &seated))?;
            let seed = if game == 0 { self.options.seed } else { self.options.seed.child(game as u64) };
            let scores = self.deal_game(port, seed, &seated, books)?;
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
        (dealer, ledger): &mut (Dealer, Ledger),
    ) -> Result<Vec<u64>, ThreadError> {
        let numbers = self.options.numbers;
        let mut dealt_sum = 0;
        for (_, number) in (0..numbers).zip(rules::deal(seed)) {
            dealt_sum += u64::from(number);
            match self.options.wording {
                Some(wording) => self.deal_aloud(dealer, port, number, wording)?,
                None => dealer.deal(port, number)?,
            }
        }
        dealer.await_end(port)?;
        ledger.close_game(numbers, dealt_sum, self.tallies.totals())?;
        let mut screen = self.screen();
        let totals: Vec<_> = self.tallies.0.iter().map(Tally::score).collect();
        let scores: Vec<_> =
            totals.iter().zip(&screen.carried).map(|(total, carried)| total - carried).collect();
        screen.carried = totals;
        screen.print(&wording::result(&scores, names))?;
        Ok(scores)
    }

    fn deal_aloud(
        &self,
        dealer: &mut Dealer,
        port: &mut dyn Port,
        number: u32,
        wording: Wording,
    ) -> Result<(), ThreadError> {
        dealer.await_room(port)?;
        loop {
            let mut screen = self.screen();
            if screen.mirror.len() <= self.options.players {
                port.put(number)?;
                screen.mirror.push_back(number);
                return screen.print_with_queue(wording.dealt(number));
            }
            drop(screen);
            port.await_that(Condition::AtMost(self.options.players))?;
        }
    }
}

/// Prints one player's moves.
struct Aloud<'a, 'b> {
    table: &'a WatchedTable<'b>,
    seat: usize,
    wording: Wording,
}

impl<'p> MoveHooks<dyn Port + 'p> for Aloud<'_, '_> {
    fn take(&mut self, port: &mut (dyn Port + 'p)) -> Result<u32, ThreadError> {
        let Aloud { table, seat, wording } = *self;
        let players = table.options.players;
        loop {
            port.await_that(Condition::NotEmpty)?;
            let mut screen = table.screen();
            let Some(&front) = screen.mirror.front() else { continue };
            let number = port.take()?;
            if number != front {
                return Err(ThreadError::Fault(format!(
                    "a pop returned {number}, but {front} was at the front"
                )));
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

    fn settle(&mut self, port: &mut (dyn Port + 'p), made: Move, tally: &Tally) -> Result<(), ThreadError> {
        let mut screen = self.table.screen();
        seat::settle(port, made, tally)?;
        let lines = wording::scored(self.seat, made, tally.score() - screen.carried[self.seat]);
        if made.back == 0 {
            return screen.print(&lines);
        }
        screen.mirror.push_back(made.back.into());
        screen.print_with_queue(lines + &self.wording.pushed(self.seat, made.back))
    }
}
