//! Races croupier-mpmc against other crates in loops that share no code with the harness. Further arguments
//! choose among the tables: `roomy`, `tight`, `async`, `batches`, `services` and `busy`.

use std::{
    collections::VecDeque,
    hint::black_box,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use croupier::internals::{Throughput, fairness, geometric_mean, median};

use crate::{
    bare::{self, Service, Streamed},
    channels::*,
    tasks,
};

/// Each figure is the median of this many runs, in which the entrants take turns.
const RUNS: usize = 5;
const RUN_TIME: Duration = Duration::from_millis(20);
/// Beside busy loops a run must span many time slices, or one lost slice decides it.
const BUSY_RUN_TIME: Duration = Duration::from_millis(300);
const ENDS: [[usize; 2]; 4] = [[1, 1], [4, 1], [1, 4], [4, 4]];
/// These are raced and shown, but are not the rival: one keeps no FIFO over its senders, and one cannot wait.
const BESIDE: [&str; 2] = ["fanring/recv", "rtrb/yield"];

/// One strategy, ready to play a number of items.
struct Entrant {
    name: &'static str,
    play: Box<dyn Fn(u64) -> Streamed>,
}

/// An entrant's million items a second in each run, and its median fairness.
struct Score {
    name: &'static str,
    speeds: Vec<f64>,
    fairness: f64,
}

fn middle(values: impl IntoIterator<Item = f64>) -> f64 {
    median(values.into_iter().collect()).unwrap_or(f64::NAN)
}

impl Entrant {
    /// The items that take about `run_time`, as a multiple of 4 so that the senders share them evenly.
    fn items_to_fill(&self, run_time: Duration) -> u64 {
        let mut items = 2_000;
        loop {
            let pilot = (self.play)(items).throughput;
            if pilot.time >= run_time / 4 {
                return (pilot.moves_per_second() * run_time.as_secs_f64()) as u64 / 4 * 4 + 4;
            }
            items *= 4;
        }
    }
}

fn score(entrants: &[Entrant], run_time: Duration) -> Vec<Score> {
    let sizes: Vec<_> = entrants.iter().map(|entrant| entrant.items_to_fill(run_time)).collect();
    let mut played: Vec<Vec<Streamed>> = entrants.iter().map(|_| Vec::new()).collect();
    for run in 0..RUNS {
        for index in (0..entrants.len()).map(|turn| (turn + run) % entrants.len()) {
            played[index].push((entrants[index].play)(sizes[index]));
        }
    }
    let of = |(entrant, runs): (&Entrant, Vec<Streamed>)| Score {
        name: entrant.name,
        speeds: runs.iter().map(|run| run.throughput.moves_per_second() / 1e6).collect(),
        fairness: middle(runs.iter().filter_map(|run| fairness(&run.shares))),
    };
    entrants.iter().zip(played).map(of).collect()
}

impl Score {
    fn speed(&self) -> f64 {
        middle(self.speeds.iter().copied())
    }

    /// Its speed against the other's, in each run.
    fn ratios(&self, other: &Score) -> impl Iterator<Item = f64> {
        self.speeds.iter().zip(&other.speeds).map(|(ours, theirs)| ours / theirs)
    }
}

/// Races the entrants, of which ours is the first, and prints a row. Gives our ratio to the best rival.
fn row(label: &str, entrants: &[Entrant], run_time: Duration) -> f64 {
    let scores = score(entrants, run_time);
    let (ours, others) = scores.split_first().expect("ours takes part");
    let rivals = others.iter().filter(|score| !BESIDE.contains(&score.name));
    let rival = rivals.max_by(|a, b| a.speed().total_cmp(&b.speed())).expect("there is a rival");
    let is_shown = |score: &&Score| BESIDE.contains(&score.name) || score.name == "tokio/async";
    let beside: Vec<_> = others
        .iter()
        .filter(is_shown)
        .map(|score| format!("{:.2}× `{}`", middle(ours.ratios(score)), score.name))
        .collect();
    let figures = |score: &Score| format!("{:.1}, {:.2}", score.speed(), score.fairness);
    let times = middle(ours.ratios(rival));
    let [least, most] = [f64::min, f64::max].map(|pick| ours.ratios(rival).fold(times, pick));
    println!(
        "| {label} | {} | `{}` {} | {times:.2}× ({least:.2} to {most:.2}) | {} |",
        figures(ours),
        rival.name,
        figures(rival),
        beside.join(", ")
    );
    times
}

fn table(title: &str, rows: impl FnOnce() -> Vec<f64>) {
    println!("| {title} | ours | the rival | ratio | and against |\n|---|--:|--:|--:|---|");
    println!("| geometric mean | | | {:.2}× | |\n", geometric_mean(&rows()).unwrap_or(f64::NAN));
}

fn streaming<C: BareChannel, const WORDS: usize>(shape: Shape) -> Option<Entrant> {
    let fits = shape[0] <= C::MOST_ENDS[0] && shape[1] <= C::MOST_ENDS[1];
    fits.then(|| Entrant {
        name: C::STRATEGY,
        play: Box::new(move |items| bare::stream::<C, WORDS>(shape, items)),
    })
}

fn blocking<const WORDS: usize>(shape: Shape) -> Vec<Entrant> {
    let narrowest = [
        streaming::<CrossfireSpsc, WORDS>,
        streaming::<CrossfireMpsc, WORDS>,
        streaming::<CrossfireMpmc, WORDS>,
    ];
    let others = [
        streaming::<Croupier, WORDS>,
        streaming::<Std, WORDS>,
        streaming::<Crossbeam, WORDS>,
        streaming::<Flume, WORDS>,
        streaming::<Kanal, WORDS>,
        streaming::<Fanring, WORDS>,
        streaming::<Rtrb, WORDS>,
    ];
    others
        .iter()
        .filter_map(|entrant| entrant(shape))
        .chain(narrowest.iter().find_map(|entrant| entrant(shape)))
        .collect()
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
        row(&format!("{senders}×{receivers}, {suffix}"), &entrants([senders, receivers, capacity]), RUN_TIME)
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
    ratios.push(row("ping-pong", &entrants.map(|entrant| entrant()), RUN_TIME));
    ratios
}

/// A stream of 4-byte items in batches of 64. A sender that finds no room waits with a single `send`.
fn batches([senders, receivers, capacity]: Shape, items: u64) -> Streamed {
    const BATCH: usize = 64;
    let (tx, rx) = croupier_mpmc::bounded::<u32>(capacity);
    let began = Instant::now();
    let shares = thread::scope(|scope| {
        for mut tx in clones(tx, senders) {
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
        let receive = |mut rx: croupier_mpmc::Receiver<u32>| {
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

fn services() {
    let trickle = Service { senders: 1, burst: 1, slot: Duration::from_millis(1) };
    println!("| service | our cores in use | std's | our `queued` p99, µs | std's |\n|---|--:|--:|--:|--:|");
    for (name, service, bursts) in [("logging", bare::LOGGING, 25), ("1,000 a second", trickle, 400)] {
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
fn beside_busy_loops(loops: usize) -> [f64; 2] {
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
        let ratios = [1, 4].map(|senders| {
            let entrants =
                [streaming::<Croupier, 1>, streaming::<Std, 1>].map(|entrant| entrant([senders, 1, 1_024]));
            row(
                &format!("{senders}×1, {loops} busy"),
                &Vec::from_iter(entrants.into_iter().flatten()),
                BUSY_RUN_TIME,
            )
        });
        is_over.store(true, Relaxed);
        ratios
    })
}

pub fn race() {
    crossfire::detect_backoff_cfg();
    let chosen: Vec<_> =
        std::env::args().skip(1).filter(|arg| !["rivals", "--bench"].contains(&arg.as_str())).collect();
    let cpus = thread::available_parallelism().map_or(1, usize::from);
    let parts: [(&str, &dyn Fn()); 6] = [
        ("roomy", &|| {
            table("blocking, capacity 1024", || payloads([blocking::<1>, blocking::<16>, blocking::<64>]))
        }),
        ("tight", &|| table("blocking, 4 B", tight)),
        ("async", &|| {
            table("async, capacity 1024", || {
                payloads([asynchronous::<1>, asynchronous::<16>, asynchronous::<64>])
            })
        }),
        ("batches", &|| table("batches of 64", || shapes("4 B", 1_024, batched))),
        ("services", &services),
        ("busy", &|| table(&format!("CPUs: {cpus}"), || (0..=3).flat_map(beside_busy_loops).collect())),
    ];
    parts
        .iter()
        .filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|arg| arg == name))
        .for_each(|(_, part)| part());
}
