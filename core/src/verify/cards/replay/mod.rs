//! Replays a card game's log. This file finds where each round begins and checks what must be said
//! before the next; `turns` checks the play within a round.

use super::{
    line::{CardLine, PlayerAction},
    recap::FinishedRounds,
    tracker::{CardTracker, DECK_SIZE, HeldCard, RankRange},
};
use crate::{
    text::counted,
    verify::{ExpectedGame, LogError, LogErrorKind, lists::TruncatedList, require},
};

mod turns;

/// The rules seat three. A log may show that its game had another number.
const USUAL_PLAYERS: usize = 3;
pub const ALL_REPORT: &str = "every player reports the round completed before the next shuffle";
pub const NO_REPORTS: &str = " (the log leaves out the players' reports)";
const WIN_ENDS_ROUND: &str = "a win ends the round";

/// How far a round has got, and so what may happen next.
#[derive(Clone, Copy, PartialEq)]
enum RoundPhase {
    /// Nobody has drawn yet.
    Dealing,
    /// This player has discarded, and the next is to draw.
    After(usize),
    /// This player has drawn, and is to discard or win.
    Holding {
        player: usize,
        drawn: i64,
    },
    Won {
        player: usize,
        card: i64,
    },
}

/// The state of one round, rebuilt from the log.
struct RoundState {
    phase: RoundPhase,
    tracker: CardTracker,
    /// A bit for each player whose deal the log has shown.
    dealt: u64,
    /// A bit for each player that has reported the round completed.
    reported: u64,
    /// A bit for each player that has ended a turn, and not said `exits round` since.
    may_exit: u64,
    /// Whether a line since the win has shown that the dealer went on.
    is_closed: bool,
}

/// Holds a log's rounds to the rules, and learns on the way which kinds of line its program
/// prints.
#[derive(Default)]
pub struct CardReplay {
    expected: ExpectedGame,
    round: Option<RoundState>,
    /// The number of the line being read.
    line: u64,
    /// How many play, once the log has shown it, and the line that did.
    players: Option<(usize, u64)>,
    highest_player: usize,
    turns: u64,
    winners: TruncatedList,
    shows_shuffles: bool,
    shows_reports: bool,
    says_completed: bool,
    exits_after_turns: bool,
    /// The line that first began a round before all had reported, and a player who had not. It is an error
    /// only in a log that records reports at all.
    unreported: Option<(u64, usize)>,
    /// The line and player of a draw after a win. It is taken to begin a round, until a deck or a win
    /// confirms that.
    doubtful_draw: Option<(u64, i64)>,
    /// The player and card of a hand shown since the win, which may turn out to be the next round's.
    late_hand: Option<(i64, i64)>,
}

impl CardReplay {
    pub fn new(expected: ExpectedGame) -> CardReplay {
        CardReplay {
            expected,
            players: expected.players.map(|players| (players, 0)),
            ..CardReplay::default()
        }
    }

    pub fn read(&mut self, number: u64, line: CardLine) -> Result<(), LogError> {
        self.line = number;
        self.judge(line).map_err(|kind| self.error(number, kind))
    }

    /// Places an error at `line`, unless an unconfirmed draw after a win is the likelier cause.
    fn error(&self, line: u64, kind: LogErrorKind) -> LogError {
        match self.doubtful_draw.filter(|_| !matches!(kind, LogErrorKind::NotUnderstood(_))) {
            Some((line, player)) => {
                let expected = "a shuffle".into();
                let found = format!("a draw by player {player}");
                LogError { line, kind: LogErrorKind::Illegal { rule: WIN_ENDS_ROUND, expected, found } }
            }
            None => LogError { line, kind },
        }
    }

    fn judge(&mut self, line: CardLine) -> Result<(), LogErrorKind> {
        match line {
            CardLine::Aside => {}
            CardLine::Shuffle(cards) => {
                self.shows_shuffles = true;
                self.begin_round()?;
                self.judge(CardLine::Deck { cards, labelled: true, count: None })?;
            }
            CardLine::Round(round) if round <= self.winners.count as i64 => {}
            CardLine::Round(_) | CardLine::Dealing => self.close_round(),
            // A label with its cards on the next line.
            CardLine::Deck { cards: [], count: None | Some(52), .. } => {}
            // With no shuffle to go by, a whole deck may be one that is not yet shuffled.
            CardLine::Deck { cards, .. }
                if cards.len() == DECK_SIZE && !self.shows_shuffles && self.is_idle() =>
            {
                self.close_round()
            }
            _ => {
                if self.round.is_none() || !self.shows_shuffles && self.begins_round(line) {
                    let hand =
                        self.late_hand.filter(|_| matches!(line, CardLine::Player(_, PlayerAction::Draw(_))));
                    self.begin_round()?;
                    if let Some((player, card)) = hand {
                        self.judge(CardLine::Player(player, PlayerAction::Hand(&[card])))?;
                    }
                }
                if let Some(mut round) = self.round.take() {
                    self.check_in_round(&mut round, line)?;
                    self.round = Some(round);
                }
            }
        }
        Ok(())
    }

