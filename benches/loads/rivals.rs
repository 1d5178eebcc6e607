//! Races croupier-mpmc against other crates in loops that share no code with the harness. Further arguments
//! choose among the tables: `roomy`, `unbounded`, `tight`, `async`, `uses`, `select`, `work`, `batches`, `services` and `busy`.

use std::{
    collections::VecDeque,
    hint::black_box,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use crate::trials::Throughput;

use crate::{
    bare::{self, Service, Streamed},
    channels::*,
    race::{Entrant, RUNS, middle, row, table},
    tasks,
    uses::{crossbeam, ours},
};

const ENDS: [[usize; 2]; 4] = [[1, 1], [4, 1], [1, 4], [4, 4]];

fn streaming<C: BareChannel, const WORDS: usize>(shape: Shape) -> Option<Entrant> {
    let fits = shape[0] <= C::MOST_ENDS[0] && shape[1] <= C::MOST_ENDS[1];
    fits.then(|| Entrant {
        name: C::STRATEGY,
        play: Box::new(move |items| bare::stream::<C, WORDS>(shape, items)),
    })
}

type Maybe = fn(Shape) -> Option<Entrant>;

/// Those of `crates` that have the shape, and the first of crossfire's `flavours` that has.
fn field(shape: Shape, crates: &[Maybe], flavours: [Maybe; 3]) -> Vec<Entrant> {
    let narrowest = flavours.iter().find_map(|entrant| entrant(shape));
    crates.iter().filter_map(|entrant| entrant(shape)).chain(narrowest).collect()
}

fn blocking<const WORDS: usize>(shape: Shape) -> Vec<Entrant> {
    let crates = [
        streaming::<Croupier, WORDS>,
        streaming::<Std, WORDS>,
        streaming::<Crossbeam, WORDS>,
        streaming::<Flume, WORDS>,
        streaming::<Kanal, WORDS>,
        streaming::<Fanring, WORDS>,
        streaming::<Rtrb, WORDS>,
    ];
    let flavours = [
        streaming::<CrossfireSpsc, WORDS>,
        streaming::<CrossfireMpsc, WORDS>,
        streaming::<CrossfireMpmc, WORDS>,
    ];
    field(shape, &crates, flavours)
}

fn unbounded<const WORDS: usize>(shape: Shape) -> Vec<Entrant> {
    let crates = [
        streaming::<CroupierUnbounded, WORDS>,
        streaming::<StdList, WORDS>,
        streaming::<CrossbeamList, WORDS>,
        streaming::<FlumeList, WORDS>,
        streaming::<KanalList, WORDS>,
    ];
    let flavours = [
        streaming::<CrossfireSpscList, WORDS>,
        streaming::<CrossfireMpscList, WORDS>,
        streaming::<CrossfireMpmcList, WORDS>,
    ];
    field(shape, &crates, flavours)
}

fn asynchronous<const WORDS: usize>(shape: Shape) -> Vec<Entrant> {
    let crossfire = match shape {
        [1, 1, _] => tasks::crossfire_spsc::<WORDS>,
        [_, 1, _] => tasks::crossfire_mpsc::<WORDS>,
        _ => tasks::crossfire_mpmc::<WORDS>,
    };
    let mut plays = vec![
        ("croupier/async", tasks::croupier::<WORDS> as fn(Shape, u64) -> Streamed),
        ("crossfire/async", crossfire),
        ("kanal/async", tasks::kanal::<WORDS>),
        ("flume/async", tasks::flume::<WORDS>),
        ("async-channel/async", tasks::async_channel::<WORDS>),
    ];
    plays.extend((shape[1] == 1).then_some(("tokio/async", tasks::tokios_own::<WORDS> as _)));
    plays
        .into_iter()
        .map(|(name, play)| Entrant { name, play: Box::new(move |items| play(shape, items)) })
        .collect()
}

/// A row for each of `ENDS` at this capacity.
fn shapes(suffix: &str, capacity: usize, entrants: impl Fn(Shape) -> Vec<Entrant>) -> Vec<f64> {
    ENDS.map(|[senders, receivers]| {
        row(&format!("{senders}×{receivers}, {suffix}"), &entrants([senders, receivers, capacity]))
    })
    .into()
}

fn payloads(entrants: [fn(Shape) -> Vec<Entrant>; 3]) -> Vec<f64> {
    ["4 B", "64 B", "256 B"]
        .iter()
        .zip(entrants)
        .flat_map(|(size, entrants)| shapes(size, 1_024, entrants))
        .collect()
}

fn serving<C: BareChannel>() -> Entrant {
    let play = |trips| Streamed { throughput: bare::pingpong::<C>(trips), shares: vec![trips] };
    Entrant { name: C::STRATEGY, play: Box::new(play) }
}

fn tight() -> Vec<f64> {
    let mut ratios =
        [shapes("capacity 1", 1, blocking::<1>), shapes("capacity 16", 16, blocking::<1>)].concat();
    let entrants = [
        serving::<Croupier>,
        serving::<Std>,
        serving::<Crossbeam>,
        serving::<Flume>,
        serving::<Kanal>,
        serving::<CrossfireSpsc>,
    ];
    ratios.push(row("ping-pong", &entrants.map(|entrant| entrant())));
    ratios
}

/// A stream of 4-byte items in batches of 64. A sender that finds no room waits with a single `send`.
fn batches([senders, receivers, capacity]: Shape, items: u64) -> Streamed {
    const BATCH: usize = 64;
    let (tx, rx) = croupier_mpmc::bounded::<u32>(capacity);
    let began = Instant::now();
    let shares = thread::scope(|scope| {
        for tx in clones(tx, senders) {
            scope.spawn(move || {
                let end = (items / senders as u64) as u32;
                let mut batch = VecDeque::with_capacity(BATCH);
                for first in (0..end).step_by(BATCH) {
                    batch.extend(first..end.min(first + BATCH as u32));
                    while {
                        tx.try_send_many(&mut batch);
                        !batch.is_empty()
                    } {
                        assert!(tx.send(batch.pop_front().expect("it is not empty")).is_ok());
                    }
                }
            });
        }
        let receive = |rx: croupier_mpmc::Receiver<u32>| {
            scope.spawn(move || {
                let mut batch = Vec::with_capacity(BATCH);
                let mut share = 0;
                while let Ok(count) = rx.recv_many(&mut batch, BATCH) {
                    black_box(batch.drain(..).fold(0, |all, item| all | item));
                    share += count as u64;
                }
                share
            })
        };
        let receiving: Vec<_> = clones(rx, receivers).into_iter().map(receive).collect();
        receiving.into_iter().map(|thread| thread.join().expect("no receiver panics")).collect()
    });
    Streamed { throughput: Throughput { moves: items, time: began.elapsed() }, shares }
}

fn batched(shape: Shape) -> Vec<Entrant> {
    let ours = Entrant { name: "batches", play: Box::new(move |items| batches(shape, items)) };
    [ours].into_iter().chain(streaming::<Croupier, 1>(shape)).collect()
}

/// Plays a number of items, given one argument.
type Program<A> = fn(A, u64) -> Streamed;

/// A row for one program on our channel and on crossbeam-channel.
fn duet<A: Copy + 'static>(label: &str, argument: A, programs: [Program<A>; 2]) -> f64 {
    let entrant =
        |name, program: Program<A>| Entrant { name, play: Box::new(move |items| program(argument, items)) };
    row(label, &[entrant("croupier/recv", programs[0]), entrant("channel/recv", programs[1])])
}

