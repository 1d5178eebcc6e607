//! `Audit`, called from tests as a queue's maintainer would. It needs none of the default features.

use std::{
    collections::VecDeque,
    panic::catch_unwind,
    sync::{
        Arc, Mutex,
        mpsc::{self, RecvTimeoutError, TryRecvError},
    },
    time::Duration,
};

use croupier::{Audit, AuditError, AuditReport, Finding, Queue, Setup, channel::*};
use croupier_audit::{AuditedQueue, Part, SearchOptions};
use croupier_core::{adapter::Order, plugin::ErasedPlugin, spec::Seed};

const BRIEF: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, PartialEq)]
enum Bug {
    None,
    Aborts,
    Stack,
    /// It serves first the thread that pushed last. That shows in any order of threads, also if they run one by one.
    Unfair,
}

/// Each token is queued with the thread that pushed it.
struct Locked(Arc<Mutex<VecDeque<(usize, u32)>>>, usize, Bug);

impl Queue for Locked {
    fn try_push(&mut self, token: u32) -> Result<(), u32> {
        self.0.lock().unwrap().push_back((self.1, token));
        Ok(())
    }

    fn try_pop(&mut self) -> Option<u32> {
        let mut tokens = self.0.lock().unwrap();
        let (_, token) = match self.2 {
            Bug::Stack => tokens.pop_back()?,
            Bug::Aborts => std::process::abort(),
            Bug::Unfair => {
                let &(latest, _) = tokens.back()?;
                let place = tokens.iter().position(|&(thread, _)| thread == latest)?;
                tokens.remove(place)?
            }
            Bug::None => tokens.pop_front()?,
        };
        Some(token)
    }
}

fn plugin(bug: Bug) -> Plugin<Locked> {
    Plugin::queue("mine", move |_: &Setup| {
        let shared = Arc::<Mutex<_>>::default();
        move |thread| Locked(shared.clone(), thread, bug)
    })
}

fn brief(bug: Bug) -> Audit {
    Audit::channel(plugin(bug)).time(BRIEF).seed(1)
}

/// One part of the search, bounded by a count and not by the time, so that a busy machine finds the same.
fn counted<C>(plugin: Plugin<C>, part: Part, scenarios: u64) -> Audit {
    let options = SearchOptions {
        only: Some(part),
        scenarios: Some(scenarios),
        ..SearchOptions::new(Seed(1), Duration::from_secs(20), Order::Total)
    };
    Audit::with_options("mine", AuditedQueue { flavours: vec![ErasedPlugin::from(plugin).queue] }, options)
}

fn kinds(report: &AuditReport) -> Vec<&str> {
    report.faults().iter().map(Finding::kind).collect()
}

#[test]
fn a_sound_queue_passes() {
    eprintln!("before the audit");
    brief(Bug::None).run().unwrap().assert_sound();
}

/// Runs one of these tests in `program`, with nothing captured. Gives its standard output and its standard error.
fn run_test(mut program: std::process::Command, test: &str) -> [String; 2] {
    let output = program.args(["--exact", test, "--nocapture", "--include-ignored"]).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && out.contains("1 passed"), "{out}{err}");
    [out, err]
}

#[test]
fn a_pass_prints_nothing_and_repeats_nothing() {
    let [out, err] =
        run_test(std::process::Command::new(std::env::current_exe().unwrap()), "a_sound_queue_passes");
    assert!(
        out.lines().all(|line| line.is_empty() || line.starts_with("running") || line.starts_with("test")),
        "{out}"
    );
    assert_eq!(err, "before the audit\n");
}

#[test]
#[cfg(unix)]
fn a_queue_that_aborts_fails_with_its_kind_and_its_story() {
    let report = counted(plugin(Bug::Aborts), Part::Threads, 3).run().unwrap();
    assert_eq!(kinds(&report), ["crash"]);
    let message = *catch_unwind(|| report.assert_sound()).unwrap_err().downcast::<String>().unwrap();
    for words in ["found: crash", "SIGABRT", "add .seed(1)", &report.faults()[0].to_string()] {
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn each_of_several_audits_with_one_name_meets_its_own_queue() {
    let unfair = || plugin(Bug::Unfair);
    let report = counted(unfair(), Part::Threads, 60).run().unwrap();
    // A worker for the later audits gets here too, and must be given the same report.
    assert!(kinds(&report) == ["reordered"] && report.to_string().contains(".allow_reorder()"), "{report}");
    counted(plugin(Bug::None), Part::Threads, 60).run().unwrap().assert_sound();
    for relaxed in [
        counted(unfair(), Part::Threads, 60).allow_reorder(),
        counted(unfair().ordered_by_sender(), Part::Threads, 60),
    ] {
        let report = relaxed.run().unwrap();
        report.assert_sound();
        assert!(report.notes().iter().any(|note| note.kind() == "order-by-sender"), "{report}");
    }
}

#[test]
fn an_audit_with_no_time_to_speak_of_still_finds_a_plain_fault() {
    assert_eq!(kinds(&brief(Bug::Stack).time(Duration::from_micros(1)).run().unwrap()), ["reordered"]);
}

#[test]
fn a_mistake_in_the_set_up_is_an_error_that_names_it() {
    let mut audits = vec![
        (brief(Bug::None).time(Duration::ZERO), "more than 0"),
        (brief(Bug::None).time(Duration::MAX), "at most 10,000 hours"),
        (brief(Bug::None).preemptions(10), "over the limit of 9"),
        (brief(Bug::None).replay("abc"), "no schedule of this release"),
        (brief(Bug::None).in_process().lock_free(), "could not be tested"),
    ];
    audits.extend(cfg!(unix).then(|| (brief(Bug::None), "on the test's own thread")));
    for (audit, cause) in audits {
        let error = std::thread::spawn(|| audit.run()).join().unwrap().unwrap_err();
        assert!(matches!(&error, AuditError::Setup(said) if said.contains(cause)), "{error}");
    }
}

/// The standard library's rendezvous, which has a timed receive and no timed send.
struct Rendezvous;

impl<T: Item> Channel<T> for Rendezvous {
    type Sender = mpsc::SyncSender<T>;
    type Receiver = mpsc::Receiver<T>;

    fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
        spsc_ends(shape, mpsc::sync_channel(shape.capacity.filter(|&capacity| capacity <= 1)?))
    }

    fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
        tx.try_send(item)
            .map_err(|(mpsc::TrySendError::Full(item) | mpsc::TrySendError::Disconnected(item))| item)
    }

    fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
        rx.try_recv()
    }
}

