//! The log of a card game: its rounds, and the order of play within each.

use super::{
    FirstFew, Flaw, Objection, Referee,
    card_lines::{self, Act, Line},
    card_pack::{CARDS, Held, Pack, Ranks},
    require, spaced,
    words::Words,
};
use crate::text::counted;

/// The rules seat three. A log may show that its game had another number.
const USUAL_PLAYERS: usize = 3;
const ALL_REPORT: &str = "every player reports the round completed before the next shuffle";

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
}

#[derive(Default)]
pub struct Log {
    round: Option<Round>,
    line: u64,
    /// How many play, once the log has shown it, and the line that did.
    players: Option<(usize, u64)>,
    highest_player: usize,
    turns: u64,
    winners: FirstFew,
    shows_reports: bool,
    /// The first shuffle that followed a round with no reports. It is a flaw only in a log that
    /// records them at all.
    unreported_at: Option<u64>,
    last_was_deck: bool,
}

impl Referee for Log {
    fn read(&mut self, number: u64, text: &str, words: &mut Words) -> Result<bool, Flaw> {
        let Some(line) = card_lines::parse(text, words) else { return Ok(false) };
        self.line = number;
        let follows_deck =
            std::mem::replace(&mut self.last_was_deck, matches!(line, Line::Deck { cards: [_, ..], .. }));
        match line {
            Line::Aside => {}
            Line::Shuffle => self.shuffle()?,
            Line::Deck { labelled: false, .. } if follows_deck => {
                return Err(Flaw::NotUnderstood("a deck that runs over several lines".into()));
            }
            // A label with its cards on the next line, or a deck not yet shuffled.
            Line::Deck { cards, .. } if cards.is_empty() || self.round.is_none() && cards.len() == CARDS => {}
            _ => {
                let unshuffled =
                    || Flaw::NotUnderstood("cards are played before any `DEALER: shuffle`".into());
                let mut round = self.round.take().ok_or_else(unshuffled)?;
                self.play(&mut round, line)?;
                self.round = Some(round);
            }
        }
        Ok(true)
    }

    fn finish(&mut self, line: u64) -> Result<String, Objection> {
        let cut_short = |expected| Err(Objection { line, flaw: Flaw::CutShort { expected } });
        let Some(round) = &self.round else { return cut_short("a shuffle".into()) };
        if !matches!(round.phase, Phase::Won { .. }) {
            return cut_short(self.awaited(round));
        }
        let players = self.likely_players();
        if let Some((_, line)) =
            self.players.filter(|_| players != USUAL_PLAYERS && players > self.highest_player)
        {
            return Err(Objection {
                line,
                flaw: short_deck(CARDS - self.highest_player.max(USUAL_PLAYERS), CARDS - players),
            });
        }
        match (self.unreported_at, self.silent_player(round)) {
            (Some(line), _) if self.shows_reports => {
                let flaw = Flaw::Illegal {
                    rule: ALL_REPORT,
                    expected: "a report from player 1".into(),
                    found: "a shuffle".into(),
                };
                return Err(Objection { line, flaw });
            }
            (None, Some(player)) => {
                return cut_short(format!("player {player} to report the round completed"));
            }
            _ => {}
        }
        Ok(format!(
            "a card game of {}, {players} players, {}; winners {}{}",
            counted(self.winners.count, "round"),
            counted(self.turns, "turn"),
            self.winners,
            if self.shows_reports { "" } else { " (the log leaves out the players' reports)" }
        ))
    }
}

fn short_deck(expected: usize, found: usize) -> Flaw {
    Flaw::Illegal {
        rule: "the deck and the hands hold 52 cards",
        expected: format!("a deck of {expected}"),
        found: found.to_string(),
    }
}

impl Log {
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

    fn shuffle(&mut self) -> Result<(), Flaw> {
        if let Some(round) = &self.round {
            match (round.phase, self.silent_player(round)) {
                (Phase::Dealing, _) | (Phase::Won { .. }, None) => {}
                (Phase::Won { .. }, Some(player)) => {
                    require!(!self.shows_reports, ALL_REPORT, "a report from player {player}", "a shuffle");
                    self.unreported_at.get_or_insert(self.line);
                }
                _ => self.out_of_order(round, "a round goes on until it is won", "a shuffle".into())?,
            }
        }
        let ranks = self.round.as_ref().map_or(Ranks::default(), |round| round.pack.ranks);
        self.round = Some(Round { phase: Phase::Dealing, pack: Pack::new(ranks), dealt: 0, reported: 0 });
        Ok(())
    }

    fn seat(&mut self, player: i64) -> Result<usize, Flaw> {
        if player == 0 && self.turns == 0 {
            return Err(Flaw::NotUnderstood(
                "players are numbered from 0 here, and from 1 in the rules".into(),
            ));
        }
        let last = self.known_players().unwrap_or(CARDS - 1) as i64;
        require!(
            (1..=last).contains(&player),
            "only the seated players play",
            "player 1 to {last}",
            "player {player}"
        );
        self.highest_player = self.highest_player.max(player as usize);
        Ok(player as usize)
    }

    fn play(&mut self, round: &mut Round, line: Line) -> Result<(), Flaw> {
        match line {
            Line::Deal { player, card } => {
                let player = self.seat(player)?;
                if round.phase != Phase::Dealing || round.dealt >> player & 1 == 1 {
                    self.out_of_order(
                        round,
                        "each player is dealt one card, before play",
                        format!("a deal to player {player}"),
                    )?;
                }
                round.dealt |= 1 << player;
                round.pack.show_held(player, card, "a player holds the card that it was dealt")
            }
            Line::Deck { cards, .. } => self.show_deck(round, cards),
            Line::Player(player, act) => {
                let player = self.seat(player)?;
                self.act(round, player, act)
            }
            Line::Shuffle | Line::Aside => Ok(()),
        }
    }

