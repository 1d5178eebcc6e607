//! Seeded scenarios. Most are tiny, since a race at the first send, the last drop or the edge of full
//! or empty needs many lives and few items.

use super::scenario::{Call, How, Party, Role, Scenario, Schedule, Step};
use crate::{
    spec::{Dice, Seed},
    strategy::{channel::Shape, erased::Abilities},
};

/// Enough to fill a queue that has far more room than was asked for.
const FLOOD: u16 = 1_100;
/// For a sweep's shapes, which may have a thousand ends.
const MOST_A_SIDE: usize = 3;

/// The senders, receivers and capacities that a channel is asked for.
pub fn shapes() -> impl Iterator<Item = Shape> {
    let capacities =
        [0, 1, 2, 3, 4, 5, 7, 8, 16, 32, 33, 64, 100, 128, 256, 1_024].map(Some).into_iter().chain([None]);
    capacities.flat_map(|capacity| (0..9).map(move |ends| Shape::new(1 + ends / 3, 1 + ends % 3, capacity)))
}

/// One of `shapes`, with few ends and a small or no bound the likelier.
pub fn choose_shape(shapes: &[Shape], dice: &mut Dice) -> Shape {
    let weight = |shape: &Shape| {
        let of_capacity =
            shape.capacity.map_or(16, |capacity| [8, 16, 8, 6, 4].get(capacity).copied().unwrap_or(1));
        of_capacity * [6, 6, 2, 1, 1][shape.senders + shape.receivers - 2]
    };
    let mut left = dice.below(shapes.iter().map(weight).sum());
    let found = shapes.iter().find(|shape| left.checked_sub(weight(shape)).map(|rest| left = rest).is_none());
    *found.unwrap_or(&shapes[0])
}

/// A receiver that blocks for a while.
pub fn idle(shape: Shape, seed: Seed) -> Scenario {
    let party = |role, calls: &[Call]| Party {
        role,
        steps: calls.iter().map(|&call| Step { call, times: 1 }).collect(),
        laps: 1,
        lingers: true,
    };
    let parties = vec![
        party(Role::Sender, &[Call::Nap, Call::Send(How::Blocking)]),
        party(Role::Receiver, &[Call::Recv(How::Blocking)]),
    ];
    Scenario {
        parties,
        senders: shape.senders,
        receivers: shape.receivers,
        capacity: shape.capacity,
        schedule: Schedule::Threads,
        seed,
    }
}

/// With `as_in_a_sweep`, only the calls that a stream would make: the waiting ones if there are any.
pub fn scenario(shape: Shape, abilities: Abilities, as_in_a_sweep: bool, seed: Seed) -> Scenario {
    let mut dice = Dice::new(seed);
    // One thread cannot hold several of a `Queue`'s handles.
    let schedules = [Schedule::Threads, Schedule::Preempted, Schedule::OneThread, Schedule::OneThread];
    let schedule = schedules[dice.below(if abilities.is_queue || as_in_a_sweep { 2 } else { 4 })];
    let mut maker = Maker { dice, shape, abilities, schedule, as_in_a_sweep, only: None };
    // A race between two given calls needs a scenario full of them.
    maker.only = maker.chance(2).then(|| maker.how());
    let may_share = shape.senders == shape.receivers && shape.capacity != Some(0) && !as_in_a_sweep;
    let may_watch = shape.receivers > 1 && schedule != Schedule::OneThread && !as_in_a_sweep;
    let parties = if may_share && maker.chance(5) {
        maker.sharers()
    } else if schedule != Schedule::OneThread && maker.chance(2) {
        // Their races are a few instructions wide, and mostly need a thread to be stopped.
        maker.schedule = maker.pick(&[schedule, Schedule::Preempted]);
        maker.passers_by()
    } else if shape.capacity > Some(0) && maker.chance(3) {
        maker.backlog()
    } else if may_watch && maker.chance(if abilities.waits() { 8 } else { 2 }) {
        // Rarer where there are more kinds of call to try.
        maker.onlookers()
    } else {
        maker.sides()
    };
    Scenario {
        parties,
        senders: shape.senders,
        receivers: shape.receivers,
        capacity: shape.capacity,
        schedule: maker.schedule,
        seed: seed.child(0),
    }
}

struct Maker {
    dice: Dice,
    shape: Shape,
    abilities: Abilities,
    schedule: Schedule,
    as_in_a_sweep: bool,
    only: Option<How>,
}

