//! Short scenarios are generated from a seed. Most are tiny, since a race at the first send, the last
//! drop or the edge of full or empty needs many iterations and few items.

use croupier_core::{
    adapter::{Abilities, Shape},
    spec::{Dice, Seed},
};

use super::{Call, Client, ClientStep, Mode, Role, Scenario, Threading, support::MOST_PER_SIDE};

/// A flood is enough sends to fill even a queue that has far more room than was asked for.
pub const FLOOD: u16 = 1_100;

/// Which of a queue's calls a scenario may make.
#[derive(Clone, Copy, PartialEq)]
pub enum AllowedCalls {
    All,
    /// Only the calls that a timed stream would make: the waiting ones, if there are any. With batches it also
    /// makes the batch calls, or in their place the single ones that never wait.
    AsInASweep {
        has_batches: bool,
    },
}

/// Scenarios on one thread that begin at each offset around where a counter of 7, 8, 15 or 16 bits wraps. Some items
/// are sent, some of those received, `len` is read, and the rest are dropped with the channel.
pub fn around_wraps(shape: Shape, seed: Seed) -> impl Iterator<Item = Scenario> {
    let room = shape.capacity.unwrap_or(2).min(FLOOD.into()) as u16;
    let offsets = move |wrap: u32| {
        // Getting to a later wrap takes longer, so fewer of the offsets before it are tried.
        let reach = u32::from(room).min(if wrap > 256 { 1 } else { 8 });
        wrap - reach - 1..=wrap
    };
    [256, 128, 65_536, 32_768].into_iter().flat_map(offsets).flat_map(move |earlier| {
        [(1, 0), (room + 1, 0), (room + 1, room + 1)].map(|(sends, receives)| {
            let sender =
                Client::new(Role::Sender, vec![ClientStep { call: Call::Send(Mode::Try), times: sends }]);
            let receiving =
                (receives > 0).then_some(ClientStep { call: Call::Recv(Mode::Retry), times: receives });
            let steps = receiving.into_iter().chain([ClientStep::once(Call::Len)]).collect();
            let clients = vec![sender, Client { lingers: true, ..Client::new(Role::Receiver, steps) }];
            Scenario { earlier, ..Scenario::new(shape, clients, Threading::OneThread, seed) }
        })
    })
}

/// A scenario in which senders take turns on one thread, to show whether the queue keeps one order over them all.
pub fn senders_in_turn(shape: Shape, seed: Seed) -> Scenario {
    let sender = Client::new(Role::Sender, vec![ClientStep { call: Call::Send(Mode::Try), times: 4 }]);
    let mut clients = vec![sender; shape.senders.min(MOST_PER_SIDE)];
    clients.push(Client::new(Role::Receiver, vec![ClientStep { call: Call::Recv(Mode::Try), times: 12 }]));
    Scenario::new(shape, clients, Threading::OneThread, seed)
}

/// A scenario of a random pattern.
pub fn scenario(shape: Shape, abilities: Abilities, allowed_calls: AllowedCalls, seed: Seed) -> Scenario {
    let mut generator = Generator {
        dice: Dice::new(seed),
        shape,
        abilities,
        may_use_all_calls: allowed_calls == AllowedCalls::All,
        has_batches: allowed_calls != AllowedCalls::AsInASweep { has_batches: false },
        schedule: Threading::Threads,
        favourite_mode: None,
    };
    generator.schedule = generator.choose_schedule();
    generator.favourite_mode = generator.one_in(2).then(|| generator.mode());
    let clients = generator.clients();
    // A list of blocks has its rarest paths at the end of one, which a short scenario would never reach.
    let starts_late = !abilities.is_queue
        && shape.capacity != Some(0)
        && generator.may_use_all_calls
        && generator.one_in(4);
    let earlier = if starts_late {
        generator.pick(&[8, 16, 32, 32, 64, 256]) - generator.dice.below(5) as u32
    } else {
        0
    };
    Scenario { earlier, ..Scenario::new(shape, clients, generator.schedule, seed.child(0)) }
}

/// A generator makes the random choices of one scenario.
struct Generator {
    dice: Dice,
    shape: Shape,
    abilities: Abilities,
    may_use_all_calls: bool,
    has_batches: bool,
    schedule: Threading,
    /// Most calls have this mode, since a race between two given calls needs a scenario full of them.
    favourite_mode: Option<Mode>,
}

