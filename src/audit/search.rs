//! The audit of one queue, from the supervisor's side: it chooses the scenarios and a worker plays
//! them, so a crash or a hang loses nothing but that worker.

use std::{
    collections::{BTreeSet, VecDeque},
    time::{Duration, Instant},
};

use crate::{
    audit::{
        CheckJob, Fault, Flavour, FlavoursJob, Kind, Note, Order, Played, Scenario, ScenarioJob, Schedule,
        Terms, generate,
    },
    spec::{Dice, Seed, Size},
    trial::{Entry, ObstacleJob, TrialJob, TrialPlan},
    worker::{JobError, Status, Workers},
    workload::Case,
};

/// How long each scenario is played over: many lives for a race, and a few orders on one thread.
const FOR_A_RACE: Duration = Duration::from_millis(4);
const FOR_ONE_THREAD: Duration = Duration::from_micros(300);
/// A shorter audit has no time to wait for a long run that stalls.
const WITH_LONG_RUNS: Duration = Duration::from_secs(5);
const MOST_FAULTS: usize = 3;
/// How many scenarios back a crash's cause is looked for.
const SUSPECTS: usize = 16;

pub struct Audit {
    pub queue: String,
    pub flavours: Vec<Flavour>,
    pub scenarios: u64,
    pub lives: u64,
    pub calls: u64,
    pub long_runs: u64,
    pub notes: BTreeSet<Note>,
    pub findings: Vec<Finding>,
}

pub struct Finding {
    pub fault: Fault,
    /// Its flavour and scenario, unless a long run found it.
    pub scene: Option<(usize, Scenario)>,
    pub found_after: Duration,
}

pub struct Search<'a, 'b> {
    pub workers: &'a mut Workers<'b>,
    pub queue: &'a str,
    pub seed: Seed,
    pub time: Duration,
    pub order: Order,
}

impl Search<'_, '_> {
    /// Fails only on an interrupt, or a refusal.
    pub fn run(&mut self) -> Result<Audit, JobError> {
        let (began, queue) = (Instant::now(), self.queue.into());
        let mut audit = Audit {
            queue,
            flavours: Vec::new(),
            scenarios: 0,
            lives: 0,
            calls: 0,
            long_runs: 0,
            notes: BTreeSet::new(),
            findings: Vec::new(),
        };
        audit.flavours = match self.workers.run(&FlavoursJob { queue: self.queue.into() }) {
            Err(JobError::Queue { reason, .. }) => {
                audit.findings.push(Finding {
                    fault: Fault::new(Kind::Crash, reason, "`open` returns.", &[]),
                    scene: None,
                    found_after: began.elapsed(),
                });
                return Ok(audit);
            }
            flavours => flavours?,
        };
        let opening: Vec<_> = (0..audit.flavours.len())
            .filter(|&flavour| !audit.flavours[flavour].shapes().is_empty())
            .collect();
        if opening.is_empty() {
            return Err(JobError::Refused(format!(
                "{} opens no shape of 1 to 3 ends a side, with any of the usual capacities; check its `open`",
                self.queue
            )));
        }
        let (deadline, mut shrinking) =
            (began + (5 * self.time / 2).max(2 * self.patience()), Duration::ZERO);
        let (mut dice, mut recent) = (Dice::new(self.seed), VecDeque::new());
        // The last twentieth is for the long runs.
        while began.elapsed() - shrinking < self.time * 19 / 20 && Instant::now() + self.patience() < deadline
            || audit.scenarios == 0
        {
            let (flavour, seed) =
                (opening[audit.scenarios as usize % opening.len()], self.seed.child(audit.scenarios));
            let (abilities, shapes) = (&audit.flavours[flavour].abilities, &audit.flavours[flavour].shapes());
            let shape = generate::choose_shape(shapes, &mut dice);
            let scenario = match audit.scenarios < opening.len() as u64 && abilities.blocking {
                true => generate::idle(shape, seed),
                false => generate::scenario(shape, *abilities, false, seed),
            };
            let time = if scenario.schedule == Schedule::OneThread { FOR_ONE_THREAD } else { FOR_A_RACE };
            recent.pop_front_if(|_| audit.scenarios as usize >= SUSPECTS);
            recent.push_back((flavour, scenario.clone()));
            let known = audit.findings.iter().fold(0, |known, finding| known | finding.fault.kind.bit());
            let Played { lives, calls, mut notes, fault, abandoned } = self.play(
                flavour,
                &scenario,
                Terms { known, ..self.terms(time, self.patience(), deadline) },
            )?;
            (audit.scenarios, audit.lives, audit.calls) =
                (audit.scenarios + 1, audit.lives + lives, audit.calls + calls);
            audit.notes.append(&mut notes);
            // In this process a stuck thread stays, and would spoil whatever came next.
            let is_spoilt = abandoned && !self.workers.are_apart();
            if let Some(mut fault) =
                fault.filter(|fault| audit.findings.iter().all(|known| known.fault.kind != fault.kind))
            {
                let (found_after, paused) = (began.elapsed() - shrinking, Instant::now());
                let until = if is_spoilt { paused } else { deadline.min(paused + self.time / 2) };
                let mut scene = (flavour, scenario);
                if fault.kind == Kind::Crash {
                    match self.trace_crash(&recent, paused + until.saturating_duration_since(paused) / 2)? {
                        Some(culprit) => scene = culprit,
                        None => {
                            fault.happened += " It did not recur at once in a new worker, so an earlier scenario may have done the damage."
                        }
                    }
                }
                let (flavour, scenario) = scene;
                let (scenario, fault) =
                    self.shrink(flavour, &audit.flavours[flavour], (scenario, fault), until)?;
                audit.findings.push(Finding { fault, scene: Some((flavour, scenario)), found_after });
                shrinking += paused.elapsed();
            }
            if is_spoilt || audit.findings.len() == MOST_FAULTS {
                break;
            }
        }
        if audit.findings.is_empty()
            && self.time >= WITH_LONG_RUNS
            && let Some(reason) = self.long_runs(&mut audit.long_runs)?
        {
            let fault = Fault::new(Kind::InALongRun, reason, "Every item, once, whole and in order.", &[]);
            audit.findings.push(Finding { fault, scene: None, found_after: began.elapsed() });
        }
        Ok(audit)
    }

