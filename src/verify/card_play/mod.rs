//! The rounds of a card game's log: where each begins, and what must be said before the next.

use super::{
    Expected, FirstFew, Flaw, Objection,
    card_lines::{Act, Line},
    card_pack::{CARDS, Held, Pack, Ranks},
    card_recap::Results,
    require,
};
use crate::text::counted;

mod turns;

/// The rules seat three. A log may show that its game had another number.
const USUAL_PLAYERS: usize = 3;
pub const ALL_REPORT: &str = "every player reports the round completed before the next shuffle";
pub const NO_REPORTS: &str = " (the log leaves out the players' reports)";
const WIN_ENDS_ROUND: &str = "a win ends the round";

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Dealing,
    /// This player has discarded, and the next is to draw.
    After(usize),
    Holding {
        player: usize,
        drawn: i64,
    },
    Won {
        player: usize,
        card: i64,
    },
}

struct Round {
    phase: Phase,
    pack: Pack,
    /// A bit for each player.
    dealt: u64,
    reported: u64,
    /// Those who have ended a turn, and not said `exits round` since.
    may_exit: u64,
    /// Whether a line since the win has shown that the dealer went on.
    is_closed: bool,
}

#[derive(Default)]
pub struct Play {
    expected: Expected,
    round: Option<Round>,
    line: u64,
    /// How many play, once the log has shown it, and the line that did.
    players: Option<(usize, u64)>,
    highest_player: usize,
    turns: u64,
    winners: FirstFew,
    shows_shuffles: bool,
    shows_reports: bool,
    says_completed: bool,
    exits_after_turns: bool,
    /// The line that first began a round before all had reported, and a player who had not. It is
    /// a flaw only in a log that records reports at all.
    unreported: Option<(u64, usize)>,
    /// A draw after a win that was taken to begin a round, until a deck or a win bears that out.
    doubtful_draw: Option<(u64, i64)>,
    /// A hand shown since the win, which may turn out to be the next round's.
    late_hand: Option<(i64, i64)>,
}

impl Play {
    pub fn new(expected: Expected) -> Play {
        Play { expected, players: expected.players.map(|players| (players, 0)), ..Play::default() }
    }

    pub fn read(&mut self, number: u64, line: Line) -> Result<(), Objection> {
        self.line = number;
        self.judge(line).map_err(|flaw| self.objection(number, flaw))
    }

    fn objection(&self, line: u64, flaw: Flaw) -> Objection {
        match self.doubtful_draw.filter(|_| !matches!(flaw, Flaw::NotUnderstood(_))) {
            Some((line, player)) => {
                let (expected, found) = ("a shuffle".into(), format!("a draw by player {player}"));
                Objection { line, flaw: Flaw::Illegal { rule: WIN_ENDS_ROUND, expected, found } }
            }
            None => Objection { line, flaw },
        }
    }

    fn judge(&mut self, line: Line) -> Result<(), Flaw> {
        match line {
            Line::Aside => {}
            Line::Shuffle(cards) => {
                self.shows_shuffles = true;
                self.begin_round()?;
                self.judge(Line::Deck { cards, labelled: true, count: None })?;
            }
            Line::Round(round) if round <= self.winners.count as i64 => {}
            Line::Round(_) | Line::Dealing => self.close_round(),
            // A label with its cards on the next line.
            Line::Deck { cards: [], count: None | Some(52), .. } => {}
            // With no shuffle to go by, a whole deck may be one that is not yet shuffled.
            Line::Deck { cards, .. } if cards.len() == CARDS && !self.shows_shuffles && self.is_idle() => {
                self.close_round()
            }
            _ => {
                if self.round.is_none() || !self.shows_shuffles && self.begins_round(line) {
                    let hand = self.late_hand.filter(|_| matches!(line, Line::Player(_, Act::Draw(_))));
                    self.begin_round()?;
                    if let Some((player, card)) = hand {
                        self.judge(Line::Player(player, Act::Hand(&[card])))?;
                    }
                }
                if let Some(mut round) = self.round.take() {
                    self.play(&mut round, line)?;
                    self.round = Some(round);
                }
            }
        }
        Ok(())
    }

