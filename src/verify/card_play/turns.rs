//! The order of play within a round.

use super::{Phase, Play, Round, USUAL_PLAYERS, WIN_ENDS_ROUND, short_deck};
use crate::verify::{
    Flaw,
    card_lines::{Act, Leave, Line},
    card_pack::{CARDS, Held, Pack},
    require, spaced,
};

impl Play {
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

    pub(super) fn play(&mut self, round: &mut Round, line: Line) -> Result<(), Flaw> {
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
            Line::Deck { cards: [], count: Some(count), .. } => {
                self.check_deck_length(round, count as usize).map(drop)
            }
            Line::Deck { cards, .. } => self.show_deck(round, cards),
            Line::Player(player, act) => {
                let player = self.seat(player)?;
                self.act(round, player, act)
            }
            Line::Shuffle(_) | Line::Round(_) | Line::Dealing | Line::Aside => Ok(()),
        }
    }

    /// How many were dealt a card, if the deal lines name players 1 to that many.
    fn dealt_players(round: &Round) -> Option<usize> {
        let count = round.dealt.count_ones() as usize;
        (count >= 2 && round.dealt == (1 << (count + 1)) - 2).then_some(count)
    }

    /// Gives how many play.
    fn check_deck_length(&mut self, round: &Round, length: usize) -> Result<usize, Flaw> {
        let in_hand = usize::from(matches!(round.phase, Phase::Holding { .. } | Phase::Won { .. }));
        let implied =
            CARDS.checked_sub(length + in_hand).filter(|&players| players >= self.highest_player.max(2));
        let players =
            self.settle_players(Self::dealt_players(round).or(implied).unwrap_or(self.likely_players()));
        if length + players + in_hand != CARDS {
            return Err(short_deck(CARDS - players - in_hand, length));
        }
        Ok(players)
    }

    fn show_deck(&mut self, round: &mut Round, cards: &[i64]) -> Result<(), Flaw> {
        let is_gathered =
            matches!(round.phase, Phase::Won { .. }) || round.phase == Phase::Dealing && round.dealt == 0;
        if cards.len() == CARDS && is_gathered {
            return round.pack.show_whole(cards);
        }
        let players = self.check_deck_length(round, cards.len())?;
        if round.phase == Phase::Dealing {
            round.pack.deal_from_whole(players)?;
        }
        round.pack.show_deck(cards)?;
        self.doubtful_draw = None;
        Ok(())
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
                round.may_exit |= 1 << player;
                round.pack.discard(player, drawn, card)
            }
            (Act::Discard(_), _) => self.out_of_order(
                round,
                "a player discards after its own draw",
                format!("a discard by player {player}"),
            ),
            (Act::Outcome(true), _) => self.act(round, player, Act::Win { and: None }),
            (Act::Outcome(false) | Act::NoPair, _) => {
                if let (Held::Seen(held), Some(drawn)) = (round.pack.held(player), drawn) {
                    require!(held != drawn, "two equal ranks win", "a win with {held} {drawn}", "none");
                }
                Ok(())
            }
            (Act::Win { and }, Phase::Holding { player: holder, drawn }) if holder == player => {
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
                self.doubtful_draw = None;
                and.map_or(Ok(()), |leave| self.leave(round, player, leave))
            }
            // The winner may say so more than once.
            (Act::Win { and }, Phase::Won { .. }) if drawn.is_some() => {
                and.map_or(Ok(()), |leave| self.leave(round, player, leave))
            }
            (Act::Win { .. }, _) => {
                self.out_of_order(round, "a player wins on its own draw", format!("a win by player {player}"))
            }
            (Act::Leave(leave), _) => self.leave(round, player, leave),
        }
    }

    fn leave(&mut self, round: &mut Round, player: usize, leave: Leave) -> Result<(), Flaw> {
        // The others may hear of a pair, and report, before the winner's own line is out.
        let is_over = match round.phase {
            Phase::Holding { player, drawn } => {
                matches!(round.pack.held(player), Held::Seen(held) if held == drawn)
            }
            phase => matches!(phase, Phase::Won { .. }),
        };
        if !is_over && leave == Leave::Exit && round.may_exit >> player & 1 == 1 {
            round.may_exit &= !(1 << player);
            self.exits_after_turns = true;
        } else if !is_over {
            self.out_of_order(
                round,
                "a round goes on until it is won",
                format!("player {player} leaving it"),
            )?;
        } else if leave != Leave::Game {
            round.reported |= 1 << player;
            self.shows_reports = true;
            self.says_completed |= leave == Leave::Completed;
        }
        Ok(())
    }

    fn draw(&mut self, round: &mut Round, player: usize, card: i64) -> Result<(), Flaw> {
        match round.phase {
            Phase::Dealing => {
                self.expected.may_begin(self.winners.count + 1, "round")?;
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
            let rule = match round.phase {
                Phase::Dealing => "player r starts round r",
                Phase::Won { .. } => WIN_ENDS_ROUND,
                _ => "turns go round in seat order",
            };
            self.out_of_order(round, rule, format!("a draw by player {player}"))?;
        }
        round.pack.draw(card, self.known_players())?;
        round.phase = Phase::Holding { player, drawn: card };
        round.may_exit &= !(1 << player);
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
