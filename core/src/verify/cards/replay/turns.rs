//! Checks the order of play within one round of a card game's log.

use super::{CardReplay, RoundPhase, RoundState, USUAL_PLAYERS, WIN_ENDS_ROUND, short_deck};
use crate::verify::{
    LogErrorKind,
    cards::{
        line::{CardLine, Departure, PlayerAction},
        tracker::{CardTracker, DECK_SIZE, HeldCard},
    },
    lists::spaced,
    require,
};

impl CardReplay {
    fn check_player(&mut self, player: i64) -> Result<usize, LogErrorKind> {
        if player == 0 && self.turns == 0 {
            return Err(LogErrorKind::NotUnderstood(
                "players are numbered from 0 here, and from 1 in the rules".into(),
            ));
        }
        let last = self.known_players().unwrap_or(DECK_SIZE - 1) as i64;
        require!(
            (1..=last).contains(&player),
            "only the seated players play",
            "player 1 to {last}",
            "player {player}"
        );
        self.highest_player = self.highest_player.max(player as usize);
        Ok(player as usize)
    }

    pub(super) fn check_in_round(
        &mut self,
        round: &mut RoundState,
        line: CardLine,
    ) -> Result<(), LogErrorKind> {
        match line {
            CardLine::Deal { player, card } => {
                let player = self.check_player(player)?;
                if round.phase != RoundPhase::Dealing || round.dealt >> player & 1 == 1 {
                    self.out_of_order(
                        round,
                        "each player is dealt one card, before play",
                        format!("a deal to player {player}"),
                    )?;
                }
                round.dealt |= 1 << player;
                round.tracker.show_held(player, card, "a player holds the card that it was dealt")
            }
            CardLine::Deck { cards: [], count: Some(count), .. } => {
                self.check_deck_length(round, count as usize).map(drop)
            }
            CardLine::Deck { cards, .. } => self.show_deck(round, cards),
            CardLine::Player(player, action) => {
                let player = self.check_player(player)?;
                self.check_action(round, player, action)
            }
            CardLine::Shuffle(_) | CardLine::Round(_) | CardLine::Dealing | CardLine::Aside => Ok(()),
        }
    }

    /// How many were dealt a card, if the deal lines name players 1 to that many.
    fn dealt_players(round: &RoundState) -> Option<usize> {
        let count = round.dealt.count_ones() as usize;
        (count >= 2 && round.dealt == (1 << (count + 1)) - 2).then_some(count)
    }

    /// Checks that a deck of `length` cards and the hands make 52. Returns the number of players.
    fn check_deck_length(&mut self, round: &RoundState, length: usize) -> Result<usize, LogErrorKind> {
        let in_hand = usize::from(matches!(round.phase, RoundPhase::Holding { .. } | RoundPhase::Won { .. }));
        let implied =
            DECK_SIZE.checked_sub(length + in_hand).filter(|&players| players >= self.highest_player.max(2));
        let players =
            self.settle_players(Self::dealt_players(round).or(implied).unwrap_or(self.likely_players()));
        if length + players + in_hand != DECK_SIZE {
            return Err(short_deck(DECK_SIZE - players - in_hand, length));
        }
        Ok(players)
    }

    fn show_deck(&mut self, round: &mut RoundState, cards: &[i64]) -> Result<(), LogErrorKind> {
        let is_gathered = matches!(round.phase, RoundPhase::Won { .. })
            || round.phase == RoundPhase::Dealing && round.dealt == 0;
        if cards.len() == DECK_SIZE && is_gathered {
            return round.tracker.show_whole(cards);
        }
        let players = self.check_deck_length(round, cards.len())?;
        if round.phase == RoundPhase::Dealing {
            round.tracker.deal_from_whole(players)?;
        }
        round.tracker.show_deck(cards)?;
        self.doubtful_draw = None;
        Ok(())
    }

