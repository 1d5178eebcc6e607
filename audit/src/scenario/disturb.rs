//! Adds to a scenario what a real program does beside its calls: it clones ends, rests, and unparks threads for
//! reasons of its own.

use croupier_core::{
    adapter::Shape,
    spec::{Dice, Seed},
};

use super::{Call, Client, ClientStep, FlavourSupport, Mode, Scenario, Side, Threading};

/// Long enough for a thread that waits to have stopped spinning, and gone to sleep.
const REST: Call = Call::Rest { micros: 150 };
const BEAT_US: u16 = 800;

pub fn at_random(mut scenario: Scenario, support: &FlavourSupport, seed: Seed) -> Scenario {
    let mut dice = Dice::new(seed);
    if scenario.is_shared() {
        return scenario;
    }
    let parks = |step: &ClientStep| matches!(step.call, Call::Send(mode) | Call::Recv(mode) if matches!(mode, Mode::Blocking | Mode::Timed { .. }));
    if scenario.clients.iter().flat_map(|client| &client.steps).any(parks) && dice.below(3) == 0 {
        scenario.has_stray_unparks = true;
        for _ in 0..dice.below(3) {
            let client = dice.below(scenario.clients.len());
            insert(&mut scenario.clients[client], REST, &mut dice);
        }
    }
    for side in Side::BOTH.into_iter().filter(|&side| support.clones[side as usize]) {
        let clients: Vec<_> = scenario.clients_on(side).collect();
        match dice.below(10) {
            0 => insert(&mut scenario.clients[clients[dice.below(clients.len())]], Call::Clone, &mut dice),
            1 | 2 if opens_with_one_end(&mut scenario, side, support) => (1..clients.len())
                .for_each(|_| insert(&mut scenario.clients[clients[0]], Call::HandOver, &mut dice)),
            _ => {}
        }
    }
    scenario
}

/// Puts a call among a client's steps, or after the first call of one.
fn insert(client: &mut Client, call: Call, dice: &mut Dice) {
    let place = dice.below(client.steps.len() + 1);
    let first_call = client.steps.get(place).filter(|step| step.times > 1 && dice.below(2) == 0);
    let first_call = first_call.map(|step| ClientStep::once(step.call));
    client.steps.splice(place..place, first_call.into_iter().chain([ClientStep::once(call)]));
}

/// Has all but the first client of `side` wait for a clone, if the channel allows that.
pub fn opens_with_one_end(scenario: &mut Scenario, side: Side, support: &FlavourSupport) -> bool {
    let mut changed = scenario.clone();
    *[&mut changed.senders, &mut changed.receivers][side as usize] = 1;
    let is_possible = support.clones[side as usize] && support.has(changed.shape());
    if is_possible {
        *scenario = changed;
    }
    is_possible
}

/// Scenarios in which one wait is unparked, and then ends or times out. A second follows, on that end or another, and
/// must not lose its wake-up to anything that the first has left behind.
pub fn after_a_stray_unpark(support: &FlavourSupport, seed: Seed) -> Vec<Scenario> {
    let abilities = support.abilities;
    let timed = |beats: u16| abilities.timed.then_some(Mode::Timed { micros: beats * BEAT_US });
    let blocking = abilities.blocking.then_some(Mode::Blocking);
    let Some(second) = blocking.or(abilities.futures.then_some(Mode::Awaited { needless: 0 })) else {
        return Vec::new();
    };
    let rest = |beats: u16| ClientStep::once(Call::Rest { micros: beats * BEAT_US });
    let scenario = |side: Side, shape: Shape, first: Mode, is_served: bool| {
        let client = |side: Side, steps| Client { lingers: true, ..Client::new(side.into(), steps) };
        let serve = ClientStep::once(side.other().call(second));
        let [first, second] = [first, second].map(|mode| ClientStep::once(side.call(mode)));
        let fill = ClientStep { call: Call::Send(Mode::Try), times: shape.capacity.unwrap_or(0) as u16 };
        let mut waiters = vec![Vec::from_iter((side == Side::Sending && fill.times > 0).then_some(fill))];
        waiters[0].push(first);
        match side.ends_in(shape) {
            1 => waiters[0].push(second),
            _ => waiters.push(vec![rest(2), second]),
        }
        let serving = if is_served { vec![rest(1), serve, rest(2), serve] } else { vec![rest(3), serve] };
        let mut clients: Vec<_> = waiters.into_iter().map(|steps| client(side, steps)).collect();
        clients.insert(if side == Side::Sending { clients.len() } else { 0 }, client(side.other(), serving));
        Scenario { has_stray_unparks: true, ..Scenario::new(shape, clients, Threading::Threads, seed) }
    };
    let mut scenarios = Vec::new();
    for (side, senders, receivers) in
        [(Side::Receiving, 1, 2), (Side::Sending, 2, 1), (Side::Receiving, 1, 1), (Side::Sending, 1, 1)]
    {
        let waits = |shape: &Shape| side == Side::Receiving || shape.capacity.is_some();
        for shape in support.with_rendezvous(senders, receivers, 1).into_iter().filter(waits) {
            let firsts = [(timed(1), false), (timed(20), true), (blocking, true)];
            scenarios.extend(
                firsts
                    .into_iter()
                    .filter_map(|(first, is_served)| Some(scenario(side, shape, first?, is_served))),
            );
        }
    }
    scenarios
}
