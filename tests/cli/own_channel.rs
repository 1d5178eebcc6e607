//! Plugged-in channels, sound and broken, through the public API.

use std::{future::poll_fn, process::ExitCode, sync::mpsc::TryRecvError, task::Poll};

use crossbeam_channel::{Receiver, Sender, bounded};
use croupier::{Harness, channel::*};
use serde_json::{Value, json};

use crate::sandbox::{Ran, Sandbox, items, run, run_on};

/// A channel of 16 slots, whatever is asked for. Each type costs the build a set of loops, so this
/// one takes its quirk from the capacity asked for.
struct Small;

const TOO_FEW_ENDS: usize = 10;
const BLANKS_LARGE_ITEMS: usize = 11;
const LOSES_LARGE_ITEMS: usize = 12;
/// The number game's capacity at N = 6.
const STALE_LEN: usize = 13;
const DOUBLES_WHEN_BLOCKING: usize = 14;

struct Tx<T> {
    sender: Sender<T>,
    quirk: usize,
    sent: u64,
}

struct Rx<T> {
    receiver: Receiver<T>,
    /// Set in a game, and not in a drill: the drill's `len` must be exact.
    understates: bool,
    has_received: bool,
}

impl<T: Item> Tx<T> {
    fn spoil(&mut self, item: T) -> Option<T> {
        self.sent += 1;
        // Larger than any item of the check before timing.
        let is_large = size_of::<T>() > 32;
        match self.quirk {
            BLANKS_LARGE_ITEMS if is_large && self.sent == 50 => Some(T::default()),
            LOSES_LARGE_ITEMS if is_large && self.sent == 50 => None,
            _ => Some(item),
        }
    }
}

impl<T: Item> Channel<T> for Small {
    type Sender = Tx<T>;
    type Receiver = Rx<T>;

    fn open(shape: &Shape) -> Option<(Vec<Tx<T>>, Vec<Rx<T>>)> {
        let quirk = shape.capacity.filter(|capacity| (1..=16).contains(capacity))?;
        let (sender, receiver) = bounded(16);
        let tx = |_| Tx { sender: sender.clone(), quirk, sent: 0 };
        let rx = |_| Rx { receiver: receiver.clone(), understates: quirk == STALE_LEN, has_received: false };
        let senders = if quirk == TOO_FEW_ENDS { 1 } else { shape.senders };
        Some(((0..senders).map(tx).collect(), (0..shape.receivers).map(rx).collect()))
    }

    fn try_send(tx: &mut Tx<T>, item: T) -> Result<(), T> {
        tx.sender.try_send(item).map_err(|error| error.into_inner())
    }

    fn try_recv(rx: &mut Rx<T>) -> Result<T, TryRecvError> {
        rx.has_received = true;
        rx.receiver
            .try_recv()
            .map_err(|error| if error.is_empty() { TryRecvError::Empty } else { TryRecvError::Disconnected })
    }

    /// A dealer never receives, and is always told 0.
    fn len(rx: &Rx<T>) -> Option<usize> {
        Some(if rx.understates && !rx.has_received { 0 } else { rx.receiver.len() })
    }
}

impl<T: Item> Blocking<T> for Small {
    fn send(tx: &mut Tx<T>, item: T) -> bool {
        let twin = (tx.quirk == DOUBLES_WHEN_BLOCKING).then(|| item.clone());
        tx.spoil(item).into_iter().chain(twin).all(|item| tx.sender.send(item).is_ok())
    }

    fn recv(rx: &mut Rx<T>) -> Option<T> {
        rx.receiver.recv().ok()
    }
}

/// It wakes itself, and so is polled until it succeeds.
impl<T: Item> Async<T> for Small {
    async fn send_async(tx: &mut Tx<T>, item: T) -> bool {
        let mut item = tx.spoil(item);
        poll_fn(|context| match item.take().map(|item| tx.sender.try_send(item)) {
            Some(Err(error)) if error.is_full() => {
                item = Some(error.into_inner());
                context.waker().wake_by_ref();
                Poll::Pending
            }
            sent => Poll::Ready(!matches!(sent, Some(Err(_)))),
        })
        .await
    }

    async fn recv_async(rx: &mut Rx<T>) -> Option<T> {
        poll_fn(|context| match Small::try_recv(rx) {
            Err(TryRecvError::Empty) => {
                context.waker().wake_by_ref();
                std::thread::yield_now();
                Poll::Pending
            }
            received => Poll::Ready(received.ok()),
        })
        .await
    }
}