    fn check_action(
        &mut self,
        round: &mut RoundState,
        player: usize,
        action: PlayerAction,
    ) -> Result<(), LogErrorKind> {
        let drawn = match round.phase {
            RoundPhase::Holding { player: holder, drawn }
            | RoundPhase::Won { player: holder, card: drawn }
                if holder == player =>
            {
                Some(drawn)
            }
            _ => None,
        };
        match (action, round.phase) {
            (PlayerAction::Draw(card), _) => self.draw(round, player, card),
            (PlayerAction::Hand(cards), _) => show_hand(&mut round.tracker, player, drawn, cards),
            (PlayerAction::Discard(card), RoundPhase::Holding { player: holder, drawn })
                if holder == player =>
            {
                round.phase = RoundPhase::After(player);
                round.may_exit |= 1 << player;
                round.tracker.discard(player, drawn, card)
            }
            (PlayerAction::Discard(_), _) => self.out_of_order(
                round,
                "a player discards after its own draw",
                format!("a discard by player {player}"),
            ),
            (PlayerAction::WinFlag(true), _) => {
                self.check_action(round, player, PlayerAction::Win { departure: None })
            }
            (PlayerAction::WinFlag(false) | PlayerAction::NoPair, _) => {
                if let (HeldCard::Seen(held), Some(drawn)) = (round.tracker.held(player), drawn) {
                    require!(held != drawn, "two equal ranks win", "a win with {held} {drawn}", "none");
                }
                Ok(())
            }
            (PlayerAction::Win { departure }, RoundPhase::Holding { player: holder, drawn })
                if holder == player =>
            {
                if let HeldCard::Seen(held) = round.tracker.held(player) {
                    require!(
                        held == drawn,
                        "only two equal ranks win",
                        "a discard from {held} {drawn}",
                        "a win"
                    );
                }
                round.tracker.show_held(player, drawn, "only two equal ranks win")?;
                round.phase = RoundPhase::Won { player, card: drawn };
                self.winners.push(player);
                self.doubtful_draw = None;
                departure.map_or(Ok(()), |leave| self.leave(round, player, leave))
            }
            // The winner may say so more than once.
            (PlayerAction::Win { departure }, RoundPhase::Won { .. }) if drawn.is_some() => {
                departure.map_or(Ok(()), |leave| self.leave(round, player, leave))
            }
            (PlayerAction::Win { .. }, _) => {
                self.out_of_order(round, "a player wins on its own draw", format!("a win by player {player}"))
            }
            (PlayerAction::Leave(leave), _) => self.leave(round, player, leave),
        }
    }

    fn leave(&mut self, round: &mut RoundState, player: usize, leave: Departure) -> Result<(), LogErrorKind> {
        // The others may hear of a pair, and report, before the winner's own line is out.
        let is_over = match round.phase {
            RoundPhase::Holding { player, drawn } => {
                matches!(round.tracker.held(player), HeldCard::Seen(held) if held == drawn)
            }
            phase => matches!(phase, RoundPhase::Won { .. }),
        };
        if !is_over && leave == Departure::Exit && round.may_exit >> player & 1 == 1 {
            round.may_exit &= !(1 << player);
            self.exits_after_turns = true;
        } else if !is_over {
            self.out_of_order(
                round,
                "a round goes on until it is won",
                format!("player {player} leaving it"),
            )?;
        } else if leave != Departure::Game {
            round.reported |= 1 << player;
            self.shows_reports = true;
            self.says_completed |= leave == Departure::Completed;
        }
        Ok(())
    }

    fn draw(&mut self, round: &mut RoundState, player: usize, card: i64) -> Result<(), LogErrorKind> {
        match round.phase {
            RoundPhase::Dealing => {
                self.expected.check_may_begin(self.winners.count + 1, "round")?;
                let assumed = round.tracker.was_shown_whole().then(|| self.likely_players());
                if let Some(players) = Self::dealt_players(round).or(assumed) {
                    round.tracker.deal_from_whole(self.settle_players(players))?;
                }
            }
            // The first time that the turn comes round shows how many play.
            RoundPhase::After(last) if player == 1 && last >= self.highest_player.max(USUAL_PLAYERS) => {
                self.settle_players(last);
            }
            _ => {}
        }
        if !matches!(round.phase, RoundPhase::Dealing | RoundPhase::After(_))
            || player != self.next_to_draw(round.phase)
        {
            let rule = match round.phase {
                RoundPhase::Dealing => "player r starts round r",
                RoundPhase::Won { .. } => WIN_ENDS_ROUND,
                _ => "turns go round in seat order",
            };
            self.out_of_order(round, rule, format!("a draw by player {player}"))?;
        }
        round.tracker.draw(card, self.known_players())?;
        round.phase = RoundPhase::Holding { player, drawn: card };
        round.may_exit &= !(1 << player);
        self.turns += 1;
        Ok(())
    }
}

/// Checks a hand that the log shows. `drawn` is the card that the player has drawn and still holds.
fn show_hand(
    tracker: &mut CardTracker,
    player: usize,
    drawn: Option<i64>,
    cards: &[i64],
) -> Result<(), LogErrorKind> {
    const RULE: &str = "a hand holds what was dealt or drawn, and not discarded";
    match (drawn, cards) {
        (None, &[held]) => tracker.show_held(player, held, RULE),
        (Some(drawn), &[held, other] | &[other, held]) if other == drawn => {
            tracker.show_held(player, held, RULE)
        }
        _ => {
            let expected = drawn.map_or("one card".into(), |drawn| format!("two cards, one of them {drawn}"));
            Err(LogErrorKind::Illegal { rule: RULE, expected, found: spaced(cards) })
        }
    }
}
