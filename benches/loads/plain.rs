//! Sets the harness's ratios between crates beside those of plain programs. A flood's speed turns on small things, so
//! there are several programs that differ slightly, and their geometric mean counts.

use std::{
    hint::black_box,
    ops::Range,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

use croupier::internals::{geometric_mean, median};

use crate::{
    channels::{BareChannel, Program, Shape, each_channel},
    harness,
};

const RUN: Duration = Duration::from_millis(80);
const ROUNDS: usize = 3;
const STOP: u32 = u32::MAX;

/// Sends for `time`, and gives the items a second. `make` and `take` each keep some state of their thread's.
#[inline(always)]
pub fn flood<C: BareChannel, const WORDS: usize>(
    shape @ [senders, receivers, _]: Shape,
    time: Duration,
    make: impl Fn(&mut u64, u32) -> [u32; WORDS] + Sync,
    take: impl Fn(&mut u64, [u32; WORDS]) + Sync,
) -> f64 {
    const ITEMS_A_READING: u32 = 2_048;
    let (txs, rxs) = C::open::<[u32; WORDS]>(shape);
    let (start, make, take) = (&Barrier::new(senders + receivers), &make, &take);
    thread::scope(|scope| {
        let receive = |mut rx: C::Rx<[u32; WORDS]>| {
            scope.spawn(move || {
                let mut state = 1;
                start.wait();
                loop {
                    match C::recv(&mut rx) {
                        item if item.first() == Some(&STOP) => break black_box(state),
                        item => take(&mut state, item),
                    }
                }
            })
        };
        let send = |mut tx| {
            scope.spawn(move || {
                let (mut state, mut sent) = (1, 0);
                start.wait();
                let began = Instant::now();
                while began.elapsed() < time {
                    for index in sent..sent + ITEMS_A_READING {
                        C::send(&mut tx, make(&mut state, index));
                    }
                    sent += ITEMS_A_READING;
                }
                (began, sent, tx)
            })
        };
        let receiving: Vec<_> = rxs.into_iter().map(receive).collect();
        let sending: Vec<_> = txs.into_iter().map(send).collect();
        let mut sent: Vec<_> =
            sending.into_iter().map(|thread| thread.join().expect("no sender panics")).collect();
        (0..receivers).for_each(|_| C::send(&mut sent[0].2, [STOP; WORDS]));
        receiving.into_iter().for_each(|thread| _ = thread.join());
        let began = sent.iter().map(|&(began, ..)| began).min().expect("there is a sender");
        sent.iter().map(|&(_, items, _)| f64::from(items)).sum::<f64>() / began.elapsed().as_secs_f64()
    })
}

fn mixed(state: &mut u64, with: u32) -> u32 {
    *state = (*state ^ u64::from(with)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (*state >> 33) as u32
}

#[inline(never)]
fn mixed_in_a_call(state: &mut u64, with: u32) -> u32 {
    mixed(state, with)
}

/// One of the programs, with items of this many 32-bit words.
struct Variant<const WORDS: usize>(usize);

const VARIANTS: usize = 6;

impl<const WORDS: usize> Program for Variant<WORDS> {
    fn run<C: BareChannel>(&self, shape: Shape) -> f64 {
        let word = crate::bare::folded::<WORDS>;
        let counting = |_: &mut u64, index| [index; WORDS];
        let summing = |sum: &mut u64, item| *sum += u64::from(word(item));
        let hashing = |state: &mut u64, index| [mixed(state, index); WORDS];
        match self.0 {
            0 => flood::<C, WORDS>(shape, RUN, counting, summing),
            1 => flood::<C, WORDS>(
                shape,
                RUN,
                |_, index| black_box([index; WORDS]),
                |_, item| _ = black_box(item),
            ),
            2 => flood::<C, WORDS>(shape, RUN, hashing, summing),
            3 => flood::<C, WORDS>(shape, RUN, counting, |state, item| _ = mixed(state, word(item))),
            4 => {
                flood::<C, WORDS>(shape, RUN, |state, index| [mixed_in_a_call(state, index); WORDS], summing)
            }
            _ => flood::<C, WORDS>(shape, RUN, hashing, |state, item| _ = mixed_in_a_call(state, word(item))),
        }
    }
}

/// For each strategy in one shape, a figure from each round.
type Figures = Vec<(&'static str, Vec<f64>)>;

/// The harness's speeds, and the plain programs'.
fn measure<const WORDS: usize>(shape: Shape) -> [Figures; 2] {
    let channels = each_channel::<Variant<WORDS>>(shape);
    let [mut ours, mut plain]: [Figures; 2] =
        [(); 2].map(|()| channels.iter().map(|&(name, _)| (name, Vec::new())).collect());
    for _ in 0..ROUNDS {
        // The host has slow spells of a few seconds, so each sweep is of one strategy, between that one's programs.
        for (index, (name, run)) in channels.iter().enumerate() {
            let mut play = |variants: Range<usize>| {
                plain[index].1.extend(variants.map(|variant| run(&Variant(variant), shape)))
            };
            play(0..VARIANTS / 2);
            let report =
                harness::sweep(shape, &format!("--payload {} --trials 5 --strategy {name}", 4 * WORDS));
            ours[index].1.push(harness::speed(&report, name));
            play(VARIANTS / 2..VARIANTS);
        }
    }
    [ours, plain]
}

pub fn mean(values: &[f64]) -> f64 {
    geometric_mean(values).unwrap_or(f64::NAN)
}

/// By what factor each ratio between two crates is off, given each one's share.
pub fn errors(shares: &[f64]) -> Vec<f64> {
    let pairs = (0..shares.len()).flat_map(|one| (0..one).map(move |other| shares[one] / shares[other]));
    pairs.map(|error| error.max(error.recip())).collect()
}

/// A shape, the bytes of its items, and what measures those.
type Case = (Shape, usize, fn(Shape) -> [Figures; 2]);

pub fn compare() {
    let defaults = [[1, 1], [1, 4], [4, 1], [4, 4]]
        .map(|[senders, n]| -> Case { ([senders, n, 1_024], 4, measure::<1>) });
    let others: [Case; 3] = [
        ([2, 2, 64], 4, measure::<1>),
        ([3, 1, 1_024], 64, measure::<16>),
        ([1, 1, 8_192], 64, measure::<16>),
    ];
    println!("| stream | strategy | plain, million items/s | the harness's share |\n|---|---|--:|--:|");
    let summaries = [summary("the default shapes", &defaults), summary("three other shapes", &others)];
    println!("\n| a ratio between two crates is off by | typically | at worst | towards croupier-mpmc |");
    println!("|---|--:|--:|--:|\n{}", summaries.concat());
}

/// Prints a row for each strategy in each case, and gives two rows that sum them up.
fn summary(title: &str, cases: &[Case]) -> String {
    let (mut all, mut noise, mut leans) = (Vec::new(), Vec::new(), Vec::new());
    for &(shape @ [senders, receivers, capacity], bytes, measure) in cases {
        let [ours, plain] = measure(shape);
        let shares: Vec<_> =
            ours.iter().zip(&plain).map(|((_, ours), (_, plain))| mean(ours) / mean(plain)).collect();
        for ((name, speeds), share) in plain.iter().zip(&shares) {
            let stream = format!("{senders}×{receivers}, {bytes} B, capacity {capacity}");
            println!("| {stream} | `{name}` | {:.1} | {share:.2} |", mean(speeds) / 1e6);
        }
        let half =
            |speeds: &[f64], first| mean(&Vec::from_iter(speeds.iter().copied().skip(first).step_by(2)));
        noise.extend(errors(&Vec::from_iter(
            plain.iter().map(|(_, speeds)| half(speeds, 0) / half(speeds, 1)),
        )));
        all.extend(errors(&shares));
        leans.push(shares[0] / mean(&shares[1..]));
    }
    format!(
        "| {title} | {} | {:.2}× |\n| there, half of the plain programs against the rest | {} | |\n",
        typical_and_worst(all),
        mean(&leans),
        typical_and_worst(noise)
    )
}

/// Two cells of a table.
pub fn typical_and_worst(errors: Vec<f64>) -> String {
    let worst = errors.iter().copied().fold(1.0, f64::max);
    format!("{:.2}× | {worst:.2}×", median(errors).unwrap_or(f64::NAN))
}
