//! Ping-pong: a client sends an item over one lane, and a server answers it over another.

use crossbeam_utils::CachePadded;

use super::{
    Axis, Case, Cost, Defaults, Part, Roles, Seeds, Table, Words, Workload,
    script::{Bursts, Due, Script, Scripted, Step},
    stream::STRATEGIES,
};
use crate::{
    adapter::Layout,
    measure::{Meter, Metric, MoveCount, MoveCounter, Trial},
    spec::{Seed, Work},
    strategy::lane::{Inbox, MARK, Run},
    threads::{ThreadError, Violation},
};

/// The two threads.
const CLIENT: usize = 0;
const SERVER: usize = 1;

pub const WORKLOAD: Workload = Workload {
    name: "pingpong",
    words: Words {
        summary: "Two threads pass one item to and fro over two queues, as a request and its answer. Speed counts the round trips.",
        a_move: "trip",
        taker: "receiver",
        unit: "round trip",
    },
    axes: &[Axis::Capacity, Axis::Payload, Axis::Rate, Axis::Burst, Axis::RuntimeThreads],
    defaults: Defaults { n: &[1], t: &[100], capacity: 1, strategies: STRATEGIES },
    main_metric: Metric::RoundTrip,
    second_metric: None,
    check: |case| match case.n {
        1 => Ok(()),
        _ => anyhow::bail!("ping-pong is for two threads, so it has no -n (--receivers); leave it out"),
    },
    caution: |_| None,
    roles: |_| Roles { threads: 2, feeders: 1, leaders: 1 },
    thread_name: |_, thread| if thread == CLIENT { "client" } else { "server" }.into(),
    layouts: |case| {
        let lane = |senders, receivers| Layout { senders, receivers, capacity: case.capacity.flatten() };
        vec![lane(0..1, 1..2), lane(1..2, 0..1)]
    },
    cost: |case| {
        let moves = case.t as f64;
        Cost { moves, mean_number: 20.5, at_once: 1, is_serial: true, hand_overs: 2.0 * moves }
    },
    new_table: |case, seeds, _| Box::new(PingPong::new(case, seeds)),
};

/// One table of ping-pong.
struct PingPong {
    case: Case,
    seed: Seed,
    trips: u64,
    /// Each thread's receipts.
    counters: [CachePadded<MoveCounter>; 2],
}

impl PingPong {
    fn new(case: Case, seeds: Seeds) -> PingPong {
        let trips = case.t.saturating_mul(seeds.games);
        PingPong { case, seed: seeds.of_game(0), trips, counters: Default::default() }
    }

    fn item(&self, token: u32) -> Run {
        Run::of_one(token, self.case.size().bytes() as u32)
    }
}

impl Table for PingPong {
    fn metrics(&self, thread: usize) -> &'static [Metric] {
        match (thread, self.case.rate) {
            (CLIENT, Some(_)) => &[Metric::RoundTrip, Metric::EndToEnd],
            (CLIENT, None) => &[Metric::RoundTrip],
            _ => &[],
        }
    }

    fn part(&self, thread: usize, meter: &mut Meter) -> Part<'_> {
        let script: Box<dyn Script> = match thread {
            CLIENT => Box::new(Client {
                table: self,
                bursts: Bursts::new(&self.case, self.seed, self.trips),
                trip: 0,
                untimed: meter.sampler.gap(),
                phase: Phase::Idle,
            }),
            _ => Box::new(Server { table: self, trip: 0, owes_an_answer: false }),
        };
        Part::Load(Scripted::new(script, &self.counters[thread]))
    }

    fn move_counts(&self) -> Vec<MoveCount> {
        vec![self.counters[SERVER].read()]
    }

    fn playing(&self) -> Seed {
        self.seed
    }

    fn settle(&self, _: &mut Trial) -> Result<(), Violation> {
        match self.counters[CLIENT].moves() {
            made if made == self.trips => Ok(()),
            made => Err(Violation(format!("the channel closed after {made} of {} round trips", self.trips))),
        }
    }
}

/// A trip's tokens are never marked, since only the client reads the clock.
fn request(trip: u64) -> u32 {
    (trip as u32) << 1
}

fn answer(trip: u64) -> u32 {
    !request(trip) & !MARK
}

fn check(inbox: &Inbox, trip: u64, expected: u32) -> Result<(), ThreadError> {
    if inbox.tokens() == [expected] && !inbox.is_corrupt {
        return Ok(());
    }
    Err(ThreadError::Fault(format!(
        "in round trip {trip} an item arrived that was not the one sent, or not whole"
    )))
}

/// The script that sends each request when it is due, and times some of the round trips.
#[repr(align(128))]
struct Client<'a> {
    table: &'a PingPong,
    bursts: Bursts,
    trip: u64,
    /// How many trips go by before the next that is timed.
    untimed: u64,
    phase: Phase,
}

/// How far the client has got in a trip. `began_ns` is set for a trip that is timed.
#[derive(Clone, Copy)]
enum Phase {
    Idle,
    Prepared,
    Sent { began_ns: Option<u64> },
    Answered { began_ns: Option<u64> },
}

impl Client<'_> {
    fn begin_trip(&mut self, meter: &mut Meter) -> Step {
        self.phase = Phase::Idle;
        let item = self.table.item(request(self.trip));
        match self.bursts.due(self.trip, meter) {
            Due::Never => Step::Done,
            Due::After(time) => Step::Sleep(time),
            Due::Now(_) if self.untimed == 0 => {
                self.untimed = meter.sampler.gap();
                self.phase = Phase::Prepared;
                Step::Prepare(item)
            }
            Due::Now(_) => {
                self.untimed -= 1;
                self.phase = Phase::Sent { began_ns: None };
                Step::Send(item)
            }
        }
    }
}

impl Script for Client<'_> {
    fn next(&mut self, inbox: &Inbox, meter: &mut Meter) -> Result<Step, ThreadError> {
        Ok(match self.phase {
            Phase::Idle => self.begin_trip(meter),
            Phase::Prepared => {
                self.phase = Phase::Sent { began_ns: Some(meter.clock.now()) };
                Step::Send(self.table.item(request(self.trip)))
            }
            Phase::Sent { began_ns } => {
                self.phase = Phase::Answered { began_ns };
                if began_ns.is_some() { Step::RecvTimed } else { Step::Recv { most: 1 } }
            }
            Phase::Answered { began_ns } => {
                if let Some(began_ns) = began_ns {
                    meter.recorder.record(Metric::RoundTrip, inbox.received_ns.saturating_sub(began_ns));
                    meter.record_arrival(self.bursts.due_ns, inbox.received_ns);
                }
                check(inbox, self.trip, answer(self.trip))?;
                self.trip += 1;
                self.begin_trip(meter)
            }
        })
    }
}

/// The script that answers each request, after any work.
#[repr(align(128))]
struct Server<'a> {
    table: &'a PingPong,
    trip: u64,
    owes_an_answer: bool,
}

impl Script for Server<'_> {
    fn next(&mut self, inbox: &Inbox, _: &mut Meter) -> Result<Step, ThreadError> {
        if !inbox.tokens().is_empty() {
            check(inbox, self.trip, request(self.trip))?;
            self.owes_an_answer = true;
            if self.table.case.work != Work::None {
                return Ok(Step::Work(Work::number(self.table.seed, self.trip as u32)));
            }
        }
        if !std::mem::take(&mut self.owes_an_answer) {
            return Ok(Step::Recv { most: 1 });
        }
        self.trip += 1;
        Ok(Step::Send(self.table.item(answer(self.trip - 1))))
    }
}
