//! Checks a cell's queue briefly before it is timed, on the shapes and the calls that it will play.

use std::{collections::HashMap, sync::atomic::AtomicBool, time::Duration};

use croupier_audit::{Check, LONG_LAYOUT, Remarks};
use croupier_core::{
    adapter::{Abilities, Layout, Order},
    catalog::{Catalog, Room},
    threads::ThreadError,
    trial::{self, CellSpec, MemoryJob, ObstacleJob, TrialJob, WatchJob},
    worker::{Context, Handler, Job, JobError, TIME_LIMIT},
    workload::{Case, Lanes},
};
use serde::{Deserialize, Serialize};

use crate::report::Label;

/// Every kind of job that a sweep's worker answers.
pub const JOBS: &[Handler<Catalog>] = &[
    Handler::of::<ObstacleJob>(),
    Handler::of::<CheckJob>(),
    Handler::of::<TrialJob>(),
    Handler::of::<WatchJob>(),
    Handler::of::<MemoryJob>(),
];

/// All that decides the result of a check.
#[derive(PartialEq, Eq, Hash)]
struct CheckKey {
    queue: String,
    flavour: usize,
    /// `None` for a shared layout, where only the `try_` calls are made.
    calls: Option<Abilities>,
    has_batches: bool,
    layout: Layout,
    order: Order,
}

/// A worker remembers its checks, since many cells need the same one.
type CheckCache = HashMap<CheckKey, Result<Option<Remarks>, JobError>>;

/// Checks the calls that a cell will time, and gives the labels for that cell.
#[derive(Serialize, Deserialize)]
pub struct CheckJob(pub CellSpec);

impl Job<Catalog> for CheckJob {
    const NAME: &'static str = "Check";
    type Reply = Vec<Label>;

    fn queue(&self) -> &str {
        self.0.queue()
    }

    fn activity(&self) -> String {
        " during the check before timing".into()
    }

    fn time_limit(&self) -> Duration {
        TIME_LIMIT + 4 * self.0.case.build_time()
    }

    fn run(&self, context: &mut Context<Catalog>) -> Result<Vec<Label>, JobError> {
        let CheckJob(spec @ CellSpec { case, .. }) = self;
        let fit = trial::fit(context, spec)?;
        let (queue, layouts) = (&fit.flavour.erased, case.layouts());
        let is_game = layouts[0].is_shared();
        let order = match (spec.may_reorder, is_game) {
            (true, _) => Order::Any,
            (false, true) => Order::Total,
            (false, false) => Order::BySender,
        };
        let check = Check {
            remedy_for_order: Some(format!("To measure it anyway, add --allow-reorder {}", spec.queue())),
            has_batches: case.batch > 1,
            build_time: case.build_time(),
            is_audited: is_audited(context.subject, spec),
            ..Check::new(queue, order, context.interrupt)
        };
        let mut check = |layout: &Layout| {
            let key = CheckKey {
                queue: spec.queue().into(),
                flavour: fit.flavour.index,
                calls: (!layout.is_shared()).then(|| queue.abilities()),
                has_batches: check.has_batches,
                layout: layout.clone(),
                order,
            };
            context.cache::<CheckCache>().entry(key).or_insert_with(|| check.run(layout)).clone()
        };
        let mut remarks = Vec::from_iter(if queue.is_queue || is_game { check(&LONG_LAYOUT)? } else { None });
        // The long scenario stands for every shape of a game, where the queue has room for it.
        if !is_game || remarks.is_empty() {
            for layout in &layouts {
                remarks.extend(check(layout)?);
            }
        }
        let any = |has: fn(&Remarks) -> bool| remarks.iter().any(has);
        let is_by_sender = queue.order == Order::BySender || any(|seen| seen.keeps_order_only_by_sender);
        let labels = [
            // Only a game needs the queue's length, and counts for one that has none.
            (Label::Counted, fit.room == Room::Held || is_game && any(|seen| seen.lacks_len)),
            (Label::Looped, case.batch > 1 && fit.batch_caller(case).is_none()),
            (Label::OrderBySender, is_by_sender && layouts[0].senders.len() > 1),
            (
                Label::Reorders,
                spec.may_reorder
                    || queue.order == Order::Any
                    || queue.order == Order::BySender && case.clones(),
            ),
            (Label::RoundedUp, fit.room == Room::RoundedUp),
            (Label::ShortAudit, any(|seen| seen.was_cut_short)),
        ];
        Ok(labels.into_iter().filter_map(|(label, applies)| applies.then_some(label)).collect())
    }
}

fn is_audited(catalog: &Catalog, spec: &CellSpec) -> bool {
    catalog.queue(&spec.strategy).is_some_and(|queue| queue.is_audited)
}

/// Opens the queues of a game that no supervisor watches. They are checked first, since a lost number would hang it.
pub fn open_for_one_game(catalog: &Catalog, strategy: &str, case: Case) -> Result<Lanes, ThreadError> {
    let spec = CellSpec { strategy: strategy.into(), case, may_reorder: true };
    let never = AtomicBool::new(false);
    let mut context = Context::new(catalog, &never);
    let checked =
        if is_audited(catalog, &spec) { Ok(()) } else { CheckJob(spec.clone()).run(&mut context).map(drop) };
    match checked.and_then(|()| trial::fit(&mut context, &spec)) {
        Ok(fit) => fit.open(&case),
        Err(JobError::Queue { reason, .. }) => Err(ThreadError::Fault(reason)),
        Err(JobError::Refused(cause)) => Err(ThreadError::Refused(cause)),
        Err(JobError::Interrupted) => Err(ThreadError::Closed),
    }
}