impl Generator {
    fn one_in(&mut self, cases: usize) -> bool {
        self.dice.below(cases) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.dice.below(choices.len())]
    }

    /// The number of sending clients. A sweep's shape may have a thousand ends, of which most stay unused.
    fn senders(&self) -> usize {
        self.shape.senders.min(MOST_PER_SIDE)
    }

    fn receivers(&self) -> usize {
        self.shape.receivers.min(MOST_PER_SIDE)
    }

    fn choose_schedule(&mut self) -> Threading {
        use Threading::*;
        // One thread may not hold several of a `Queue`'s handles.
        if self.abilities.is_queue || !self.may_use_all_calls {
            self.pick(&[Threads, Preempted])
        } else {
            self.pick(&[Threads, Preempted, OneThread, OneThread])
        }
    }

    /// Chooses a pattern, and makes its clients.
    fn clients(&mut self) -> Vec<Client> {
        let Shape { senders, receivers, capacity, .. } = self.shape;
        let has_threads = self.schedule != Threading::OneThread;
        let may_share = senders == receivers && capacity != Some(0) && self.may_use_all_calls;
        let may_poll_len = receivers > 1 && has_threads && self.may_use_all_calls;
        // Reading `len` is rarer where there are more kinds of call to try.
        let rarity_of_len = if self.abilities.waits() { 8 } else { 2 };
        if may_share && self.one_in(5) {
            self.both_ends()
        } else if has_threads && self.one_in(2) {
            // These races are a few instructions wide, and mostly need a thread to be stopped.
            self.schedule = self.pick(&[self.schedule, Threading::Preempted]);
            self.first_and_last_calls()
        } else if capacity > Some(0) && self.one_in(3) {
            self.backlog()
        } else if may_poll_len && self.one_in(rarity_of_len) {
            self.len_readers()
        } else {
            self.mixed_calls()
        }
    }

    fn mode(&mut self) -> Mode {
        if let Some(mode) = self.favourite_mode
            && !self.one_in(8)
        {
            return mode;
        }
        let Abilities { blocking, timed, futures, batches, .. } = self.abilities;
        let polls = self.may_use_all_calls || !self.abilities.waits() || self.has_batches && !batches;
        let blocks = blocking && self.schedule != Threading::OneThread;
        let abuses_futures = futures && self.may_use_all_calls;
        let modes = [
            (polls, Mode::Try),
            // Two calls that never wait cannot meet at a rendezvous.
            (polls && self.shape.capacity != Some(0), Mode::Retry),
            (blocks, Mode::Blocking),
            (blocks, Mode::Blocking),
            (timed, Mode::Timed { micros: self.pick(&[0, 1, 10, 50, 50, 500]) }),
            (futures, Mode::Awaited { needless: 0 }),
            (abuses_futures, Mode::Awaited { needless: self.pick(&[1, 3, 500]) }),
            (abuses_futures, Mode::Cancelled { pauses: self.pick(&[0, 1, 2, 5]) }),
        ];
        let mut modes: Vec<_> =
            modes.into_iter().filter_map(|(allowed, mode)| allowed.then_some(mode)).collect();
        if batches && self.has_batches {
            modes.extend([self.batch(), self.batch()]);
        }
        self.pick(&modes)
    }

    /// A batch call of a few items, or of about the capacity. Sizes that do not divide it soon cross the wrap.
    fn batch(&mut self) -> Mode {
        let room = self.shape.capacity.unwrap_or(32).min(FLOOD.into()) as u16;
        Mode::Batch {
            size: self.pick(&[
                0,
                1,
                2,
                2,
                3,
                5,
                room / 2 + 1,
                room.saturating_sub(1),
                room,
                room + 1,
                2 * room + 1,
            ]),
        }
    }

    /// A step of up to `most` sends or receives.
    fn step(&mut self, call: fn(Mode) -> Call, most: u16) -> ClientStep {
        // A favourite batch mode still varies in size, so that one side's batches differ from the other's.
        let mode = match self.mode() {
            Mode::Batch { .. } if self.one_in(2) => self.batch(),
            mode => mode,
        };
        let most = match mode {
            // Each timeout is waited out, so many would be slow.
            Mode::Timed { .. } => most.min(3),
            Mode::Batch { size } => most.min(3 + FLOOD / 4 / size.max(1)),
            _ => most,
        };
        let times = if self.one_in(2) { most } else { 1 + self.dice.below(most.into()) as u16 };
        ClientStep { call: call(mode), times }
    }

    /// A step that receives all that is left, or a few items if its mode does not wait.
    fn drain(&mut self) -> ClientStep {
        let mode = self.mode();
        let waits = matches!(mode, Mode::Retry | Mode::Blocking | Mode::Awaited { .. });
        ClientStep { call: Call::Recv(mode), times: if waits { ClientStep::UNTIL_THE_END } else { 4 } }
    }

    /// Each client takes a few steps of any kind, and some keep their ends or leave items behind.
    fn mixed_calls(&mut self) -> Vec<Client> {
        let around_full = self.shape.capacity.map_or(40, |capacity| capacity.min(FLOOD.into()) as u16 + 2);
        let most = self.pick(&[1, 1, 1, 1, 2, 2, 3, 3, around_full, around_full, 70, 300]);
        let senders_linger = self.one_in(3);
        let receivers_linger = self.one_in(3);
        let drains = !self.one_in(3);
        let mut clients = Vec::new();
        for _ in 0..self.senders() {
            let count = self.pick(&[1, 1, 1, 1, 1, 2, 3, 0]);
            let steps = (0..count).map(|_| self.step(Call::Send, most)).collect();
            let lingers = senders_linger && !self.one_in(6);
            clients.push(Client { lingers, ..Client::new(Role::Sender, steps) });
        }
        if !self.abilities.is_queue && self.may_use_all_calls && self.one_in(24) {
            clients[0].steps.insert(0, ClientStep { call: Call::Send(Mode::Try), times: FLOOD });
        }
        for rank in 0..self.receivers() {
            let mut steps = Vec::new();
            for _ in 0..self.pick(&[0, 0, 1, 1, 2, 3]) {
                let reads_len = self.may_use_all_calls && self.one_in(4);
                steps.push(if reads_len { ClientStep::once(Call::Len) } else { self.step(Call::Recv, most) });
            }
            if rank > 0 && most > 3 && self.may_use_all_calls && self.one_in(2) {
                steps = vec![ClientStep::once(Call::PollLen)];
            } else if drains {
                steps.push(self.drain());
            }
            let lingers = receivers_linger && !self.one_in(6);
            clients.push(Client { lingers, ..Client::new(Role::Receiver, steps) });
        }
        clients
    }

    /// Each sender sends one item, and the receivers either leave at once or take all that there is.
    fn first_and_last_calls(&mut self) -> Vec<Client> {
        let drains = self.one_in(2);
        let mut clients = Vec::new();
        for _ in 0..self.senders() {
            clients.push(Client::new(Role::Sender, vec![self.step(Call::Send, 1)]));
        }
        for _ in 0..self.receivers() {
            clients.push(Client::new(Role::Receiver, if drains { vec![self.drain()] } else { Vec::new() }));
        }
        clients
    }

    /// The senders press on a full channel. The receivers take some items, and stand by while it fills again.
    fn backlog(&mut self) -> Vec<Client> {
        let room = self.shape.capacity.unwrap_or(0).min(FLOOD.into()) as u16;
        let taken = self.pick(&[2, 8, 40]);
        let mut clients = Vec::new();
        for _ in 0..self.senders() {
            clients.push(Client::new(Role::Sender, vec![self.step(Call::Send, 2 * (room + taken))]));
        }
        for _ in 0..self.receivers() {
            let steps = vec![self.step(Call::Recv, taken)];
            clients.push(Client { lingers: true, ..Client::new(Role::Receiver, steps) });
        }
        clients
    }

    /// Items flow steadily to one receiver, while the other receivers do nothing but read `len`.
    fn len_readers(&mut self) -> Vec<Client> {
        let mut clients = Vec::new();
        for _ in 0..self.senders() {
            clients.push(Client::new(Role::Sender, vec![self.step(Call::Send, 300)]));
        }
        clients.push(Client::new(Role::Receiver, vec![self.drain()]));
        for _ in 1..self.receivers() {
            clients.push(Client::new(Role::Receiver, vec![ClientStep::once(Call::PollLen)]));
        }
        clients
    }

    /// Every client sends and receives in turn, as the players of a game do.
    fn both_ends(&mut self) -> Vec<Client> {
        let laps = self.pick(&[1, 3, 30, 200]);
        let mut clients = Vec::new();
        for _ in 0..self.shape.senders {
            let times = self.pick(&[1, 1, 2]);
            let mut steps = vec![
                ClientStep { call: Call::Send(self.pick(&[Mode::Try, Mode::Retry])), times },
                ClientStep { call: Call::Recv(self.pick(&[Mode::Try, Mode::Retry, Mode::Retry])), times },
            ];
            if self.one_in(3) {
                steps.push(ClientStep::once(Call::Len));
            }
            clients.push(Client { laps, ..Client::new(Role::Both, steps) });
        }
        clients
    }
}