    pub fn finished_rounds(&self) -> Option<FinishedRounds<'_>> {
        let RoundPhase::Won { player, .. } = self.round.as_ref()?.phase else { return None };
        Some(FinishedRounds {
            winners: &self.winners,
            rounds: self.winners.count,
            last_winner: player as i64,
        })
    }

    /// Whether no round is in play.
    fn is_idle(&self) -> bool {
        self.round.as_ref().is_none_or(|round| matches!(round.phase, RoundPhase::Won { .. }))
    }

    /// Notes that the dealer has gone on from a round that was won.
    fn close_round(&mut self) {
        if let Some(round) = &mut self.round {
            round.is_closed = matches!(round.phase, RoundPhase::Won { .. });
        }
    }

    /// In a log with no shuffle lines, whether `line` belongs to the round after the one just won.
    fn begins_round(&mut self, line: CardLine) -> bool {
        let Some(round) = self.round.as_ref().filter(|_| self.is_idle()) else { return false };
        match line {
            CardLine::Deal { .. } => true,
            CardLine::Deck { cards, count, .. } => {
                count.unwrap_or(cards.len() as i64) == (DECK_SIZE - self.likely_players()) as i64
            }
            CardLine::Player(_, PlayerAction::Hand([_]) | PlayerAction::Draw(_)) if round.is_closed => true,
            CardLine::Player(player @ 1..52, PlayerAction::Hand(&[card])) => {
                self.late_hand = Some((player, card));
                let has_won =
                    matches!(round.phase, RoundPhase::Won { player: winner, .. } if winner as i64 == player);
                has_won
                    || match round.tracker.held(player as usize) {
                        HeldCard::Seen(held) => held != card,
                        HeldCard::Unseen { .. } => !round.tracker.has_unseen(card),
                    }
            }
            CardLine::Player(player, PlayerAction::Draw(card)) => {
                let may_begin = self.unreported_player(round).is_none()
                    || round.tracker.top().is_some_and(|top| top != card);
                self.doubtful_draw = may_begin.then_some((self.line, player));
                may_begin
            }
            _ => false,
        }
    }

    fn begin_round(&mut self) -> Result<(), LogErrorKind> {
        if let Some(round) = &self.round {
            match (round.phase, self.unreported_player(round)) {
                (RoundPhase::Dealing, _) | (RoundPhase::Won { .. }, None) => {}
                (RoundPhase::Won { .. }, Some(player)) => {
                    // An `exits round` may yet prove to be the end of a turn, and not a report.
                    let is_due = self.expected.strict || self.says_completed;
                    require!(!is_due, ALL_REPORT, "a report from player {player}", "the next round");
                    self.unreported.get_or_insert((self.line, player));
                }
                _ => self.out_of_order(round, "a round goes on until it is won", "a shuffle".into())?,
            }
        }
        let tracker =
            CardTracker::new(self.round.as_ref().map_or(RankRange::default(), |round| round.tracker.ranks));
        self.round = Some(RoundState {
            phase: RoundPhase::Dealing,
            tracker,
            dealt: 0,
            reported: 0,
            may_exit: 0,
            is_closed: false,
        });
        self.late_hand = None;
        Ok(())
    }

    pub fn finish(&self, line: u64) -> Result<String, LogError> {
        let cut_short = |expected| Err(self.error(line, LogErrorKind::CutShort { expected }));
        let Some(round) = &self.round else { return cut_short("a shuffle".into()) };
        if !matches!(round.phase, RoundPhase::Won { .. }) {
            return cut_short(self.awaited(round));
        }
        let players = self.likely_players();
        let has_absentees =
            self.expected.players.is_none() && players != USUAL_PLAYERS && players > self.highest_player;
        if let Some((_, line)) = self.players.filter(|_| has_absentees) {
            let kind = short_deck(DECK_SIZE - self.highest_player.max(USUAL_PLAYERS), DECK_SIZE - players);
            return Err(LogError { line, kind });
        }
        let has_reports = self.says_completed || self.shows_reports && !self.exits_after_turns;
        let silent = self.unreported_player(round);
        match (self.unreported, silent) {
            (Some((line, player)), _) if has_reports => {
                let expected = format!("a report from player {player}");
                let found = "the next round".into();
                return Err(LogError {
                    line,
                    kind: LogErrorKind::Illegal { rule: ALL_REPORT, expected, found },
                });
            }
            (None, Some(player)) if self.expected.strict || has_reports || !self.exits_after_turns => {
                return cut_short(format!("player {player} to report the round completed"));
            }
            _ => {}
        }
        self.expected
            .check_all_played(self.winners.count, "round")
            .map_err(|kind| LogError { line, kind })?;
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

    /// Fixes the number of players unless it is known already, and returns the number that stands.
    fn settle_players(&mut self, players: usize) -> usize {
        self.players.get_or_insert((players, self.line)).0
    }

    fn unreported_player(&self, round: &RoundState) -> Option<usize> {
        (1..=self.likely_players()).find(|player| round.reported >> player & 1 == 0)
    }

    fn next_to_draw(&self, phase: RoundPhase) -> usize {
        let last = if let RoundPhase::After(player) = phase { player as u64 } else { self.winners.count };
        (last % self.likely_players() as u64) as usize + 1
    }

    /// Describes what must happen next in `round`.
    fn awaited(&self, round: &RoundState) -> String {
        match round.phase {
            RoundPhase::Holding { player, .. } => format!("player {player} to discard or win"),
            RoundPhase::Won { .. } => "a shuffle".into(),
            phase => format!("player {} to draw", self.next_to_draw(phase)),
        }
    }

    fn out_of_order(
        &self,
        round: &RoundState,
        rule: &'static str,
        found: String,
    ) -> Result<(), LogErrorKind> {
        Err(LogErrorKind::Illegal { rule, expected: self.awaited(round), found })
    }
}

/// The error for a deck of the wrong length.
pub fn short_deck(expected: usize, found: usize) -> LogErrorKind {
    LogErrorKind::Illegal {
        rule: "the deck and the hands hold 52 cards",
        expected: format!("a deck of {expected}"),
        found: found.to_string(),
    }
}
