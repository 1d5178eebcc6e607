//! Ping-pong: thread 0 serves an item over one lane, and thread 1 answers it over another.

use crossbeam_utils::CachePadded;

use super::{
    About, Axis, Case, Cost, Defaults, Record, Roles, Table, Words, Workload, bursts::Bursts,
    stream::STRATEGIES,
};
use crate::{
    measure::{Meter, Metric, MoveCount, MoveCounter},
    spec::{Seed, Work},
    strategy::{Closed, Layout, Payload, Port},
    threads::ThreadError,
};

const OUT: usize = 0;
const BACK: usize = 1;

pub struct PingPong {
    case: Case,
    seed: Seed,
    trips: u64,
    /// Each thread's receipts.
    seats: [CachePadded<MoveCounter>; 2],
}

impl Workload for PingPong {
    const ABOUT: About = About {
        name: "pingpong",
        words: Words {
            summary: "Two threads pass one item to and fro over two queues, as a request and its answer. Speed counts the round trips.",
            a_move: "trip",
            taker: "receiver",
            unit: "round trip",
        },
        axes: &[Axis::Capacity, Axis::Payload, Axis::Rate, Axis::Burst],
        defaults: Defaults { n: &[1], t: &[100], capacity: 1, strategies: STRATEGIES },
        main_metric: Metric::RoundTrip,
        second_metric: None,
        check: |case| match case.n {
            1 => Ok(()),
            _ => Err("ping-pong is for two threads, so it has no -n (--receivers); leave it out".into()),
        },
        caution: |_| None,
        roles: |_| Roles { threads: 2, feeders: 1, leaders: 1 },
        layouts: |case| {
            let lane = |senders, receivers| Layout { senders, receivers, capacity: case.capacity.flatten() };
            vec![lane(0..1, 1..2), lane(1..2, 0..1)]
        },
        cost: |case| {
            let moves = case.t as f64;
            Cost { moves, mean_number: 20.5, at_once: 1, is_serial: true, hand_overs: 2.0 * moves }
        },
        set_table: |case, seeds, _| {
            let trips = case.t.saturating_mul(seeds.games);
            Box::new(PingPong { case, seed: seeds.of_game(0), trips, seats: Default::default() })
        },
    };
    const IS_GAME: bool = false;

    fn play<P: Port>(
        &self,
        thread: usize,
        ports: &mut [CachePadded<P>],
        meter: &mut Meter,
    ) -> Result<(), ThreadError> {
        if thread == 1 {
            loop {
                let token = self.accept(1, recv(&mut ports[OUT])?)?;
                self.seats[1].hold(self.case.work, Work::number(self.seed, token));
                send(&mut ports[BACK], self.item(!token))?;
            }
        }
        let (mut bursts, mut untimed) = (Bursts::new(&self.case, self.seed, self.trips), meter.sampler.gap());
        while bursts.await_next(meter) {
            for trip in self.seats[0].moves()..bursts.end {
                let item = self.item(trip as u32);
                let began_ns = meter.sample(&mut untimed);
                send(&mut ports[OUT], item)?;
                let answer = recv(&mut ports[BACK])?;
                record(meter, began_ns, &bursts);
                self.accept(0, answer)?;
            }
        }
        Ok(())
    }

    #[cfg(feature = "tokio")]
    async fn play_as_task<P: crate::strategy::lane::TaskPort>(
        &self,
        task: usize,
        ports: &mut [CachePadded<P>],
        meter: &mut Meter,
    ) -> Result<(), ThreadError> {
        if task == 1 {
            loop {
                let token = self.accept(1, ports[OUT].recv().await?)?;
                super::tasks::hold(&self.seats[1], self.case.work, Work::number(self.seed, token)).await;
                ports[BACK].send(self.item(!token)).await?;
            }
        }
        let (mut bursts, mut untimed) = (Bursts::new(&self.case, self.seed, self.trips), meter.sampler.gap());
        while bursts.next_as_task(meter).await {
            for trip in self.seats[0].moves()..bursts.end {
                let item = self.item(trip as u32);
                let began_ns = meter.sample(&mut untimed);
                ports[OUT].send(item).await?;
                let answer = ports[BACK].recv().await?;
                record(meter, began_ns, &bursts);
                self.accept(0, answer)?;
            }
        }
        Ok(())
    }
}

// Both threads share one copy of each call, which spares the build. A trip costs far more than a call.
#[inline(never)]
fn send<P: Port>(port: &mut CachePadded<P>, item: P::Item) -> Result<(), Closed> {
    port.send(item)
}

#[inline(never)]
fn recv<P: Port>(port: &mut CachePadded<P>) -> Result<P::Item, Closed> {
    port.recv()
}

#[inline(always)]
fn record(meter: &mut Meter, began_ns: Option<u64>, bursts: &Bursts) {
    if let Some(began_ns) = began_ns {
        let now = meter.record_since(Metric::RoundTrip, began_ns);
        meter.recorder.record(Metric::EndToEnd, now.saturating_sub(bursts.due_ns));
    }
}

impl PingPong {
    #[inline(never)]
    fn item<T: Payload>(&self, token: u32) -> T {
        T::write(token, self.case.size().bytes())
    }

    /// Checks an item and frees it. A serve is its trip's number, and the answer that inverted.
    #[inline(never)]
    fn accept(&self, thread: usize, item: impl Payload) -> Result<u32, ThreadError> {
        let trip = self.seats[thread].moves() as u32;
        if item.token() != if thread == 1 { trip } else { !trip } || !item.is_whole(self.case.size().bytes())
        {
            return Err(wrong_item(trip));
        }
        self.seats[thread].count_move();
        Ok(trip)
    }
}

#[cold]
fn wrong_item(trip: u32) -> ThreadError {
    ThreadError::Fault(format!(
        "in round trip {trip} an item arrived that was not the one sent, or not whole"
    ))
}

impl Table for PingPong {
    fn metrics(&self, thread: usize) -> &'static [Metric] {
        match (thread, self.case.rate) {
            (0, Some(_)) => &[Metric::RoundTrip, Metric::EndToEnd],
            (0, None) => &[Metric::RoundTrip],
            _ => &[],
        }
    }

    fn pulses(&self) -> Vec<MoveCount> {
        vec![self.seats[1].pulse()]
    }

    fn playing(&self) -> Seed {
        self.seed
    }

    fn settle(&self) -> Result<Record, String> {
        match self.seats[0].moves() {
            made if made == self.trips => Ok(Record::default()),
            made => Err(format!("the channel closed after {made} of {} round trips", self.trips)),
        }
    }
}
