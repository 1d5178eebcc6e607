//! Drives three crates that are built on crossbeam-channel, as their users would. `drive LOAD` prints one load's items a
//! second. `drive race OURS THEIRS` runs every load on those two builds of this program in turn.

use std::{
    hint::black_box,
    process::Command,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use pariter::IteratorExt;

/// A shared host's speed changes from one second to the next, so there are many short pairs of runs.
const RUN_TIME: Duration = Duration::from_millis(400);
const RUNS: usize = 21;
/// Without this many of the runs at each end, the rest hold the true median with 97% confidence.
const OUTSIDE: usize = 5;

/// Each gives the number of items that it got through.
const LOADS: [(&str, fn() -> u64); 7] = [
    ("pariter, a map of 100 ns", || {
        numbers().parallel_map(|number| work(number, 60)).map(black_box).count() as u64
    }),
    ("pariter, a map of 2 µs", || {
        numbers().parallel_map(|number| work(number, 1_200)).map(black_box).count() as u64
    }),
    ("pariter, reading ahead", || {
        numbers().readahead().map(|number| black_box(work(number, 60))).count() as u64
    }),
    ("tracing-appender, 1 thread", || log(1)),
    ("tracing-appender, 4 threads", || log(4)),
    ("moka, 1 thread", || cache(1)),
    ("moka, 4 threads", || cache(4)),
];

/// Counts for `RUN_TIME`.
fn numbers() -> impl Iterator<Item = u64> + Send {
    let began = Instant::now();
    (0..).take_while(move |number| number % 256 != 0 || began.elapsed() < RUN_TIME)
}

/// A chain of multiplications, which the compiler cannot shorten.
fn work(seed: u64, steps: u32) -> u64 {
    (0..steps)
        .fold(seed, |value, _| (value ^ value >> 29).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn on_threads(threads: u64, each: impl Fn(u64) + Sync) -> u64 {
    let each = &each;
    thread::scope(|scope| {
        let play = |thread| {
            scope.spawn(move || numbers().map(|number| each(number * threads + thread)).count() as u64)
        };
        (0..threads).map(play).collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

/// Logs to a buffered file, and drops no line, so that both builds do the same work.
fn log(threads: u64) -> u64 {
    let path = std::env::temp_dir().join(format!("drive-{}.log", std::process::id()));
    let file = std::io::BufWriter::new(std::fs::File::create(&path).unwrap());
    let (writer, guard) =
        tracing_appender::non_blocking::NonBlockingBuilder::default().lossy(false).finish(file);
    tracing_subscriber::fmt().with_ansi(false).with_writer(writer).init();
    let lines = on_threads(threads, |request| tracing::info!(request, status = 200, "served"));
    drop(guard);
    stop_the_clock();
    assert_eq!(std::fs::read_to_string(&path).unwrap().lines().count() as u64, lines, "lines were lost");
    std::fs::remove_file(path).unwrap();
    lines
}

/// Reads through a cache that holds nine in ten of the keys.
fn cache(threads: u64) -> u64 {
    let cache = moka::sync::Cache::new(9_000);
    on_threads(threads, |number| {
        let key = (work(number, 2) >> 32) % 10_000;
        if black_box(cache.get(&key)).is_none() {
            cache.insert(key, number);
        }
    })
}

/// Gives the time at which it was first called.
fn stop_the_clock() -> Instant {
    static END: std::sync::OnceLock<Instant> = std::sync::OnceLock::new();
    *END.get_or_init(Instant::now)
}

/// Gives our speed against theirs, in each pair of runs.
fn race(load: &str, builds: [&str; 2]) -> [f64; RUNS] {
    let speed = |build: &str| {
        let output = Command::new(build).arg(load).output().unwrap();
        assert!(output.status.success(), "{build} failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().parse::<f64>().unwrap()
    };
    std::array::from_fn(|run| {
        let [first, second] = [run % 2, 1 - run % 2].map(|build| speed(builds[build]));
        if run % 2 == 0 { first / second } else { second / first }
    })
}

fn print_row(label: &str, columns: [[f64; RUNS]; 2]) {
    let cells = columns.map(|mut ratios| {
        ratios.sort_by(f64::total_cmp);
        format!("{:.2}× ({:.2} to {:.2})", ratios[RUNS / 2], ratios[OUTSIDE], ratios[RUNS - 1 - OUTSIDE])
    });
    println!("| {label} | {} |", cells.join(" | "));
}

fn beside_busy_loops<R: Send>(loops: usize, run: impl FnOnce() -> R + Send) -> R {
    // Relaxed: it carries no data.
    let is_over = AtomicBool::new(false);
    thread::scope(|scope| {
        (0..loops).for_each(|_| drop(scope.spawn(|| while !black_box(is_over.load(Relaxed)) {})));
        let outcome = scope.spawn(run).join();
        is_over.store(true, Relaxed);
        outcome.unwrap()
    })
}

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    if let [_, _race, ours, theirs] = &arguments[..] {
        println!(
            "| speed on ours, against crossbeam-channel | quiet | beside two busy loops |\n|---|--:|--:|"
        );
        let ratios = LOADS.map(|(load, _)| {
            let ratios = [0, 2].map(|loops| beside_busy_loops(loops, || race(load, [ours, theirs])));
            print_row(load, ratios);
            ratios
        });
        let mean = |column: usize, run: usize| {
            (ratios.iter().map(|row| row[column][run].ln()).sum::<f64>() / LOADS.len() as f64).exp()
        };
        print_row("geometric mean", [0, 1].map(|column| std::array::from_fn(|run| mean(column, run))));
    } else {
        let (_, load) = LOADS.iter().find(|(name, _)| *name == arguments[1]).expect("there is no such load");
        let began = Instant::now();
        let items = load();
        println!("{}", items as f64 / (stop_the_clock() - began).as_secs_f64());
    }
}
