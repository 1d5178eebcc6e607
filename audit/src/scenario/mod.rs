//! A scenario says how a queue is opened and who calls what on it. Any short scenario is a fair one,
//! since a client that could rightly wait for ever is released when the other side leaves. So the shrinker
//! may cut out any part of one.

pub mod disturb;
pub mod generate;
pub mod long;
mod support;
pub mod tiny;

use std::{
    collections::HashSet,
    mem::{Discriminant, discriminant},
    time::Duration,
};

use croupier_core::{
    adapter::{Layout, Shape},
    spec::Seed,
};
use serde::{Deserialize, Serialize};

pub use support::FlavourSupport;

/// A queue's shape and the calls that each client makes on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    /// The senders come first. A side may have more ends than clients; those are dropped at the start.
    /// It may also have more clients than ends; those wait for a clone from its first client.
    pub clients: Vec<Client>,
    pub senders: usize,
    pub receivers: usize,
    pub capacity: Option<usize>,
    /// This many items go through a channel before its clients begin, which moves its cursors on.
    pub earlier: u32,
    pub schedule: Threading,
    /// Drives the delays, the interleaving, and which thread plays which client.
    pub seed: Seed,
    pub long: Option<LongRun>,
    /// A race has been seen to hold room back in this channel, so a sender is owed some only once it was found empty.
    pub has_racy_room: bool,
    /// Its threads are unparked by something other than the channel, before their calls and during them.
    pub has_stray_unparks: bool,
}

/// The settings that only a long scenario has. Its clients hold both ends, and their steps
/// come in bursts of two: some sends, and then as many receives.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LongRun {
    /// The items that all the bursts send together.
    pub items: usize,
    /// No burst begins after this long.
    pub time: Duration,
    /// The steps that the first client takes once all the others have left.
    pub finale: Vec<ClientStep>,
}

/// How the clients are given threads.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Threading {
    /// The clients take turns on one thread, and futures are polled by hand.
    OneThread,
    /// Each client has a thread.
    Threads,
    /// Each has a thread, and more threads wake every few microseconds to stop a client in mid-call.
    Preempted,
    /// Each has a thread, and a tracer runs one at a time.
    Stepped,
}

/// One user of the queue, usually a thread. It takes its steps and then drops its end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Client {
    pub role: Role,
    pub steps: Vec<ClientStep>,
    /// How often it goes through its steps.
    pub laps: u16,
    /// It keeps its end until the other side has done all that it can, since dropping an end wakes
    /// that side and would hide a lost wake-up.
    pub lingers: bool,
}

/// Which ends a client holds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Sender,
    Receiver,
    /// If one client holds both ends then all do, and they make only calls that never wait.
    Both,
}

/// Either all the senders of a queue, or all its receivers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Side {
    Sending,
    Receiving,
}

/// One call, made a number of times.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientStep {
    pub call: Call,
    /// The step ends early once the channel is closed, or retrying is in vain.
    pub times: u16,
}

/// One thing that a client does with its end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Call {
    Send(Mode),
    Recv(Mode),
    Len,
    /// Calls `len` over and over, for as long as any sender is at work.
    PollLen,
    /// Clones the end, and drops the clone.
    Clone,
    /// Clones the end for a client that has none, if there is one.
    HandOver,
    /// Makes no call for a while, so that the others really go to sleep.
    Rest {
        micros: u16,
    },
    Drop,
}

/// Which of a queue's calls sends or receives, and how it is driven.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Try,
    /// The `try_` call is repeated until it succeeds, or rightly never could.
    Retry,
    /// One batch call, which offers or asks for this many items. It is logged as an event for each.
    Batch {
        size: u16,
    },
    Blocking,
    Timed {
        micros: u16,
    },
    /// The future is polled this many times without having been woken, and then only when it is.
    Awaited {
        needless: u16,
    },
    /// The future is polled once, and if pending is dropped after this many pauses.
    Cancelled {
        pauses: u8,
    },
}

/// Something that only some scenarios have.
#[derive(PartialEq, Eq, Hash)]
pub enum Ingredient {
    Call(Discriminant<Call>, Option<Discriminant<Mode>>),
    Senders,
    Receivers,
    Capacity(Option<usize>),
    Clones,
    StrayUnparks,
    SeveralItems,
}

impl Scenario {
    pub fn new(shape: Shape, clients: Vec<Client>, schedule: Threading, seed: Seed) -> Scenario {
        let Shape { senders, receivers, capacity, .. } = shape;
        Scenario {
            clients,
            senders,
            receivers,
            capacity,
            earlier: 0,
            schedule,
            seed,
            long: None,
            has_racy_room: false,
            has_stray_unparks: false,
        }
    }

