//! These are the ways in which the shrinker can make a scenario smaller.

use crate::audit::scenario::{Call, Mode, Scenario, Schedule, Side, Step, Support};

/// The scenarios that are one cut smaller, and that the queue can play. The largest cuts come first.
pub fn smaller_scenarios(scenario: &Scenario, support: &Support) -> Vec<Scenario> {
    let mut candidates = Vec::new();
    let mut cut = |change: &dyn Fn(&mut Scenario)| {
        let mut candidate = scenario.clone();
        change(&mut candidate);
        candidate.senders = candidate.parties_on(Side::Sending).count();
        candidate.receivers = candidate.parties_on(Side::Receiving).count();
        let is_new = candidate != *scenario && !candidates.contains(&candidate);
        if is_new && support.shapes().any(|shape| shape == candidate.shape()) {
            candidates.push(candidate);
        }
    };
    let parties = &scenario.parties;
    let steps = || {
        (0..parties.len()).flat_map(|party| (0..parties[party].steps.len()).map(move |step| (party, step)))
    };
    for party in 0..parties.len() {
        cut(&|scenario| _ = scenario.parties.remove(party));
    }
    for (party, step) in steps() {
        cut(&|scenario| _ = scenario.parties[party].steps.remove(step));
    }
    // Never to 0: a rendezvous is another kind of channel, on which retrying could rightly never end.
    for capacity in (1..=2).filter(|&smaller| scenario.capacity > Some(smaller)) {
        cut(&|scenario| scenario.capacity = Some(capacity));
    }
    for (index, party) in parties.iter().enumerate() {
        for laps in fewer(party.laps) {
            cut(&|scenario| scenario.parties[index].laps = laps);
        }
        cut(&|scenario| scenario.parties[index].lingers = false);
    }
    for (party, step) in steps() {
        for times in fewer(parties[party].steps[step].times) {
            cut(&|scenario| scenario.parties[party].steps[step].times = times);
        }
        cut(&|scenario| {
            if let Call::Send(mode) | Call::Recv(mode) = &mut scenario.parties[party].steps[step].call {
                *mode = Mode::Try;
            }
        });
    }
    if scenario.schedule != Schedule::OneThread {
        cut(&|scenario| scenario.schedule = Schedule::Threads);
    }
    let blocks = |step: &Step| matches!(step.call, Call::Send(Mode::Blocking) | Call::Recv(Mode::Blocking));
    if !support.abilities.is_queue && !parties.iter().flat_map(|party| &party.steps).any(blocks) {
        cut(&|scenario| scenario.schedule = Schedule::OneThread);
    }
    candidates
}

/// The counts to try in place of this one.
fn fewer(count: u16) -> Vec<u16> {
    // "Until there is no more" reads better than any large count.
    if count == Step::UNTIL_THE_END {
        return vec![1, 2, 4];
    }
    [1, count / 8, count / 2, count - count / 8, count - 1].map(|fewer| fewer.max(1)).into()
}