#[track_caller]
fn sweep_on(harness: Harness, options: &str, exit: u8) -> Value {
    let sandbox = Sandbox::new();
    let path = sandbox.path("r.json");
    let fixed = ["sweep", "-t", "100", "--trials", "1", "--games", "1", "-o", path.to_str().unwrap()];
    let code = harness.run(fixed.into_iter().chain(options.split(' ')));
    let report = if path.exists() { sandbox.json("r.json") } else { Value::Null };
    assert_eq!(code, ExitCode::from(exit), "{report}");
    report
}

fn plugin(name: &str) -> Plugin<Small> {
    Plugin::new(name).blocking().asynchronous()
}

#[track_caller]
fn sweep(options: &str, exit: u8) -> Value {
    sweep_on(Harness::new().channel(plugin("small")), options, exit)
}

#[track_caller]
fn refusal(options: &str) -> Ran {
    run_on(
        Harness::new().channel(plugin("small")),
        ["sweep", "-o", "-"].into_iter().chain(options.split(' ')),
    )
    .exits(2)
}

fn each(report: &Value, pointer: &str) -> Vec<Value> {
    items(&report["cells"]).iter().map(|cell| cell.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn a_small_channel_plays_the_shapes_that_fit_it_and_is_held_to_a_smaller_one() {
    let report =
        sweep("--game stream --senders 2 -n 2 --capacity 2,9,16,17 --payload 64 --strategy small/recv", 0);
    assert_eq!(each(&report, "/labels"), [json!(["counted"]), json!(["rounded-up"]), json!([])]);
    assert_eq!(report["unplayable"][0]["why"], "it has no capacity of 17");

    let report = sweep("-n 2,8 --strategy small/park,small/recv", 0);
    assert_eq!(each(&report, "/case/n"), [2, 2]);
    refusal("--game cards --strategy small").says("can play no case of this sweep: it has no capacity of 52");
}

#[test]
fn a_stale_length_cannot_overfill_the_number_game() {
    assert_eq!(each(&sweep("-n 6 --work 20us --strategy small/park,small/recv", 0), "/status"), ["ok", "ok"]);
}

#[test]
fn a_trial_catches_what_only_large_items_show() {
    for wait in ["recv"].into_iter().chain(cfg!(feature = "tokio").then_some("async")) {
        let options = format!("--game stream --senders 1 -n 1 --payload 256 --strategy small/{wait}");
        let reasons = each(
            &sweep(&format!("{options} --capacity {BLANKS_LARGE_ITEMS},{LOSES_LARGE_ITEMS}"), 1),
            "/reason",
        );
        assert!(reasons[0].as_str().unwrap().contains("other bytes than were written"), "{reasons:?}");
        assert!(reasons[1].as_str().unwrap().contains("100 items were sent and 99 received"), "{reasons:?}");
    }
    let report = sweep(
        &format!("--game pingpong --payload 64 --capacity {BLANKS_LARGE_ITEMS} --strategy small/recv"),
        1,
    );
    assert!(report["cells"][0]["reason"].as_str().unwrap().contains("round trip 49"));
}

#[test]
fn the_check_covers_the_calls_that_will_be_timed_and_no_others() {
    let options = format!(
        "--game stream --senders 1 -n 1 --capacity {DOUBLES_WHEN_BLOCKING} --strategy small,small/recv"
    );
    let report = sweep(&options, 1);
    assert_eq!(each(&report, "/status"), ["ok", "failed-audit"]);
    assert!(report["cells"][1]["reason"].as_str().unwrap().contains("an item is received twice"));
}

#[test]
fn too_few_ends_is_the_adapter_s_mistake() {
    refusal(&format!("--game stream --capacity {TOO_FEW_ENDS} --strategy small"))
        .says("give one end for each thread");
}

#[test]
fn the_first_flavour_that_has_the_calls_plays_and_all_join_the_default_sweep() {
    let harness = Harness::new().channel(Plugin::<Small>::new("small")).channel(plugin("small"));
    let names = each(&sweep_on(harness, "--game pingpong", 0), "/strategy");
    let built_in = if cfg!(feature = "crates") { 10 } else { 6 };
    assert_eq!(names[built_in..][..2], ["small/adaptive", "small/recv"]);
    assert_eq!(names.len(), built_in + 2 + usize::from(cfg!(feature = "tokio")));
}

#[test]
fn a_plug_in_takes_the_place_only_of_a_queue_newer_than_the_first_release() {
    for name in ["std", "kanal"] {
        let report = sweep_on(Harness::new().channel(plugin(name)), &format!("-n 2 --strategy {name}"), 0);
        assert_eq!(report["strategies"][format!("{name}/adaptive")]["plugged_in"], true);
    }
    run_on(Harness::new().channel(plugin("flume")), ["strategies"]).exits(2).says("`flume` is taken");
}

#[test]
fn a_plug_in_can_say_all_that_a_built_in_queue_can() {
    const SOURCE: Source = Source {
        package: Some("small"),
        version: Some("1.2.3"),
        bounded: "small::new(CAPACITY)",
        ..Source::CHANNEL
    };
    const ABOUT: About = About { summary: "a small one", progress: "blocks", source: Some(SOURCE) };
    let harness =
        || Harness::new().channel(plugin("small").ordered_by_sender().already_audited().about(&ABOUT));
    let report = sweep_on(harness(), "--game stream --senders 2 -n 1 --capacity 16 --strategy small/recv", 0);
    let described = &report["strategies"]["small/recv"];
    assert_eq!(described["package"], json!({"name": "small", "version": "1.2.3", "is_exact": true}));
    assert_eq!(
        [&described["queue"], &described["recipe"]["bounded"]],
        ["a small one", "small::new(CAPACITY)"]
    );
    assert_eq!(each(&report, "/labels"), [json!(["order-by-sender"])]);
    run_on(harness(), ["play", "2", "5", "--strategy", "small"])
        .exits(2)
        .says("keeps order only for each sender");
}

#[cfg(not(feature = "tokio"))]
#[test]
fn naming_what_a_feature_brings_says_how_to_get_it() {
    for (name, feature) in [("kanal/recv", "crates"), ("tokio", "tokio"), ("flume/async", "tokio")] {
        run(&format!("sweep --game stream --strategy {name}"))
            .exits(2)
            .says(&format!("--features {feature}"));
    }
}

#[cfg(feature = "tokio")]
#[test]
fn tasks_play_the_loads_with_every_figure_and_no_game() {
    for load in ["stream --senders 3 -n 1 --capacity 2,unbounded", "pingpong --work 0,sleep:1us"] {
        let options = format!(
            "--game {load} -t 50 --rate none,10k --sample 1 --trials 1 --games 1 --strategy all/async"
        );
        let report = crate::sandbox::sweep(&options);
        assert!(each(&report, "/strategy").contains(&json!("tokio/async")));
        for cell in items(&report["cells"]) {
            let (trial, latency) = (&cell["trials"][0], &cell["latency_ns"]);
            assert!(trial["moves"] == 50 && trial["cpu_ns"].as_u64() > Some(0), "{cell}");
            assert!(latency["queued"]["samples"] == 50 || latency["round_trip"]["samples"] == 50, "{cell}");
        }
    }
    run("sweep --strategy flume/async").exits(2).says("only streams and ping-pong");
    let report =
        run("sweep --game stream -t 1e12 -n 1 --senders 1 --timeout 300ms --strategy flume/async -o -")
            .exits(1)
            .json();
    assert_eq!(report["cells"][0]["status"], "timed-out");
}

#[cfg(feature = "crates")]
#[test]
fn each_crate_plays_with_its_version_on_record() {
    let strategies = "kanal/recv,crossfire/recv,crossfire/async,rtrb,thingbuf/recv,thingbuf/async,async-channel/recv,fanring/recv";
    // No scenario fills this capacity. A full thingbuf can lose room in a race, which the audit now and then calls a hang.
    let shapes = "--senders 1,2 -n 1,2 --capacity 65536,unbounded";
    let report = crate::sandbox::sweep(&format!(
        "--game stream {shapes} -t 50 --trials 1 --games 1 --strategy {strategies}"
    ));
    for (name, cells) in strategies.split(',').zip([8, 8, 8, 1, 2, 2, 8, 4]) {
        let name = if name == "rtrb" { "rtrb/adaptive" } else { name };
        assert_eq!(each(&report, "/strategy").iter().filter(|&found| found == name).count(), cells, "{name}");
        assert_eq!(report["strategies"][name]["package"]["is_exact"], true);
    }
}
