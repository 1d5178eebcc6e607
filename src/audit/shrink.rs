//! Cutting a scenario down to the fewest threads and calls that still show its fault.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use super::search::Search;
use crate::{
    audit::{Call, Fault, Flavour, How, Kind, Party, Scenario, Schedule},
    strategy::channel::Shape,
    worker::JobError,
};

/// A hang that has been seen once in full need not be sat through again for each attempt.
const SHORT_PATIENCE: Duration = Duration::from_millis(80);

impl Search<'_, '_> {
    /// A damaged heap may crash only some scenarios later. Gives the latest of `recent`, each with its
    /// flavour, that crashes a new worker by itself.
    pub(super) fn trace_crash(
        &mut self,
        recent: &VecDeque<(usize, Scenario)>,
        until: Instant,
    ) -> Result<Option<(usize, Scenario)>, JobError> {
        for time in [5, 50].map(Duration::from_millis) {
            for (flavour, scenario) in recent.iter().rev().take_while(|_| Instant::now() < until) {
                self.workers.dismiss();
                let played = self.play(*flavour, scenario, self.terms(time, SHORT_PATIENCE, until))?;
                if played.fault.is_some_and(|fault| fault.kind == Kind::Crash) {
                    return Ok(Some((*flavour, scenario.clone())));
                }
            }
        }
        Ok(None)
    }

    pub(super) fn shrink(
        &mut self,
        flavour: usize,
        able: &Flavour,
        found: (Scenario, Fault),
        until: Instant,
    ) -> Result<(Scenario, Fault), JobError> {
        let (mut best, mut time) = (found.clone(), Duration::from_millis(5));
        // Quick attempts first, and then longer ones for a race that is rare.
        while time < Duration::from_millis(200) {
            let mut next = 0;
            let before = best.0.clone();
            while let Some(candidate) =
                smaller(&best.0, able).into_iter().nth(next).filter(|_| Instant::now() < until)
            {
                // In a new worker, since one that an earlier candidate has damaged could crash in any.
                if found.1.kind == Kind::Crash {
                    self.workers.dismiss();
                }
                match self
                    .play(flavour, &candidate, self.terms(time, SHORT_PATIENCE, until))?
                    .fault
                    .filter(|fault| fault.kind == found.1.kind)
                {
                    Some(fault) => best = (candidate, fault),
                    None => next += 1,
                }
            }
            time *= if best.0 == before { 5 } else { 1 };
        }
        // On a busy machine the short wait can take slow for hung, so the story told is one that hung in full.
        if best.1.happened.contains(&format!("{SHORT_PATIENCE:?}")) {
            let again = self
                .play(flavour, &best.0, self.terms(Duration::from_millis(200), self.patience(), until))?
                .fault;
            return Ok(again
                .filter(|fault| fault.kind == found.1.kind)
                .map_or(found, |fault| (best.0, fault)));
        }
        Ok(best)
    }
}

/// Scenarios that are one cut smaller, the largest cuts first.
fn smaller(scenario: &Scenario, flavour: &Flavour) -> Vec<Scenario> {
    let (mut candidates, shapes) = (Vec::new(), flavour.shapes());
    let mut cut = |cut: &dyn Fn(&mut Scenario)| {
        let mut candidate = scenario.clone();
        cut(&mut candidate);
        let (senders, receivers) = [true, false]
            .map(|sends| {
                candidate
                    .parties
                    .iter()
                    .filter(|party| if sends { party.role.sends() } else { party.role.receives() })
                    .count()
            })
            .into();
        (candidate.senders, candidate.receivers) = (senders, receivers);
        if candidate != *scenario
            && shapes.contains(&Shape::new(senders, receivers, candidate.capacity))
            && !candidates.contains(&candidate)
        {
            candidates.push(candidate);
        }
    };
    let parties = || scenario.parties.iter().enumerate();
    let steps =
        || parties().flat_map(|(party, Party { steps, .. })| (0..steps.len()).map(move |step| (party, step)));
    for (party, _) in parties() {
        cut(&|scenario| drop(scenario.parties.remove(party)));
    }
    for (party, step) in steps() {
        cut(&|scenario| _ = scenario.parties[party].steps.remove(step));
    }
    // A rendezvous is another kind of channel, on which retrying could rightly never end.
    for capacity in (1..=2).filter(|&smaller| scenario.capacity > Some(smaller)) {
        cut(&|scenario| scenario.capacity = Some(capacity));
    }
    let fewer =
        |count: u16| [1, count / 8, count / 2, count - count / 8, count - 1].map(|fewer| fewer.max(1));
    for (party, Party { laps, .. }) in parties() {
        fewer(*laps).into_iter().for_each(|laps| cut(&|scenario| scenario.parties[party].laps = laps));
        cut(&|scenario| scenario.parties[party].lingers = false);
    }
    for (party, step) in steps() {
        let times = scenario.parties[party].steps[step].times;
        // "Until there is no more" reads better than any large count.
        let counts = if times == u16::MAX { [1, 2, 4, 4, 4] } else { fewer(times) };
        counts
            .into_iter()
            .for_each(|times| cut(&|scenario| scenario.parties[party].steps[step].times = times));
        cut(&|scenario| {
            if let Call::Send(how) | Call::Recv(how) = &mut scenario.parties[party].steps[step].call {
                *how = How::Try;
            }
        });
    }
    let blocks = steps().any(|(party, step)| {
        matches!(
            scenario.parties[party].steps[step].call,
            Call::Send(How::Blocking) | Call::Recv(How::Blocking)
        )
    });
    if scenario.schedule != Schedule::OneThread {
        cut(&|scenario| scenario.schedule = Schedule::Threads);
    }
    if !blocks && !flavour.abilities.is_queue {
        cut(&|scenario| scenario.schedule = Schedule::OneThread);
    }
    candidates
}
