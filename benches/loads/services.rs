//! Sets the harness's mixed loads and oneshots beside plain programs.

use std::{
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

use tokio::runtime::Runtime;

use crate::{
    channels::clones,
    harness,
    plain::{errors, mean, typical_and_worst},
};

const RUN: Duration = Duration::from_millis(150);
const ROUNDS: usize = 5;
const ITEMS_A_READING: u32 = 1_024;
const SENDERS: usize = 4;
const CAPACITY: usize = 1_024;

/// A queue's name in the harness, and a program on it that gives its items a second.
type Program = (&'static str, fn() -> f64);

macro_rules! oneshot {
    ($name:literal, $open:expr) => {
        oneshot!($name, $open, send, recv)
    };
    ($name:literal, $open:expr, $send:ident, $recv:ident) => {
        ($name, || {
            let (began, mut channels) = (Instant::now(), 0);
            while began.elapsed() < RUN {
                for item in 0..ITEMS_A_READING {
                    let (mut tx, mut rx) = $open(black_box(1));
                    assert!(black_box(&mut tx).$send(item).is_ok());
                    assert_eq!(black_box(&mut rx).$recv().into_iter().next(), Some(item));
                }
                channels += ITEMS_A_READING;
            }
            f64::from(channels) / began.elapsed().as_secs_f64()
        })
    };
}

/// Sends until the time is up, and takes items until the senders have gone. `$take` gives a `Result` or an `Option`.
macro_rules! mixed {
    ($name:literal, $open:expr, $on_senders:ident |$tx:ident, $item:ident| $send:expr, $on_receiver:ident |$rx:ident| $take:expr) => {
        ($name, || {
            let (runtime, (tx, mut rx)) = (Runtime::new().expect("tokio starts"), $open(CAPACITY));
            let began = Instant::now();
            for $tx in clones(tx, SENDERS) {
                $on_senders!(runtime, {
                    while began.elapsed() < RUN {
                        for $item in 0..ITEMS_A_READING {
                            assert!($send.is_ok());
                        }
                    }
                });
            }
            let (done, items) = std::sync::mpsc::channel();
            $on_receiver!(runtime, {
                let ($rx, mut items) = (&mut rx, 0_u32);
                while let Some(item) = $take.into_iter().next() {
                    items += u32::from(item != u32::MAX);
                }
                _ = done.send(items);
            });
            f64::from(items.recv().expect("the receiver ends")) / began.elapsed().as_secs_f64()
        })
    };
}

macro_rules! task {
    ($runtime:ident, $body:block) => {
        $runtime.spawn(async move { $body })
    };
}

macro_rules! thread {
    ($runtime:ident, $body:block) => {
        thread::spawn(move || $body)
    };
}

fn programs() -> [(&'static str, Vec<Program>); 3] {
    use crossfire::spsc;
    use tokio::sync::mpsc::channel as tokios;
    let oneshots: Vec<Program> = vec![
        oneshot!("croupier", croupier_mpmc::bounded),
        oneshot!("std", std::sync::mpsc::sync_channel),
        oneshot!("channel", crossbeam_channel::bounded),
        oneshot!("flume", flume::bounded),
        oneshot!("kanal", kanal::bounded),
        oneshot!("crossfire", spsc::bounded_blocking),
        oneshot!("tokio", tokios, blocking_send, blocking_recv),
    ];
    let to_a_thread: Vec<Program> = vec![
        mixed!(
            "croupier",
            croupier_mpmc::bounded,
            task | tx,
            item | tx.send_async(item).await,
            thread | rx | rx.recv()
        ),
        mixed!("flume", flume::bounded, task | tx, item | tx.send_async(item).await, thread | rx | rx.recv()),
        mixed!(
            "kanal",
            kanal::bounded,
            task | tx,
            item | tx.as_async().send(item).await,
            thread | rx | rx.recv()
        ),
        mixed!(
            "async-channel",
            async_channel::bounded,
            task | tx,
            item | tx.send(item).await,
            thread | rx | rx.recv_blocking()
        ),
        mixed!("tokio", tokios, task | tx, item | tx.send(item).await, thread | rx | rx.blocking_recv()),
    ];
    let to_a_task: Vec<Program> = vec![
        mixed!(
            "croupier",
            croupier_mpmc::bounded,
            thread | tx,
            item | tx.send(item),
            task | rx | rx.recv_async().await
        ),
        mixed!("flume", flume::bounded, thread | tx, item | tx.send(item), task | rx | rx.recv_async().await),
        mixed!(
            "kanal",
            kanal::bounded,
            thread | tx,
            item | tx.send(item),
            task | rx | rx.as_async().recv().await
        ),
        mixed!(
            "async-channel",
            async_channel::bounded,
            thread | tx,
            item | tx.send_blocking(item),
            task | rx | rx.recv().await
        ),
        mixed!("tokio", tokios, thread | tx, item | tx.blocking_send(item), task | rx | rx.recv().await),
    ];
    [("recv", oneshots), ("task-to-thread", to_a_thread), ("thread-to-task", to_a_task)]
}

pub fn compare() {
    println!("| load | queue | the harness, million a second | a plain program |\n|---|---|--:|--:|");
    let mut summary =
        String::from("| a ratio between two crates is off by | typically | at worst |\n|---|--:|--:|\n");
    for (waiting, programs) in programs() {
        let mut speeds = vec![[Vec::new(), Vec::new()]; programs.len()];
        for _ in 0..ROUNDS {
            for ((name, program), [ours, plain]) in programs.iter().zip(&mut speeds) {
                let strategy = format!("{name}/{waiting}");
                let options = format!("--trials 3 --strategy {strategy}");
                let report = match waiting {
                    "recv" => harness::report(&format!("--game oneshot {options}")),
                    _ => harness::sweep([SENDERS, 1, CAPACITY], &options),
                };
                ours.push(harness::speed(&report, &strategy));
                plain.push(program());
            }
        }
        let speeds: Vec<_> =
            speeds.iter().map(|sides| sides.each_ref().map(|side| mean(side) / 1e6)).collect();
        let load = if waiting == "recv" { "oneshot" } else { waiting };
        for ((name, _), [ours, plain]) in programs.iter().zip(&speeds) {
            println!("| {load} | `{name}` | {ours:.1} | {plain:.1} |");
        }
        let errors = errors(&Vec::from_iter(speeds.iter().map(|[ours, plain]| ours / plain)));
        summary += &format!("| {load} | {} |\n", typical_and_worst(errors));
    }
    println!("\n{summary}");
}