    pub fn results(&self) -> Option<Results<'_>> {
        let Phase::Won { player, .. } = self.round.as_ref()?.phase else { return None };
        Some(Results { winners: &self.winners, rounds: self.winners.count, last_winner: player as i64 })
    }

    fn is_idle(&self) -> bool {
        self.round.as_ref().is_none_or(|round| matches!(round.phase, Phase::Won { .. }))
    }

    fn close_round(&mut self) {
        if let Some(round) = &mut self.round {
            round.is_closed = matches!(round.phase, Phase::Won { .. });
        }
    }

    /// In a log with no shuffle lines, whether `line` belongs to the round after the one just won.
    fn begins_round(&mut self, line: Line) -> bool {
        let Some(round) = self.round.as_ref().filter(|_| self.is_idle()) else { return false };
        match line {
            Line::Deal { .. } => true,
            Line::Deck { cards, count, .. } => {
                count.unwrap_or(cards.len() as i64) == (CARDS - self.likely_players()) as i64
            }
            Line::Player(_, Act::Hand([_]) | Act::Draw(_)) if round.is_closed => true,
            Line::Player(player @ 1..52, Act::Hand(&[card])) => {
                self.late_hand = Some((player, card));
                let has_won =
                    matches!(round.phase, Phase::Won { player: winner, .. } if winner as i64 == player);
                has_won
                    || match round.pack.held(player as usize) {
                        Held::Seen(held) => held != card,
                        Held::Unseen { .. } => !round.pack.has_unseen(card),
                    }
            }
            Line::Player(player, Act::Draw(card)) => {
                let may_begin =
                    self.silent_player(round).is_none() || round.pack.top().is_some_and(|top| top != card);
                self.doubtful_draw = may_begin.then_some((self.line, player));
                may_begin
            }
            _ => false,
        }
    }

    fn begin_round(&mut self) -> Result<(), Flaw> {
        if let Some(round) = &self.round {
            match (round.phase, self.silent_player(round)) {
                (Phase::Dealing, _) | (Phase::Won { .. }, None) => {}
                (Phase::Won { .. }, Some(player)) => {
                    // An `exits round` may yet prove to be the end of a turn, and not a report.
                    let is_due = self.expected.strict || self.says_completed;
                    require!(!is_due, ALL_REPORT, "a report from player {player}", "the next round");
                    self.unreported.get_or_insert((self.line, player));
                }
                _ => self.out_of_order(round, "a round goes on until it is won", "a shuffle".into())?,
            }
        }
        let pack = Pack::new(self.round.as_ref().map_or(Ranks::default(), |round| round.pack.ranks));
        self.round =
            Some(Round { phase: Phase::Dealing, pack, dealt: 0, reported: 0, may_exit: 0, is_closed: false });
        self.late_hand = None;
        Ok(())
    }

    pub fn finish(&self, line: u64) -> Result<String, Objection> {
        let cut_short = |expected| Err(self.objection(line, Flaw::CutShort { expected }));
        let Some(round) = &self.round else { return cut_short("a shuffle".into()) };
        if !matches!(round.phase, Phase::Won { .. }) {
            return cut_short(self.awaited(round));
        }
        let players = self.likely_players();
        let has_absentees =
            self.expected.players.is_none() && players != USUAL_PLAYERS && players > self.highest_player;
        if let Some((_, line)) = self.players.filter(|_| has_absentees) {
            let flaw = short_deck(CARDS - self.highest_player.max(USUAL_PLAYERS), CARDS - players);
            return Err(Objection { line, flaw });
        }
        let has_reports = self.says_completed || self.shows_reports && !self.exits_after_turns;
        let silent = self.silent_player(round);
        match (self.unreported, silent) {
            (Some((line, player)), _) if has_reports => {
                let (expected, found) = (format!("a report from player {player}"), "the next round".into());
                return Err(Objection { line, flaw: Flaw::Illegal { rule: ALL_REPORT, expected, found } });
            }
            (None, Some(player)) if self.expected.strict || has_reports || !self.exits_after_turns => {
                return cut_short(format!("player {player} to report the round completed"));
            }
            _ => {}
        }
        self.expected.all_played(self.winners.count, "round").map_err(|flaw| Objection { line, flaw })?;
        Ok(format!(
            "a card game of {}, {players} players, {}; winners {}{}",
            counted(self.winners.count, "round"),
            counted(self.turns, "turn"),
            self.winners,
            if self.unreported.is_some() || silent.is_some() { NO_REPORTS } else { "" }
        ))
    }

    fn known_players(&self) -> Option<usize> {
        self.players.map(|(players, _)| players)
    }

    fn likely_players(&self) -> usize {
        self.known_players().unwrap_or(self.highest_player.max(USUAL_PLAYERS))
    }

    fn settle_players(&mut self, players: usize) -> usize {
        self.players.get_or_insert((players, self.line)).0
    }

    fn silent_player(&self, round: &Round) -> Option<usize> {
        (1..=self.likely_players()).find(|player| round.reported >> player & 1 == 0)
    }

    fn next_to_draw(&self, phase: Phase) -> usize {
        let last = if let Phase::After(player) = phase { player as u64 } else { self.winners.count };
        (last % self.likely_players() as u64) as usize + 1
    }

    fn awaited(&self, round: &Round) -> String {
        match round.phase {
            Phase::Holding { player, .. } => format!("player {player} to discard or win"),
            Phase::Won { .. } => "a shuffle".into(),
            phase => format!("player {} to draw", self.next_to_draw(phase)),
        }
    }

    fn out_of_order(&self, round: &Round, rule: &'static str, found: String) -> Result<(), Flaw> {
        Err(Flaw::Illegal { rule, expected: self.awaited(round), found })
    }
}

pub fn short_deck(expected: usize, found: usize) -> Flaw {
    Flaw::Illegal {
        rule: "the deck and the hands hold 52 cards",
        expected: format!("a deck of {expected}"),
        found: found.to_string(),
    }
}