fn uses() -> Vec<f64> {
    let mut ratios = Vec::new();
    for senders in [1, 4] {
        ratios.extend([
            duet(
                &format!("{senders}×1, one sender by reference"),
                senders,
                [ours::shared, crossbeam::shared],
            ),
            duet(&format!("{senders}×1, a clone for each item"), senders, [ours::cloned, crossbeam::cloned]),
            duet(&format!("{senders}×1, 1,000 live senders"), senders, [ours::thousand, crossbeam::thousand]),
        ]);
    }
    for (label, capacity) in [("capacity 1", Some(1)), ("capacity 1024", Some(1_024)), ("unbounded", None)] {
        ratios.push(duet(
            &format!("made, used once and dropped, {label}"),
            capacity,
            [ours::once, crossbeam::once],
        ));
    }
    ratios
}

fn choices() -> Vec<f64> {
    let meet = |senders| {
        duet(&format!("{senders}×1, a rendezvous"), senders, [ours::rendezvous, crossbeam::rendezvous])
    };
    let programs: [(_, [Program<usize>; 2]); 4] = [
        ("`select!` over two", [ours::select_two, crossbeam::select_two]),
        ("`select!` over eight", [ours::select_eight, crossbeam::select_eight]),
        ("`Select` over eight", [ours::select_listed, crossbeam::select_listed]),
        ("`select!` with a stop signal at both ends", [ours::stoppable, crossbeam::stoppable]),
    ];
    let choose = |(label, pair)| {
        [1_024, 0].map(|capacity| duet(&format!("{label}, capacity {capacity}"), capacity, pair))
    };
    [1, 4].map(meet).into_iter().chain(programs.into_iter().flat_map(choose)).collect()
}

