//! Checks `--rate auto` against a pipeline that is written by hand on std's channel, and shares no code with the
//! harness. Four parsers feed one writer, which takes up to 64 records, spends 1 us on each, and flushes for 200 us.

#[path = "common/spread.rs"]
mod spread;

use std::{
    process::Command,
    sync::mpsc::{SyncSender, sync_channel},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use spread::spread;

const PARSERS: u32 = 4;
const BATCH: usize = 64;
const CAPACITY: usize = 256;
const TARGET: Duration = Duration::from_millis(2);
/// As in the harness, a parser naps for at least this long, and then sends all that has fallen due.
const NAP: Duration = Duration::from_micros(400);
const TRIAL: Duration = Duration::from_millis(250);
const ROUNDS: usize = 5;
const PIPELINE: &str =
    "--senders 4 --payload 64 --work 1us --batch 64 --flush 200us --capacity 256 --p99 2ms";

/// A record is 64 bytes, and says when it was due.
struct Record {
    due: Instant,
    _rest: [u8; 64 - size_of::<Instant>()],
}

fn spin(time: Duration) {
    let began = Instant::now();
    while began.elapsed() < time {}
}

fn parse(tx: SyncSender<Record>, first_due: Instant, gap: Duration) {
    for due in (0..).map(|record| first_due + gap * record).take_while(|&due| due < first_due + TRIAL) {
        if let Some(early) = due.checked_duration_since(Instant::now()) {
            thread::sleep(early.max(NAP));
        }
        tx.send(Record { due, _rest: [1; _] }).expect("the writer outlives the parsers");
    }
}

fn cpu_seconds() -> f64 {
    #[cfg(unix)]
    return Duration::try_from(rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime))
        .unwrap()
        .as_secs_f64();
    #[cfg(not(unix))]
    f64::NAN
}

/// Runs the pipeline at `rate`. Returns the p99 of the time from due to received, and the cores in use.
fn trial(rate: f64) -> (Duration, f64) {
    let (tx, rx) = sync_channel(CAPACITY);
    let gap = Duration::from_secs_f64(f64::from(PARSERS) / rate);
    let mut delays = Vec::with_capacity((rate * TRIAL.as_secs_f64()) as usize + 8);
    let (began, cpu_before) = (Instant::now() + Duration::from_millis(1), cpu_seconds());
    thread::scope(|scope| {
        for (parser, tx) in (0..PARSERS).zip(vec![tx; PARSERS as usize]) {
            scope.spawn(move || parse(tx, began + gap * parser / PARSERS, gap));
        }
        let mut batch = Vec::with_capacity(BATCH);
        while let Ok(first) = rx.recv() {
            batch.extend(std::iter::once(first).chain(rx.try_iter()).take(BATCH));
            let received = Instant::now();
            for record in batch.drain(..) {
                delays.push(received - record.due);
                spin(Duration::from_micros(1));
            }
            spin(Duration::from_micros(200));
        }
    });
    let cores = (cpu_seconds() - cpu_before) / began.elapsed().as_secs_f64();
    delays.sort_unstable();
    (delays[delays.len() * 99 / 100], cores)
}

/// The highest rate at which most of five trials meet the target, to within 3%.
fn highest_rate_by_hand() -> f64 {
    let (mut held, mut failed) = (50e3, 400e3_f64);
    while failed > 1.03 * held {
        let rate = (held * failed).sqrt();
        let passes = (0..5).filter(|_| trial(rate).0 <= TARGET).take(3).count();
        *if passes == 3 { &mut held } else { &mut failed } = rate;
    }
    held
}

/// The rate that the harness finds, the cores in use there, and the seconds that the whole command took.
fn search(options: &str) -> [f64; 3] {
    let options = format!("sweep --game stream -n 1 --rate auto --strategy std/recv -o - {options}");
    let began = Instant::now();
    let output = Command::new(env!("CARGO_BIN_EXE_croupier")).args(options.split(' ')).output().unwrap();
    let seconds = began.elapsed().as_secs_f64();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let held = &report["max_rates"][0]["held"];
    let cell = report["cells"].as_array().unwrap().iter().find(|cell| cell["case"]["rate"] == *held);
    let total = |field: &str| {
        cell.map_or(f64::NAN, |cell| {
            cell["trials"].as_array().unwrap().iter().filter_map(|trial| trial[field].as_f64()).sum()
        })
    };
    [held.as_f64().unwrap_or(0.0), total("cpu_ns") / total("wall_ns"), seconds]
}

fn main() {
    if !std::env::args().any(|arg| arg == "--bench") {
        return;
    }
    let round = |_| {
        let [rate, cores, seconds] = search(PIPELINE);
        [rate / 1e3, highest_rate_by_hand() / 1e3, cores, trial(rate.max(1e3)).1, seconds]
    };
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    let column = |index: usize, digits| spread(rounds.iter().map(|round| round[index]), digits);
    println!("| the pipeline, on std's channel | `--rate auto` | by hand |\n|---|--:|--:|");
    println!("| thousand records a second | {} | {} |", column(0, 0), column(1, 0));
    println!("| cores in use, at the rate that the search found | {} | {} |", column(2, 2), column(3, 2));
    println!("| seconds for a search | {} | |\n", column(4, 1));

    let runs: Vec<_> = (0..10).map(|_| search("--senders 1 --work 10us --p99 5ms")).collect();
    let within = runs.iter().filter(|run| (80e3..=100e3).contains(&run[0])).count();
    println!("| one receiver with 10 µs of work, within 5 ms | `--rate auto` |\n|---|--:|");
    println!("| thousand items a second | {} |", spread(runs.iter().map(|run| run[0] / 1e3), 1));
    println!("| searches that found 80 to 100 thousand | {within} of {} |", runs.len());
    println!("| seconds for a search | {} |", spread(runs.iter().map(|run| run[2]), 1));
}
