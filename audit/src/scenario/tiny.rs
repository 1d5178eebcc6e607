//! Lists the scenarios that are small enough to play in every schedule: two or three threads, with a call or two each.

use super::{Side, disturb};
use croupier_core::{
    adapter::{Abilities, Shape},
    spec::{Dice, Seed},
};

use super::{Call, Client, ClientStep, FlavourSupport, Mode, Role, Scenario, Threading};

/// A client's part in a pattern: how many sends or receives it makes, and whether it then keeps its end.
type Part = (u16, bool);
const LEAVES: Part = (0, false);
const DRAINS: Part = (ClientStep::UNTIL_THE_END, false);
/// As a count, this means one more than the capacity.
const OVERFILLS: u16 = ClientStep::UNTIL_THE_END - 1;

/// The senders' parts, and then the receivers'.
type Pattern = (&'static [Part], &'static [Part]);

/// Races with closing, and lost wake-ups on either side.
const OF_TWO: [Pattern; 3] = [
    (&[(1, false)], &[DRAINS]),
    (&[(OVERFILLS, true)], &[(OVERFILLS, true)]),
    (&[(OVERFILLS, false)], &[LEAVES]),
];
/// A sender is refused while a receiver takes one item, and is then owed that room.
const ROOM_AFTER_A_RACE: Pattern = (&[(OVERFILLS, true)], &[(1, true)]);
/// A future is polled a second time just as the other side leaves, or lets it go on.
const SECOND_POLLS: [Pattern; 3] = [(&[LEAVES], &[(1, true)]), (&[(1, true)], &[(1, true)]), OF_TWO[2]];
/// Races between first sends and the close, between two senders, and between two receivers.
const OF_THREE: [Pattern; 4] = [
    (&[(1, false), (1, false)], &[LEAVES]),
    (&[(1, true), (1, true)], &[(2, true)]),
    (&[(2, true)], &[(1, true), (1, true)]),
    (&[(1, false)], &[DRAINS, DRAINS]),
];

fn modes(Abilities { blocking, timed, futures, batches, .. }: Abilities) -> Vec<Mode> {
    let modes = [
        (true, Mode::Retry),
        (blocking, Mode::Blocking),
        (futures, Mode::Awaited { needless: 0 }),
        (futures, Mode::Awaited { needless: 1 }),
        (timed, Mode::Timed { micros: 500 }),
        (futures, Mode::Cancelled { pauses: 1 }),
        (batches, Mode::Batch { size: 2 }),
    ];
    modes.into_iter().filter_map(|(has, mode)| has.then_some(mode)).collect()
}

/// `None` if the pattern would show nothing in this shape. `mode_of` gives each client's, senders first.
fn scenario(
    shape: Shape,
    (senders, receivers): Pattern,
    mut mode_of: impl FnMut() -> Mode,
) -> Option<Scenario> {
    let mut client = |role, call: fn(Mode) -> Call, &(times, lingers): &Part| {
        let mode = mode_of();
        let waits = matches!(mode, Mode::Retry | Mode::Blocking | Mode::Awaited { .. });
        let times = match times {
            OVERFILLS => shape.capacity.map_or(2, |room| room.min(2) as u16 + 1),
            ClientStep::UNTIL_THE_END if !waits => 2,
            times => times,
        };
        let steps = Vec::from_iter((times > 0).then_some(ClientStep { call: call(mode), times }));
        // Two calls that never wait cannot meet at a rendezvous.
        (mode != Mode::Retry || shape.capacity != Some(0))
            .then(|| Client { lingers, ..Client::new(role, steps) })
    };
    let mut clients: Vec<_> = senders.iter().map(|part| client(Role::Sender, Call::Send, part)).collect();
    clients.extend(receivers.iter().map(|part| client(Role::Receiver, Call::Recv, part)));
    Some(Scenario::new(shape, clients.into_iter().collect::<Option<_>>()?, Threading::Stepped, Seed(0)))
}

/// A sender that has raced a receiver for the last slot then tries once more, since a race can hide that the queue is full.
fn full_after_a_race(shape: Shape) -> Option<Scenario> {
    let mut scenario = scenario(shape, ROOM_AFTER_A_RACE, || Mode::Retry)?;
    scenario.clients[0].steps.push(ClientStep { call: Call::Send(Mode::Try), times: 1 });
    Some(scenario)
}