fn work() -> Vec<f64> {
    let row = |(senders, ns)| {
        duet(
            &format!("{senders}×1, {ns} ns"),
            (senders, bare::steps_for(ns)),
            [
                |(senders, steps), items| ours::working(senders, steps, items),
                |(senders, steps), items| crossbeam::working(senders, steps, items),
            ],
        )
    };
    [1, 4].into_iter().flat_map(|senders| [0, 35, 140, 1_000].map(|ns| (senders, ns))).map(row).collect()
}

fn services() {
    let trickle = Service { senders: 1, burst: 1, slot: Duration::from_millis(1) };
    println!("| service | our cores in use | std's | our `queued` p99, µs | std's |\n|---|--:|--:|--:|--:|");
    for (name, service, bursts) in [("logging", bare::LOGGING, 250), ("1,000 a second", trickle, 1_000)] {
        let run = |seed| {
            [bare::serve::<Croupier>(service, bursts, seed), bare::serve::<Std>(service, bursts, seed)]
        };
        let runs: Vec<_> = (0..RUNS as u64).map(run).collect();
        let figure = |figure: usize| [0, 1].map(|side| middle(runs.iter().map(|run| run[side][figure])));
        let ([cores, their_cores], [tail, their_tail]) = (figure(0), figure(1).map(|ns| ns / 1e3));
        println!("| {name} | {cores:.4} | {their_cores:.4} | {tail:.0} | {their_tail:.0} |");
    }
    println!();
}

/// Against std alone, in the shapes that it has, beside this many threads that only burn CPU.
fn beside_busy_loops(loops: usize) -> [f64; 3] {
    // Relaxed: it carries no data.
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        (0..loops).for_each(|_| {
            drop(scope.spawn(|| {
                while !is_over.load(Relaxed) {
                    black_box(())
                }
            }))
        });
        let ratios = [1, 4, 8].map(|senders| {
            let entrants =
                [streaming::<Croupier, 1>, streaming::<Std, 1>].map(|entrant| entrant([senders, 1, 1_024]));
            row(&format!("{senders}×1, {loops} busy"), &Vec::from_iter(entrants.into_iter().flatten()))
        });
        is_over.store(true, Relaxed);
        ratios
    })
}

pub fn race() {
    let chosen: Vec<_> =
        std::env::args().skip(1).filter(|arg| !["rivals", "--bench"].contains(&arg.as_str())).collect();
    let cpus = thread::available_parallelism().map_or(1, usize::from);
    let parts: [(&str, &dyn Fn()); 10] = [
        ("roomy", &|| {
            table("blocking, capacity 1024", || payloads([blocking::<1>, blocking::<16>, blocking::<64>]))
        }),
        ("unbounded", &|| {
            table("blocking, unbounded", || payloads([unbounded::<1>, unbounded::<16>, unbounded::<64>]))
        }),
        ("uses", &|| table("shared, cloned and short-lived ends", uses)),
        ("select", &|| table("the rendezvous and select", choices)),
        ("work", &|| table("with work at both ends", work)),
        ("tight", &|| table("short queues and ping-pong", tight)),
        ("async", &|| {
            table("async, capacity 1024", || {
                payloads([asynchronous::<1>, asynchronous::<16>, asynchronous::<64>])
            })
        }),
        ("batches", &|| table("batches of 64", || shapes("4 B", 1_024, batched))),
        ("services", &services),
        ("busy", &|| {
            table(&format!("beside busy loops, CPUs: {cpus}"), || {
                (0..=3).flat_map(beside_busy_loops).collect()
            })
        }),
    ];
    parts
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|arg| arg == name))
        .for_each(|(_, part)| part());
}
