//! The brief check of a queue before it is timed, on the shapes and the calls that it will play.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::{
    Order, Terms,
    drill::{
        Drill, Record, {self},
    },
    generate,
    history::Violation,
    story,
};
use crate::{
    catalog::{Fit, Flavour, label},
    spec::Seed,
    strategy::Layout,
    text::listed,
    threads::{STALL, ThreadError, Watch},
    worker::JobError,
};

/// How long a shape's scenarios are played for, and each of them.
const FOR_A_SHAPE: Duration = Duration::from_millis(50);
const FOR_A_SCENARIO: Duration = Duration::from_millis(1);

/// The labels that a check gives, or `None` if the queue has no such shape.
type Checked = Result<Option<Vec<&'static str>>, JobError>;

/// The checks that have been run, by their type of queue, whether it blocks or awaits, and their layout.
#[derive(Default)]
pub struct Checks(HashMap<(*const (), [bool; 2], Layout), Checked>);

impl Checks {
    /// The labels for a cell that plays `fit` on `layouts`, if its queue passes.
    pub fn run(
        &mut self,
        fit: &Fit,
        queue: &str,
        layouts: &[Layout],
        may_reorder: bool,
        interrupt: &AtomicBool,
    ) -> Result<Vec<String>, JobError> {
        let (flavour, is_shared, must_keep_order) =
            (&fit.flavour, layouts[0].is_shared(), (!may_reorder).then_some(queue));
        let mut check = |layout: &Layout| {
            let abilities = flavour.subject.abilities();
            let calls = [abilities.blocking, abilities.futures].map(|has| has && !layout.is_shared());
            let check = if layout.is_shared() { drill } else { play_scenarios };
            let key = (Arc::as_ptr(&flavour.probe).cast(), calls, layout.clone());
            self.0.entry(key).or_insert_with(|| check(flavour, layout, must_keep_order, interrupt)).clone()
        };
        let mut labels = Vec::from_iter(fit.label.into_iter().chain(may_reorder.then_some(label::REORDERS)));
        // One long drill stands for every shape of a game, where the queue has room for it.
        let long = if flavour.is_queue || is_shared { check(&drill::LONG)? } else { None };
        for layout in layouts.iter().filter(|_| !is_shared || long.is_none()) {
            labels.extend(check(layout)?.unwrap_or_default());
        }
        labels.extend(long.into_iter().flatten().filter(|&label| is_shared || label != label::COUNTED));
        labels.sort_unstable();
        labels.dedup();
        Ok(labels.into_iter().map(String::from).collect())
    }
}

fn play_scenarios(
    flavour: &Flavour,
    layout: &Layout,
    must_keep_order: Option<&str>,
    interrupt: &AtomicBool,
) -> Checked {
    let order = if must_keep_order.is_some() { Order::Total } else { Order::Any };
    let (began, terms) =
        (Instant::now(), Terms { time: FOR_A_SCENARIO, patience: STALL, limit: 4 * STALL, order, known: 0 });
    for seed in (0..).take_while(|_| began.elapsed() < FOR_A_SHAPE) {
        let scenario = generate::scenario(layout.shape(), flavour.subject.abilities(), true, Seed(seed));
        let played = super::run(&flavour.subject, &scenario, terms, interrupt)?;
        // Relaxed: it carries no data.
        if interrupt.load(Relaxed) {
            return Err(JobError::Interrupted);
        } else if let Some(fault) = played.fault {
            let reason = story::brief(&scenario, &fault).replace(
                "--allow-reorder",
                &format!("--allow-reorder {}", must_keep_order.unwrap_or_default()),
            );
            return Err(JobError::fault(reason, played.abandoned));
        } else if played.abandoned {
            return Err(JobError::fault(format!("a call was still running after {:?}", terms.limit), true));
        }
    }
    Ok(Some(Vec::new()))
}

/// `must_keep_order` names the queue, unless it may reorder.
fn drill(
    flavour: &Flavour,
    layout: &Layout,
    must_keep_order: Option<&str>,
    interrupt: &AtomicBool,
) -> Checked {
    let tokens = if flavour.is_known { drill::FEWER_TOKENS } else { drill::TOKENS };
    let drill = Arc::new(Drill::new(layout, tokens));
    let watch = Watch { progress: &|| drill.progress(), close: &|| drill.close(), ..Watch::brief(interrupt) };
    let job = (drill.clone(), flavour.probe.clone());
    let mut watched = watch.run(move || job.0.run(&job.1));
    let stood_still = watched.alarm.is_some();
    if let Some(stop @ ThreadError::Fault(_)) = drill.failure.get() {
        watched.result = Err(stop.clone());
    }
    let stuck = || {
        Some(listed(drill.open_calls(), 4))
            .filter(|calls| !calls.is_empty())
            .unwrap_or("making or dropping the queue or a handle".into())
    };
    let judged = JobError::unless_done(watched, stuck).and_then(|record| {
        let Some(record) = record else { return Ok(None) };
        judge(record, if *layout == drill::LONG { tokens } else { 0 }, must_keep_order, stood_still)
            .map(Some)
            .map_err(|reason| JobError::fault(reason, false))
    });
    judged.map_err(|failure| match failure {
        JobError::Queue { status, reason, abandoned } if !flavour.is_queue => {
            let reason = reason.replace("try_push", "send").replace("try_pop", "receive");
            JobError::Queue { status, reason: format!("{reason}, in {:?}", layout.shape()), abandoned }
        }
        other => other,
    })
}

fn judge(
    Record { history, lacks_len, complaint }: Record,
    tokens_wanted: usize,
    must_keep_order: Option<&str>,
    stood_still: bool,
) -> Result<Vec<&'static str>, String> {
    let tokens = history.pushes.len();
    match (history.check(), complaint, must_keep_order) {
        // Behind a push that never succeeds, tokens only seem lost.
        (Ok(()) | Err(Violation::Lost { .. } | Violation::Reordered { .. }), Some(complaint), _) => {
            return Err(complaint);
        }
        (Ok(()), None, _) | (Err(Violation::Reordered { .. }), _, None) => {}
        (Err(violation @ Violation::Reordered { .. }), _, Some(queue)) => {
            return Err(format!("{violation}; to measure it anyway, add --allow-reorder {queue}"));
        }
        (Err(violation), ..) => return Err(violation.to_string()),
    }
    if stood_still {
        return Err(format!("the drill came to a standstill after {tokens} tokens"));
    }
    let is_short = tokens < tokens_wanted;
    Ok([(lacks_len, label::COUNTED), (is_short, label::SHORT_AUDIT)]
        .into_iter()
        .filter_map(|(applies, label)| applies.then_some(label))
        .collect())
}
