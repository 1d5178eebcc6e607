//! A cut is one way in which the shrinker can make a scenario smaller. This module lists them.

use crate::scenario::{Call, ClientStep, FlavourSupport, Mode, Scenario, Side, Threading};

/// The scenarios that are one cut smaller, and that the queue can play. The largest cuts come first.
pub fn smaller_scenarios(scenario: &Scenario, support: &FlavourSupport) -> Vec<Scenario> {
    let mut candidates = Vec::new();
    let mut cut = |change: &dyn Fn(&mut Scenario)| {
        let mut candidate = scenario.clone();
        change(&mut candidate);
        candidate.senders = candidate.clients_on(Side::Sending).count().min(scenario.senders);
        candidate.receivers = candidate.clients_on(Side::Receiving).count().min(scenario.receivers);
        let is_new = candidate != *scenario && !candidates.contains(&candidate);
        if is_new && support.has(candidate.shape()) {
            candidates.push(candidate);
        }
    };
    let clients = &scenario.clients;
    let steps = || {
        (0..clients.len()).flat_map(|client| (0..clients[client].steps.len()).map(move |step| (client, step)))
    };
    for client in 0..clients.len() {
        cut(&|scenario| _ = scenario.clients.remove(client));
    }
    for (client, step) in steps() {
        cut(&|scenario| _ = scenario.clients[client].steps.remove(step));
    }
    // Never to 0: a rendezvous is another kind of channel, on which retrying could rightly never end.
    for capacity in (1..=2).filter(|&smaller| scenario.capacity > Some(smaller)) {
        cut(&|scenario| scenario.capacity = Some(capacity));
    }
    for (index, client) in clients.iter().enumerate() {
        for laps in fewer(client.laps) {
            cut(&|scenario| scenario.clients[index].laps = laps);
        }
        cut(&|scenario| scenario.clients[index].lingers = false);
    }
    for (client, step) in steps() {
        for times in fewer(clients[client].steps[step].times) {
            cut(&|scenario| scenario.clients[client].steps[step].times = times);
        }
        cut(&|scenario| {
            if let Call::Send(mode) | Call::Recv(mode) = &mut scenario.clients[client].steps[step].call {
                *mode = Mode::Try;
            }
        });
    }
    cut(&|scenario| scenario.earlier = 0);
    cut(&|scenario| scenario.has_stray_unparks = false);
    if scenario.schedule == Threading::Stepped {
        return candidates;
    } else if scenario.schedule != Threading::OneThread {
        cut(&|scenario| scenario.schedule = Threading::Threads);
    }
    let blocks =
        |step: &ClientStep| matches!(step.call, Call::Send(Mode::Blocking) | Call::Recv(Mode::Blocking));
    if !support.abilities.is_queue && !clients.iter().flat_map(|client| &client.steps).any(blocks) {
        cut(&|scenario| scenario.schedule = Threading::OneThread);
    }
    candidates
}

/// The counts to try in place of this one.
fn fewer(count: u16) -> Vec<u16> {
    // "Until there is no more" reads better than any large count.
    if count == ClientStep::UNTIL_THE_END {
        return vec![1, 2, 4];
    }
    [1, count / 8, count / 2, count - count / 8, count.saturating_sub(1)].map(|fewer| fewer.max(1)).into()
}
