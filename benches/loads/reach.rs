//! Checks what a sweep's `reach` foretells against programs that do real work at both ends.

use std::{
    collections::BTreeSet,
    fmt::Write,
    hint::black_box,
    time::{Duration, Instant},
};

use croupier::internals::{geometric_mean, median};
use serde_json::Value;

use crate::{
    channels::{BareChannel, Program, Shape, each_channel},
    harness,
    plain::flood,
    spread::spread,
};

const ROUNDS: usize = 5;
const PAIRS: usize = 7;
const RUN: Duration = Duration::from_millis(150);

/// The work that a program does for each item. Its result is never `u32::MAX`, which stops a receiver.
trait Job {
    const NAME: &str;
    fn work(state: &mut u64, with: u32) -> u32;
}

struct Checksum;

impl Job for Checksum {
    const NAME: &str = "FNV-1a of 32 bytes";

    fn work(state: &mut u64, with: u32) -> u32 {
        let bytes = black_box([with.to_le_bytes(); 8]);
        *state = bytes
            .as_flattened()
            .iter()
            .fold(*state, |sum, &byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        (*state >> 33) as u32
    }
}

struct Decimal;

impl Job for Decimal {
    const NAME: &str = "prints and parses two numbers";

    fn work(state: &mut u64, with: u32) -> u32 {
        let mut line = String::with_capacity(48);
        let _ = write!(line, "{state} {with}");
        *state = line.split(' ').filter_map(|word| word.parse::<u64>().ok()).sum::<u64>() % 1_000_000_007;
        *state as u32
    }
}

struct Roots;

impl Job for Roots {
    const NAME: &str = "40 steps of Newton's method";

    fn work(state: &mut u64, with: u32) -> u32 {
        let square = (*state + u64::from(with)) as f64;
        *state = (0..40).fold(square, |root, _| 0.5 * (root + square / root)) as u64 + 1;
        *state as u32
    }
}

struct Working<J, const WORDS: usize>(J);

impl<J: Job, const WORDS: usize> Program for Working<J, WORDS> {
    fn run<C: BareChannel>(&self, shape: Shape) -> f64 {
        let take = |state: &mut u64, item| _ = J::work(state, crate::bare::folded(item));
        flood::<C, WORDS>(shape, RUN, |state, index| [J::work(state, index); WORDS], take)
    }
}

fn work_ns<J: Job>() -> f64 {
    const ITEMS: u32 = 20_000;
    let time = |_| {
        let (mut state, began) = (1, Instant::now());
        (0..ITEMS).for_each(|index| _ = black_box(J::work(&mut state, index)));
        began.elapsed().as_nanos() as f64 / f64::from(ITEMS)
    };
    median((0..15).map(time).collect()).unwrap_or(f64::NAN)
}

/// Reads one `part` of the lead's interval off the line between two points. Beyond the last, it is that one's.
fn foretold(reach: &[Value], ns: f64, part: &str) -> f64 {
    let figures = |point: &Value| {
        [&point["work_ns"], &point["ratio"][part]].map(|value| value.as_f64().unwrap_or(f64::NAN))
    };
    let points: Vec<_> = reach.iter().map(figures).collect();
    let between = points.array_windows().find(|[_, [to, _]]| *to >= ns);
    between.map_or(points[points.len() - 1][1], |&[[from, before], [to, after]]| {
        before * (after / before).powf((ns - from) / (to - from))
    })
}

/// The advised channel's lead over the next.
struct Lead {
    advised: String,
    next: String,
    without_work: f64,
    foretold: f64,
    foretold_low: f64,
    foretold_high: f64,
    gained: f64,
}

/// Sweeps once, and then runs the program on the two channels of that reach.
fn round<J: Job, const WORDS: usize>(
    program: &Working<J, WORDS>,
    shape: Shape,
    strategies: &str,
) -> Option<Lead> {
    let report = harness::sweep(shape, &format!("--payload {} --strategy {strategies}", 4 * WORDS));
    let (reach, channels) = (report["reach"].as_array()?, each_channel(shape));
    let [advised, next] = ["strategy", "against"]
        .map(|side| channels.iter().find(|(name, _)| reach[0][side] == *name).expect("it is a crate's"));
    let gains: Vec<_> = (0..PAIRS).map(|_| advised.1(program, shape) / next.1(program, shape)).collect();
    let ns = work_ns::<J>();
    Some(Lead {
        advised: format!("`{}`", advised.0),
        next: format!("`{}`", next.0),
        without_work: foretold(reach, 0.0, "estimate"),
        foretold: foretold(reach, ns, "estimate"),
        foretold_low: foretold(reach, ns, "low"),
        foretold_high: foretold(reach, ns, "high"),
        gained: geometric_mean(&gains)?,
    })
}

fn row<J: Job, const WORDS: usize>(job: J, shape @ [senders, receivers, _]: Shape, strategies: &str) {
    let program = Working::<J, WORDS>(job);
    // A sweep in which the leaders tie has no reach.
    let rounds: Vec<_> =
        (0..2 * ROUNDS).filter_map(|_| round(&program, shape, strategies)).take(ROUNDS).collect();
    let names =
        |name: fn(&Lead) -> &str| Vec::from_iter(BTreeSet::from_iter(rounds.iter().map(name))).join(" or ");
    let with_range = |figure: fn(&Lead) -> f64| spread(rounds.iter().map(figure), 2);
    let typical = |figure: fn(&Lead) -> f64| median(rounds.iter().map(figure).collect()).unwrap_or(f64::NAN);
    println!(
        "| {}, {senders}×{receivers}, {} B | {:.0} ns | {} against {} | {} | {} | {} | {:.2} to {:.2} |",
        J::NAME,
        4 * WORDS,
        work_ns::<J>(),
        names(|lead| &lead.advised),
        names(|lead| &lead.next),
        with_range(|lead| lead.without_work),
        with_range(|lead| lead.foretold),
        with_range(|lead| lead.gained),
        typical(|lead| lead.foretold_low),
        typical(|lead| lead.foretold_high),
    );
}

pub fn check() {
    const STRATEGIES: &str = "croupier/recv,channel/recv,std/recv,flume/recv";
    println!(
        "| program | work at each end | advice | lead with no work | foretold | gained | the reach's own interval |\n|---|--:|---|--:|--:|--:|--:|"
    );
    row::<_, 1>(Checksum, [1, 1, 1_024], STRATEGIES);
    row::<_, 16>(Decimal, [3, 1, 1_024], STRATEGIES);
    row::<_, 1>(Roots, [4, 4, 1_024], "croupier/recv,channel/recv,flume/recv");
}