impl Maker {
    fn chance(&mut self, one_in: usize) -> bool {
        self.dice.below(one_in) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.dice.below(choices.len())]
    }

    fn how(&mut self) -> How {
        if let Some(how) = self.only.filter(|_| !self.chance(8)) {
            return how;
        }
        let Abilities { blocking, timed, futures, .. } = self.abilities;
        let (is_free, polls) = (!self.as_in_a_sweep, !self.as_in_a_sweep || !self.abilities.waits());
        let blocks = blocking && self.schedule != Schedule::OneThread;
        let hows = [
            (polls, How::Try),
            // Two calls that never wait cannot meet at a rendezvous.
            (polls && self.shape.capacity != Some(0), How::Retry),
            (blocks, How::Blocking),
            (blocks, How::Blocking),
            (timed, How::Timed { micros: self.pick(&[0, 1, 10, 50, 50, 500]) }),
            (futures, How::Awaited { needless: 0 }),
            (futures && is_free, How::Awaited { needless: self.pick(&[1, 3, 500]) }),
            (futures && is_free, How::Cancelled { pauses: self.pick(&[0, 1, 2, 5]) }),
        ];
        let hows: Vec<_> = hows.into_iter().filter_map(|(has, how)| has.then_some(how)).collect();
        self.pick(&hows)
    }

    fn step(&mut self, call: fn(How) -> Call, most: u16) -> Step {
        let how = self.how();
        // Timeouts are slept through.
        let most = if matches!(how, How::Timed { .. }) { most.min(3) } else { most };
        Step {
            call: call(how),
            times: if self.chance(2) { most } else { 1 + self.dice.below(most.into()) as u16 },
        }
    }

    fn sides(&mut self) -> Vec<Party> {
        let around_full = self.shape.capacity.map_or(40, |capacity| capacity.min(FLOOD.into()) as u16 + 2);
        let most = self.pick(&[1, 1, 1, 1, 2, 2, 3, 3, around_full, around_full, 70, 300]);
        let (senders, receivers) =
            (self.shape.senders.min(MOST_A_SIDE), self.shape.receivers.min(MOST_A_SIDE));
        // Whether the senders or the receivers keep their ends, and whether anything is left behind.
        let (senders_linger, receivers_linger, drains) = (self.chance(3), self.chance(3), !self.chance(3));
        let mut parties = Vec::new();
        for _ in 0..senders {
            let steps =
                (0..self.pick(&[1, 1, 1, 1, 1, 2, 3, 0])).map(|_| self.step(Call::Send, most)).collect();
            parties.push(Party {
                role: Role::Sender,
                steps,
                laps: 1,
                lingers: senders_linger && !self.chance(6),
            });
        }
        if !self.abilities.is_queue && !self.as_in_a_sweep && self.chance(24) {
            parties[0].steps.insert(0, Step { call: Call::Send(How::Try), times: FLOOD });
        }
        for rank in 0..receivers {
            let mut steps = Vec::new();
            for _ in 0..self.pick(&[0, 0, 1, 1, 2, 3]) {
                let looks = !self.as_in_a_sweep && self.chance(4);
                steps.push(if looks {
                    Step { call: Call::Len, times: 1 }
                } else {
                    self.step(Call::Recv, most)
                });
            }
            if rank > 0 && most > 3 && !self.as_in_a_sweep && self.chance(2) {
                steps = vec![Step { call: Call::Watch, times: 1 }];
            } else if drains {
                steps.push(self.drain());
            }
            parties.push(Party {
                role: Role::Receiver,
                steps,
                laps: 1,
                lingers: receivers_linger && !self.chance(6),
            });
        }
        parties
    }

    /// The briefest lives, which are all first calls and last drops: each sender sends one item, and the
    /// receivers leave at once or take all that there is.
    fn passers_by(&mut self) -> Vec<Party> {
        let drains = self.chance(2);
        let party = |role, steps| Party { role, steps, laps: 1, lingers: false };
        let mut parties = Vec::new();
        for _ in 0..self.shape.senders.min(MOST_A_SIDE) {
            parties.push(party(Role::Sender, vec![self.step(Call::Send, 1)]));
        }
        for _ in 0..self.shape.receivers.min(MOST_A_SIDE) {
            parties.push(party(Role::Receiver, drains.then(|| self.drain()).into_iter().collect()));
        }
        parties
    }

    /// The receivers take some items from senders that press on a full channel, and then stand by while
    /// it fills again.
    fn backlog(&mut self) -> Vec<Party> {
        let room = self.shape.capacity.unwrap_or(0).min(FLOOD.into()) as u16;
        let (senders, receivers) =
            (self.shape.senders.min(MOST_A_SIDE), self.shape.receivers.min(MOST_A_SIDE));
        let (taken, mut parties) = (self.pick(&[2, 8, 40]), Vec::new());
        for _ in 0..senders {
            let steps = vec![self.step(Call::Send, 2 * (room + taken))];
            parties.push(Party { role: Role::Sender, steps, laps: 1, lingers: false });
        }
        for _ in 0..receivers {
            parties.push(Party {
                role: Role::Receiver,
                steps: vec![self.step(Call::Recv, taken)],
                laps: 1,
                lingers: true,
            });
        }
        parties
    }

    /// A steady flow to one receiver, while the others do nothing but read `len`.
    fn onlookers(&mut self) -> Vec<Party> {
        let party = |role, step| Party { role, steps: vec![step], laps: 1, lingers: false };
        let mut parties = Vec::new();
        for _ in 0..self.shape.senders.min(MOST_A_SIDE) {
            parties.push(party(Role::Sender, self.step(Call::Send, 300)));
        }
        parties.push(party(Role::Receiver, self.drain()));
        for _ in 1..self.shape.receivers.min(MOST_A_SIDE) {
            parties.push(party(Role::Receiver, Step { call: Call::Watch, times: 1 }));
        }
        parties
    }

    fn drain(&mut self) -> Step {
        let how = self.how();
        let waits = matches!(how, How::Retry | How::Blocking | How::Awaited { .. });
        Step { call: Call::Recv(how), times: if waits { u16::MAX } else { 4 } }
    }

    fn sharers(&mut self) -> Vec<Party> {
        let (laps, threads) = (self.pick(&[1, 3, 30, 200]), self.shape.senders);
        let party = |_| {
            let times = self.pick(&[1, 1, 2]);
            let calls = [
                Call::Send(self.pick(&[How::Try, How::Retry])),
                Call::Recv(self.pick(&[How::Try, How::Retry, How::Retry])),
            ];
            let steps = calls
                .map(|call| Step { call, times })
                .into_iter()
                .chain(self.chance(3).then_some(Step { call: Call::Len, times: 1 }));
            Party { role: Role::Both, steps: steps.collect(), laps, lingers: false }
        };
        (0..threads).map(party).collect()
    }
}