    pub(super) fn patience(&self) -> Duration {
        (self.time / 5).clamp(Duration::from_secs(1), Duration::from_secs(5))
    }

    pub(super) fn terms(&self, time: Duration, patience: Duration, deadline: Instant) -> Terms {
        let limit = deadline.saturating_duration_since(Instant::now()).max(time + patience * 3 / 2);
        Terms { time, patience, limit, order: self.order, known: 0 }
    }

    pub(super) fn play(
        &mut self,
        flavour: usize,
        scenario: &Scenario,
        terms: Terms,
    ) -> Result<Played, JobError> {
        let job = ScenarioJob { queue: self.queue.into(), flavour, scenario: scenario.clone(), terms };
        let played = self.workers.run(&job);
        // A fault may have damaged its process's memory.
        if played.as_ref().is_ok_and(|played| played.abandoned || played.fault.is_some()) {
            self.workers.dismiss();
        }
        match played {
            Err(JobError::Queue { reason, .. }) => {
                let fault = Fault::new(
                    Kind::Crash,
                    format!("While this was played over, {reason}."),
                    "No crash.",
                    &[],
                );
                Ok(Played { fault: Some(fault), ..Played::default() })
            }
            played => played,
        }
    }

    /// For what shows only after many items through one channel: a sweep's drill, and streams of large items.
    fn long_runs(&mut self, count: &mut u64) -> Result<Option<String>, JobError> {
        let stream = "stream".parse().map_err(JobError::Refused)?;
        let streams = [(1, Some(4)), (1, None), (2, Some(16))].map(|(senders, room)| Case {
            senders: Some(senders),
            capacity: Some(room),
            payload: Some(Size::Inline(64)),
            ..Case::new(stream, 1, 150_000)
        });
        for case in [Case::new(Default::default(), 3, 1)].into_iter().chain(streams) {
            let entry = Entry {
                strategy: format!("{}/yield", self.queue),
                case,
                may_reorder: self.order != Order::Total,
            };
            let plan = TrialPlan {
                sequence: self.seed,
                games: 1,
                sample: u64::from(u32::MAX),
                timeout: self.time / 20,
            };
            let ran = self.workers.run(&ObstacleJob(entry.clone())).and_then(|obstacle| match obstacle {
                Some(_) => Ok(0),
                None if case.game == stream => self.workers.run(&TrialJob(entry, plan)).map(|_| 1),
                None => self.workers.run(&CheckJob(entry)).map(|_| 1),
            });
            match ran {
                Ok(ran) => *count += ran,
                Err(JobError::Queue { status: Status::TimedOut, .. }) => {}
                Err(JobError::Queue { reason, .. }) => return Ok(Some(format!("At {case}, {reason}."))),
                Err(other) => return Err(other),
            }
        }
        Ok(None)
    }
}