    /// How many were dealt a card, if the deal lines name players 1 to that many.
    fn dealt_players(round: &Round) -> Option<usize> {
        let count = round.dealt.count_ones() as usize;
        (count >= 2 && round.dealt == (1 << (count + 1)) - 2).then_some(count)
    }

    fn show_deck(&mut self, round: &mut Round, cards: &[i64]) -> Result<(), Flaw> {
        let in_hand = usize::from(matches!(round.phase, Phase::Holding { .. } | Phase::Won { .. }));
        let is_gathered =
            matches!(round.phase, Phase::Won { .. }) || round.phase == Phase::Dealing && round.dealt == 0;
        if cards.len() == CARDS && is_gathered {
            return round.pack.show_whole(cards);
        }
        let implied =
            CARDS.checked_sub(cards.len() + in_hand).filter(|&players| players >= self.highest_player.max(2));
        let players =
            self.settle_players(Self::dealt_players(round).or(implied).unwrap_or(self.likely_players()));
        if cards.len() + players + in_hand != CARDS {
            return Err(short_deck(CARDS - players - in_hand, cards.len()));
        }
        if round.phase == Phase::Dealing {
            round.pack.deal_from_whole(players)?;
        }
        round.pack.show_deck(cards)
    }

    fn act(&mut self, round: &mut Round, player: usize, act: Act) -> Result<(), Flaw> {
        let drawn = match round.phase {
            Phase::Holding { player: holder, drawn } | Phase::Won { player: holder, card: drawn }
                if holder == player =>
            {
                Some(drawn)
            }
            _ => None,
        };
        match (act, round.phase) {
            (Act::Draw(card), _) => self.draw(round, player, card),
            (Act::Hand(cards), _) => show_hand(&mut round.pack, player, drawn, cards),
            (Act::Discard(card), Phase::Holding { player: holder, drawn }) if holder == player => {
                round.phase = Phase::After(player);
                round.pack.discard(player, drawn, card)
            }
            (Act::Discard(_), _) => self.out_of_order(
                round,
                "a player discards after its own draw",
                format!("a discard by player {player}"),
            ),
            (Act::Win { and_reports }, Phase::Holding { player: holder, drawn }) if holder == player => {
                if let Held::Seen(held) = round.pack.held(player) {
                    require!(
                        held == drawn,
                        "only two equal ranks win",
                        "a discard from {held} {drawn}",
                        "a win"
                    );
                }
                round.pack.show_held(player, drawn, "only two equal ranks win")?;
                round.phase = Phase::Won { player, card: drawn };
                self.winners.push(player);
                if and_reports { self.act(round, player, Act::Report) } else { Ok(()) }
            }
            (Act::Win { and_reports: true }, Phase::Won { .. }) if drawn.is_some() => {
                self.act(round, player, Act::Report)
            }
            (Act::Win { .. }, _) => {
                self.out_of_order(round, "a player wins on its own draw", format!("a win by player {player}"))
            }
            (act @ (Act::Report | Act::LeaveGame), phase) => {
                // The others may hear of a pair, and report, before the winner's own line is out.
                let is_over = match phase {
                    Phase::Holding { player, drawn } => {
                        matches!(round.pack.held(player), Held::Seen(held) if held == drawn)
                    }
                    _ => matches!(phase, Phase::Won { .. }),
                };
                if !is_over {
                    self.out_of_order(
                        round,
                        "a round goes on until it is won",
                        format!("player {player} leaving it"),
                    )?;
                }
                if matches!(act, Act::Report) {
                    round.reported |= 1 << player;
                    self.shows_reports = true;
                }
                Ok(())
            }
        }
    }

    fn draw(&mut self, round: &mut Round, player: usize, card: i64) -> Result<(), Flaw> {
        match round.phase {
            Phase::Dealing => {
                if let Some(players) =
                    Self::dealt_players(round).or(round.pack.was_shown_whole().then(|| self.likely_players()))
                {
                    round.pack.deal_from_whole(self.settle_players(players))?;
                }
            }
            // The first time that the turn comes round shows how many play.
            Phase::After(last) if player == 1 && last >= self.highest_player.max(USUAL_PLAYERS) => {
                self.settle_players(last);
            }
            _ => {}
        }
        if !matches!(round.phase, Phase::Dealing | Phase::After(_))
            || player != self.next_to_draw(round.phase)
        {
            let rule = if round.phase == Phase::Dealing {
                "player r starts round r"
            } else {
                "turns go round in seat order"
            };
            self.out_of_order(round, rule, format!("a draw by player {player}"))?;
        }
        round.pack.draw(card, self.known_players())?;
        round.phase = Phase::Holding { player, drawn: card };
        self.turns += 1;
        Ok(())
    }
}

fn show_hand(pack: &mut Pack, player: usize, drawn: Option<i64>, cards: &[i64]) -> Result<(), Flaw> {
    const RULE: &str = "a hand holds what was dealt or drawn, and not discarded";
    match (drawn, cards) {
        (None, &[held]) => pack.show_held(player, held, RULE),
        (Some(drawn), &[held, other] | &[other, held]) if other == drawn => {
            pack.show_held(player, held, RULE)
        }
        _ => {
            let expected = drawn.map_or("one card".into(), |drawn| format!("two cards, one of them {drawn}"));
            Err(Flaw::Illegal { rule: RULE, expected, found: spaced(cards) })
        }
    }
}