/// A receiver reads `len` while another thread sends and a third, if there can be one, receives.
fn reading_len(shape: Shape) -> Scenario {
    let steps = |call, times| vec![ClientStep { call, times }];
    let mut clients = vec![
        Client::new(Role::Sender, steps(Call::Send(Mode::Try), 2)),
        Client::new(Role::Receiver, steps(Call::Len, 1)),
    ];
    clients
        .extend((shape.receivers > 1).then(|| Client::new(Role::Receiver, steps(Call::Recv(Mode::Try), 2))));
    Scenario::new(shape, clients, Threading::Stepped, Seed(0))
}

/// A future is woken, and another end takes what it was woken for. It is then polled again, just as the other side
/// leaves or serves it once more. The rests make that the default schedule.
fn robbed(support: &FlavourSupport, side: Side, is_served_again: bool) -> Option<Scenario> {
    let (senders, receivers) = if side == Side::Sending { (2, 1) } else { (1, 2) };
    let has_room_for_one =
        |shape: &Shape| side == Side::Receiving || shape.capacity.is_some_and(|room| room <= 2);
    let shape = support
        .smallest(senders, receivers, 1)
        .find(has_room_for_one)
        .filter(|_| support.abilities.futures)?;
    let [rest, rob, wait, serve] = [
        Call::Rest { micros: 0 },
        side.call(Mode::Try),
        side.call(Mode::Awaited { needless: 0 }),
        side.other().call(Mode::Try),
    ]
    .map(ClientStep::once);
    let client = |side: Side, steps, lingers| Client { lingers, ..Client::new(side.into(), steps) };
    let mut serving = vec![serve, rest];
    serving.extend(is_served_again.then_some(serve));
    let clients = match side {
        Side::Sending => vec![
            client(side, vec![ClientStep { times: shape.capacity? as u16, ..rob }, rest, rob], false),
            client(side, vec![wait], false),
            client(side.other(), serving, is_served_again),
        ],
        Side::Receiving => vec![
            client(side.other(), [&[rest], &serving[..]].concat(), is_served_again),
            client(side, vec![rest, rob], false),
            client(side, vec![wait], false),
        ],
    };
    Some(Scenario::new(shape, clients, Threading::Stepped, Seed(0)))
}

/// An end is cloned while another of its side is dropped, or for a thread that then races the first.
fn cloning(support: &FlavourSupport, mode: Mode) -> Vec<Scenario> {
    let variants: [(Side, Call, Pattern); _] = [
        (Side::Sending, Call::HandOver, (&[(1, false), (1, false)], &[DRAINS])),
        (Side::Sending, Call::Clone, (&[(1, false), LEAVES], &[DRAINS])),
        (Side::Receiving, Call::HandOver, (&[(2, false)], &[DRAINS, DRAINS])),
        (Side::Receiving, Call::Clone, (&[(OVERFILLS, false)], &[(1, false), LEAVES])),
    ];
    let with_a_clone = |(side, call, pattern): (Side, Call, Pattern)| {
        let shape = support.smallest(pattern.0.len(), pattern.1.len(), 2).next()?;
        let mut scenario = scenario(shape, pattern, || mode)?;
        let first = scenario.clients_on(side).next().filter(|_| support.clones[side as usize])?;
        scenario.clients[first].steps.insert(0, ClientStep::once(call));
        (call == Call::Clone || disturb::opens_with_one_end(&mut scenario, side, support)).then_some(scenario)
    };
    variants.into_iter().filter_map(with_a_clone).collect()
}