    /// What a fault in this scenario may depend on: each kind of call beyond the plain ones, and a second sender or
    /// receiver, an unbounded queue or a rendezvous.
    pub fn ingredients(&self) -> HashSet<Ingredient> {
        let calls = self.clients.iter().flat_map(|client| &client.steps).filter_map(|step| match step.call {
            Call::Send(Mode::Try | Mode::Retry) | Call::Recv(Mode::Try | Mode::Retry) => None,
            Call::Send(mode) | Call::Recv(mode) => {
                Some(Ingredient::Call(discriminant(&step.call), Some(discriminant(&mode))))
            }
            Call::Clone => Some(Ingredient::Clones),
            Call::HandOver | Call::Rest { .. } => None,
            _ => Some(Ingredient::Call(discriminant(&Call::Len), None)),
        });
        let of_the_shape = [
            (self.clients_on(Side::Sending).count() > 1, Ingredient::Senders),
            (self.clients_on(Side::Receiving).count() > 1, Ingredient::Receivers),
            (self.late_clients(Side::Sending) + self.late_clients(Side::Receiving) > 0, Ingredient::Clones),
            (self.has_stray_unparks, Ingredient::StrayUnparks),
            (matches!(self.capacity, None | Some(0)), Ingredient::Capacity(self.capacity)),
        ];
        let mut all: HashSet<_> = calls
            .chain(of_the_shape.into_iter().filter_map(|(has, ingredient)| has.then_some(ingredient)))
            .collect();
        // So a fault of order hides no race at the close. By itself it would be in nearly every scenario.
        let steps = self.clients.iter().flat_map(|client| &client.steps);
        let sends: usize =
            steps.filter(|step| matches!(step.call, Call::Send(_))).map(|step| usize::from(step.times)).sum();
        all.extend((sends > 1 && !all.is_empty()).then_some(Ingredient::SeveralItems));
        all
    }

    /// Whether every client holds both ends.
    pub fn is_shared(&self) -> bool {
        self.clients[0].role == Role::Both
    }

    pub fn shape(&self) -> Shape {
        Shape::new(self.senders, self.receivers, self.capacity)
    }

    pub fn layout(&self) -> Layout {
        let first_receiver = if self.is_shared() { 0 } else { self.senders };
        Layout {
            senders: 0..self.senders,
            receivers: first_receiver..first_receiver + self.receivers,
            capacity: self.capacity,
        }
    }

    /// The clients that hold an end of this side.
    pub fn clients_on(&self, side: Side) -> impl Iterator<Item = usize> {
        (0..self.clients.len()).filter(move |&client| self.clients[client].role.is_on(side))
    }

    /// A client's number among those of its role.
    fn rank(&self, client: usize) -> usize {
        self.clients[..client].iter().filter(|other| other.role == self.clients[client].role).count()
    }

    /// How many clients of this side wait for a clone.
    pub fn late_clients(&self, side: Side) -> usize {
        self.clients_on(side).count().saturating_sub(side.ends_in(self.shape()))
    }

    pub fn is_late(&self, client: usize) -> bool {
        self.rank(client) >= self.clients[client].role.side().ends_in(self.shape())
    }

    /// The thread of the layout whose ends a client takes.
    pub fn thread_of(&self, client: usize) -> usize {
        self.rank(client) + if self.clients[client].role == Role::Receiver { self.senders } else { 0 }
    }

    pub fn name_of(&self, client: usize) -> String {
        let role = match self.clients[client].role {
            Role::Sender => "sender",
            Role::Receiver => "receiver",
            Role::Both => "thread",
        };
        format!("{role} {}", self.rank(client) + 1)
    }
}

impl Client {
    /// A client that takes its steps once and leaves.
    pub fn new(role: Role, steps: Vec<ClientStep>) -> Client {
        Client { role, steps, laps: 1, lingers: false }
    }
}

impl Call {
    pub fn is_a_batch(self) -> bool {
        matches!(self, Call::Send(Mode::Batch { .. }) | Call::Recv(Mode::Batch { .. }))
    }
}

impl Role {
    /// A client with both ends counts as a sender.
    pub fn side(self) -> Side {
        if self == Role::Receiver { Side::Receiving } else { Side::Sending }
    }

    pub fn is_on(self, side: Side) -> bool {
        match side {
            Side::Sending => self != Role::Receiver,
            Side::Receiving => self != Role::Sender,
        }
    }
}

impl From<Side> for Role {
    fn from(side: Side) -> Role {
        [Role::Sender, Role::Receiver][side as usize]
    }
}

impl Side {
    pub const BOTH: [Side; 2] = [Side::Sending, Side::Receiving];

    pub fn other(self) -> Side {
        Side::BOTH[1 - self as usize]
    }

    pub fn ends_in(self, shape: Shape) -> usize {
        [shape.senders, shape.receivers][self as usize]
    }

    pub fn call(self, mode: Mode) -> Call {
        [Call::Send, Call::Recv][self as usize](mode)
    }

    pub fn role(self) -> &'static str {
        ["sender", "receiver"][self as usize]
    }

    pub fn verb(self) -> &'static str {
        ["send", "recv"][self as usize]
    }
}

impl ClientStep {
    /// As `times`, this means "until there is no more".
    pub const UNTIL_THE_END: u16 = u16::MAX;

    pub fn once(call: Call) -> ClientStep {
        ClientStep { call, times: 1 }
    }
}