impl<T: Item> Timed<T> for Rendezvous {
    fn recv_timeout(rx: &mut Self::Receiver, limit: Duration) -> Result<T, RecvTimeoutError> {
        rx.recv_timeout(limit)
    }
}

#[test]
fn the_default_timed_send_waits_for_room_and_is_not_accused() {
    let (mut tx, rx) = mpsc::sync_channel(1);
    assert_eq!(
        [1u32, 2].map(|item| Rendezvous::send_timeout(&mut tx, item, Duration::from_millis(2))),
        [true, false]
    );
    let receiving = std::thread::spawn(move || rx.iter().take(2).collect::<Vec<_>>());
    assert!(Rendezvous::send_timeout(&mut tx, 3, Duration::from_secs(60)));
    assert_eq!(receiving.join().unwrap(), [1, 3]);
    for part in [Part::Experiments, Part::Threads] {
        let report = counted(Plugin::<Rendezvous>::new("mine").timed(), part, 30)
            .time(Duration::from_secs(4))
            .run()
            .unwrap();
        report.assert_sound();
    }
}

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod stepping {
    use super::*;

    /// Unless it `IS_FIXED`, it looks for an item before it looks for the sender, which may send one and go in between.
    struct Closing<const IS_FIXED: bool>;

    impl<T: Item, const IS_FIXED: bool> Channel<T> for Closing<IS_FIXED> {
        type Sender = Arc<Mutex<Option<T>>>;
        type Receiver = Arc<Mutex<Option<T>>>;

        fn open(shape: &Shape) -> Option<(Vec<Self::Sender>, Vec<Self::Receiver>)> {
            let slot = Arc::<Mutex<_>>::default();
            spsc_ends(shape, (slot.clone(), slot)).filter(|_| shape.capacity == Some(1))
        }

        fn try_send(tx: &mut Self::Sender, item: T) -> Result<(), T> {
            let mut slot = tx.lock().unwrap();
            if slot.is_some() {
                return Err(item);
            }
            *slot = Some(item);
            Ok(())
        }

        fn try_recv(rx: &mut Self::Receiver) -> Result<T, TryRecvError> {
            let was_closed = Arc::strong_count(rx) == 1;
            let item = rx.lock().unwrap().take();
            item.ok_or_else(|| try_recv_error(if IS_FIXED { was_closed } else { Arc::strong_count(rx) == 1 }))
        }
    }

    fn replay<const IS_FIXED: bool>(schedule: &str) -> AuditReport {
        Audit::channel(Plugin::<Closing<IS_FIXED>>::new("mine")).replay(schedule).run().unwrap()
    }

    #[test]
    fn a_lock_is_found_and_named() {
        let report = brief(Bug::None).lock_free().run().unwrap();
        assert_eq!((report.progress(), kinds(&report)), ("blocks", vec!["not-lock-free"]));
    }

    #[test]
    fn a_race_replays_in_this_build_and_in_another() {
        let report = counted(Plugin::<Closing<false>>::new("mine"), Part::Schedules, 2)
            .time(Duration::from_secs(200))
            .run()
            .unwrap();
        let [fault] = report.faults() else { panic!("{report}") };
        let schedule = fault.schedule().unwrap();
        assert!(fault.to_string().contains(&format!(".replay(\"{schedule}\")")), "{fault}");
        assert_eq!(kinds(&replay::<false>(schedule)), ["closed-early"]);

        // A shell makes the copy, since a file that this process is writing could be held open by another test's child.
        let folder = tempfile::tempdir().unwrap();
        let mut other_build = std::process::Command::new("sh");
        other_build
            .args(["-c", r#"cp "$0" other && echo >>other && exec ./other "$@""#])
            .arg(std::env::current_exe().unwrap());
        other_build.current_dir(&folder).env("SCHEDULE", schedule);
        run_test(other_build, "stepping::another_build_s_schedule_finds_the_race_until_it_is_fixed");
    }

    #[test]
    #[ignore = "the test above runs it"]
    fn another_build_s_schedule_finds_the_race_until_it_is_fixed() {
        let schedule = std::env::var("SCHEDULE").unwrap();
        assert_eq!(kinds(&replay::<false>(&schedule)), ["closed-early"]);
        replay::<true>(&schedule).assert_sound();
    }
}
