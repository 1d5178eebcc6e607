//! Turns the turns of a schedule that failed into the moments of its story.

use super::{
    machine::{Stop, Symbols},
    scheduler::Turn,
};
use crate::{
    interleaving::{Decision, Moment},
    marks::MarkKind,
};

/// Whether a turn ended in a wait within the queue, and another thread or the end came next.
fn ends_in_a_wait(turns: &[Turn], number: usize) -> bool {
    matches!(turns[number].stop, Stop::Slept | Stop::Polled | Stop::Spun)
        && turns.get(number + 1).is_none_or(|next| next.thread != turns[number].thread)
}

/// The first few turns that end in a wait, each with the two before it, whose accesses tell where it waits.
pub fn waiting_turns(turns: &[Turn]) -> Vec<usize> {
    const MOST_WAITS: usize = 8;
    let waits = (0..turns.len()).filter(|&number| ends_in_a_wait(turns, number)).take(MOST_WAITS);
    waits.flat_map(|number| number.saturating_sub(2)..=number).collect()
}

pub fn moments(turns: &[Turn], decisions: &[Decision]) -> Vec<(usize, Moment)> {
    let symbols = Symbols::load();
    let mut moments: Vec<(usize, Moment)> = Vec::new();
    for (number, Turn { thread, stop, .. }) in turns.iter().enumerate() {
        let own = || moments.iter().rev().filter(|(client, _)| client == thread).map(|(_, moment)| moment);
        let is_waiting = matches!(own().next(), Some(Moment::SleepsAt(_) | Moment::SpinsAt(_)));
        let was_held = is_waiting || matches!(own().next(), Some(Moment::IsStoppedAt(_)));
        let place = || {
            let recent = turns[..=number].iter().rev().filter(|turn| turn.thread == *thread).take(3);
            symbols.place(
                &recent
                    .flat_map(|turn| turn.accesses.iter().rev().map(|point| point.address))
                    .collect::<Vec<_>>(),
            )
        };
        let moment = match stop {
            Stop::Marked(mark) if mark.kind == MarkKind::Begin => {
                let begins = Moment::Begins { step: mark.step.into(), event: mark.event.into() };
                own().all(|earlier| *earlier != begins).then_some(begins)
            }
            Stop::Reached => decisions.iter().find_map(|decision| match decision {
                Decision::Stop { turn, at } if *turn == number => {
                    Some(Moment::IsStoppedAt(symbols.place(&[at.address])))
                }
                _ => None,
            }),
            Stop::Crashed(_) => Some(Moment::Crashes),
            _ if is_waiting || !ends_in_a_wait(turns, number) => None,
            Stop::Slept => Some(Moment::SleepsAt(place())),
            _ => Some(Moment::SpinsAt(place())),
        };
        let goes_on =
            was_held && (!is_waiting || matches!(stop, Stop::Marked(_) | Stop::Reached | Stop::Crashed(_)));
        moments.extend(
            goes_on.then_some(Moment::GoesOn).into_iter().chain(moment).map(|moment| (*thread, moment)),
        );
    }
    moments
}