/// The scenarios that every audit begins with, the most telling first. `edges` are the offsets at which an unbounded
/// queue's calls take another path, as they do at the end of a block.
pub fn basic(support: &FlavourSupport, edges: &[u32]) -> Vec<Scenario> {
    let modes = modes(support.abilities);
    let of = |patterns: &[Pattern], modes: &[Mode]| {
        let mut scenarios = Vec::new();
        for (&mode, &pattern) in
            modes.iter().flat_map(|mode| patterns.iter().map(move |pattern| (mode, pattern)))
        {
            let shapes = support.with_rendezvous(pattern.0.len(), pattern.1.len(), 1);
            let in_each_shape = shapes.into_iter().filter_map(|shape| scenario(shape, pattern, || mode));
            scenarios.extend(in_each_shape.enumerate());
        }
        // Time may run out, so every kind of call is played in one shape before any is in a second.
        scenarios.sort_by_key(|&(rank, _)| rank);
        scenarios.into_iter().map(|(_, scenario)| scenario).collect::<Vec<_>>()
    };
    let len_shapes =
        [2, 1].into_iter().map(|receivers| support.smallest(1, receivers, 2).collect::<Vec<_>>());
    let lens: Vec<_> = len_shapes
        .into_iter()
        .find(|shapes| !shapes.is_empty())
        .unwrap_or_default()
        .into_iter()
        .map(reading_len)
        .collect();
    let at_edges = |scenarios: &[Scenario]| -> Vec<Scenario> {
        let offsets = edges.iter().flat_map(|&edge| [edge, edge.saturating_sub(1)]);
        let unbounded = || scenarios.iter().filter(|scenario| scenario.capacity.is_none());
        offsets
            .flat_map(|earlier| unbounded().map(move |scenario| Scenario { earlier, ..scenario.clone() }))
            .collect()
    };
    let (plain, waiting) = modes.split_at(1);
    let second_polls = of(
        &SECOND_POLLS,
        &Vec::from_iter(support.abilities.futures.then_some(Mode::Awaited { needless: 1 })),
    );
    let (in_one_shape, in_other_shapes) = second_polls.split_at(second_polls.len().min(SECOND_POLLS.len()));
    let plain_threes = of(&OF_THREE[..3], plain);
    let bounded = |room| support.smallest(1, 1, room).filter(|shape| shape.capacity.is_some());
    [
        bounded(2).filter_map(|shape| scenario(shape, ROOM_AFTER_A_RACE, || Mode::Retry)).collect(),
        robbed(support, Side::Receiving, false).into_iter().collect(),
        in_one_shape.to_vec(),
        of(&OF_TWO[..1], &modes),
        bounded(1).filter_map(full_after_a_race).collect(),
        of(&OF_THREE[..1], plain),
        at_edges(&lens),
        [(Side::Sending, false), (Side::Receiving, true), (Side::Sending, true)]
            .into_iter()
            .filter_map(|(side, is_served_again)| robbed(support, side, is_served_again))
            .collect(),
        cloning(support, *waiting.first().unwrap_or(&Mode::Retry)),
        of(&OF_TWO[1..], &modes),
        lens,
        in_other_shapes.to_vec(),
        of(&OF_THREE[1..3], plain),
        at_edges(&plain_threes),
        of(&OF_THREE[1..], waiting),
    ]
    .concat()
}

/// A pattern in which each client has a mode of its own, for the time that the basic ones leave.
pub fn mixed(support: &FlavourSupport, dice: &mut Dice) -> Option<Scenario> {
    let patterns = [&OF_TWO[..], &OF_THREE].concat();
    let pattern = patterns[dice.below(patterns.len())];
    let (senders, receivers) = (pattern.0.len(), pattern.1.len());
    let shapes: Vec<_> = support
        .with_rendezvous(senders, receivers, 1)
        .into_iter()
        .chain(support.smallest(senders, receivers, 2))
        .collect();
    let shape = *shapes.get(dice.below(shapes.len().max(1)))?;
    let earlier =
        if support.abilities.is_queue { 0 } else { dice.below(shape.capacity.unwrap_or(66).max(1)) as u32 };
    let modes = modes(support.abilities);
    let scenario = scenario(shape, pattern, || modes[dice.below(modes.len())])?;
    let seed = Seed(dice.below(1 << 16) as u64);
    Some(disturb::at_random(Scenario { earlier, seed, ..scenario }, support, seed))
}

/// A scenario that failed on real threads, as one to step, if it is small enough.
pub fn to_step(scenario: &Scenario) -> Option<Scenario> {
    const MOST_CLIENTS: usize = 4;
    const MOST_CALLS: usize = 80;
    let mut stepped = Scenario { schedule: Threading::Stepped, ..scenario.clone() };
    let mut calls = 0;
    for client in &mut stepped.clients {
        for step in &mut client.steps {
            if step.call == Call::PollLen {
                step.call = Call::Len;
            }
            calls += usize::from(client.laps)
                * if step.times == ClientStep::UNTIL_THE_END { 1 } else { step.times.into() };
        }
    }
    (stepped.clients.len() <= MOST_CLIENTS && calls <= MOST_CALLS).then_some(stepped)
}
