//! Before a queue is timed it is drilled in the shapes that it will play, and the history is judged.

mod drill;
mod history;

use std::{
    collections::HashMap,
    sync::{Arc, atomic::AtomicBool},
};

use drill::{Drill, Record};
use history::Violation;

use crate::{
    catalog::{Fit, Probe},
    report::{Failure, label},
    strategy::Layout,
    text::listed,
    threads::{Stop, Watch},
};

/// The drills that have been run, by their probe and layout.
#[derive(Default)]
pub struct Checks(HashMap<(*const (), Layout), Result<Vec<&'static str>, Failure>>);

impl Checks {
    /// The labels for a cell that plays `fit` on `layouts`, if its queue passes.
    pub fn run(
        &mut self,
        fit: &Fit,
        queue: &str,
        layouts: &[Layout],
        may_reorder: bool,
        interrupt: &AtomicBool,
    ) -> Result<Vec<String>, Failure> {
        let (flavour, is_shared) = (&fit.flavour, layouts[0].is_shared());
        let probe = flavour.waiting_probe.as_ref().filter(|_| !is_shared).unwrap_or(&flavour.probe);
        let mut drill = |layout: &Layout| {
            let run = || check(probe, layout, flavour.is_queue, (!may_reorder).then_some(queue), interrupt);
            self.0.entry((Arc::as_ptr(probe).cast(), layout.clone())).or_insert_with(run).clone()
        };
        let mut labels = Vec::from_iter(fit.label);
        // Whatever can share a lane gets the one long drill. Other channels get a short one a shape.
        let long = if flavour.is_queue || is_shared { drill(&drill::LONG)? } else { vec![UNOPENED] };
        if long == [UNOPENED] {
            for layout in layouts {
                labels.extend(drill(layout)?);
            }
        } else {
            labels.extend(long.into_iter().filter(|&label| is_shared || label != label::COUNTED));
        }
        labels.extend(may_reorder.then_some(label::REORDERS));
        labels.retain(|&label| label != UNOPENED);
        labels.sort_unstable();
        labels.dedup();
        Ok(labels.into_iter().map(String::from).collect())
    }
}

/// Stands for the labels of a drill whose shape the channel does not have.
const UNOPENED: &str = "";

/// `must_keep_order` names the queue, unless it may reorder.
fn check(
    probe: &Probe,
    layout: &Layout,
    is_queue: bool,
    must_keep_order: Option<&str>,
    interrupt: &AtomicBool,
) -> Result<Vec<&'static str>, Failure> {
    let drill = Arc::new(Drill::new(layout));
    let watch = Watch { progress: &|| drill.progress(), close: &|| drill.close(), ..Watch::brief(interrupt) };
    let job = (drill.clone(), probe.clone());
    let mut watched = watch.run(move || job.0.run(&job.1));
    let stood_still = watched.alarm.is_some();
    if let Some(stop @ Stop::Fault(_)) = drill.failure.get() {
        watched.result = Err(stop.clone());
    }
    let stuck = || {
        Some(listed(drill.open_calls(), 4))
            .filter(|calls| !calls.is_empty())
            .unwrap_or("making or dropping the queue or a handle".into())
    };
    let judged = Failure::unless_done(watched, stuck).and_then(|record| {
        let Some(record) = record else { return Ok(vec![UNOPENED]) };
        judge(record, layout, must_keep_order, stood_still).map_err(|reason| Failure::fault(reason, false))
    });
    judged.map_err(|failure| match failure {
        Failure::Cell { status, reason, abandoned } if !is_queue => {
            let reason = reason.replace("try_push", "send").replace("try_pop", "receive");
            Failure::Cell { status, reason: format!("{reason}, in {:?}", layout.shape()), abandoned }
        }
        other => other,
    })
}

fn judge(
    Record { history, lacks_len, complaint }: Record,
    layout: &Layout,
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
    let is_short = *layout == drill::LONG && tokens < drill::TOKENS;
    Ok([(lacks_len, label::COUNTED), (is_short, label::SHORT_AUDIT)]
        .into_iter()
        .filter_map(|(applies, label)| applies.then_some(label))
        .collect())
}
