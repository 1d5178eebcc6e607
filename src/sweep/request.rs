//! Makes a plan from the options that a user gave, and from the defaults for the rest.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use croupier_core::{
    catalog::Catalog,
    measure::Host,
    os::usable_cores,
    spec::{Seed, Shard, Size, limits},
    strategy::name::{Callers, queue_of},
    text::listed,
    workload::{Axis, Case, Game},
};

use super::{CellRunner, StrategyRequest, describe, find_unplayable, forecast};
use crate::{
    console::Console,
    report::{Plan, Report, axis_values::AxisValues},
};

/// Two for each start of the workers. Intervals are over the starts, and a third trial in each narrows them by under 10%.
const DEFAULT_TRIALS: u32 = 20;
const SHORT_GAME: u64 = 100;

/// The options of a sweep or a duel. What is `None` or left out takes its default.
pub struct PlanRequest {
    pub game: Option<Game>,
    pub axes: Vec<AxisValues>,
    pub p99_ns: Option<u64>,
    pub shard: Option<Shard>,
    pub strategies: StrategyRequest,
    pub trials: Option<u32>,
    pub games: Option<u64>,
    pub seed: Option<Seed>,
    pub sample: u64,
    pub timeout_ns: u64,
    pub resumed: Option<Plan>,
}

/// A plan leaves out an axis that has only its default, so that it equals the plan of a release that lacked the axis.
fn unless_only<T: PartialEq>(values: Vec<T>, default: T) -> Vec<T> {
    if values == [default] { Vec::new() } else { values }
}

/// The default values of N. In the number game they go on doubling, up to twice the cores.
fn default_n(game: Game, cores: usize) -> Vec<usize> {
    let mut values = game.defaults.n.to_vec();
    let most = if game == Game::default() { (2 * cores).min(limits::PLAYERS as usize) } else { 0 };
    while let Some(&last) = values.last().filter(|&&last| last < most) {
        values.push(most.min(2 * last));
    }
    values
}

impl PlanRequest {
    /// Whether `--rate auto` was given.
    pub fn searches(&self) -> bool {
        self.given(Axis::Rate).is_some_and(<[Case]>::is_empty)
    }

    fn given(&self, axis: Axis) -> Option<&[Case]> {
        Some(&self.axes.iter().rfind(|given| given.axis == axis)?.values)
    }

    /// Gives `axis` the values that `cases` have.
    fn set(&mut self, axis: Axis, cases: &[Case]) {
        self.axes.push(AxisValues { axis, values: axis.stops(cases) });
    }

    /// The values of an axis, which are none if `game` lacks it.
    fn values<T: Clone>(
        &self,
        game: Game,
        axis: Axis,
        value: fn(&Case) -> T,
        default: &[T],
    ) -> Result<Vec<T>> {
        // Every plan has these, and a workload's own check refuses the values that it cannot play.
        let has_it = axis.is_of(game) || matches!(axis, Axis::N | Axis::Rate);
        match self.given(axis) {
            Some(cases) => {
                let others = listed(Game::all().filter(|&game| axis.is_of(game)), usize::MAX);
                ensure!(
                    has_it,
                    "--game {game} has no {}, which is for {others}; leave it out",
                    axis.option()
                );
                Ok(cases.iter().map(value).collect())
            }
            None => Ok(if has_it { default.into() } else { Vec::new() }),
        }
    }

    /// Takes the seed and the trials of a sweep that is being resumed, and keeps to its strategies and values of N
    /// where today's defaults only add to them.
    pub fn resume(&mut self, saved: &Plan) {
        self.seed.get_or_insert(saved.seed);
        self.trials.get_or_insert(saved.trials);
        self.resumed = Some(saved.clone());
    }

    /// `saved`, if it has only values of `default`.
    fn narrowed<T: Clone + PartialEq>(&self, default: Vec<T>, saved: fn(&Plan) -> &Vec<T>) -> Vec<T> {
        let saved = self.resumed.as_ref().map(saved);
        saved.filter(|saved| saved.iter().all(|value| default.contains(value))).cloned().unwrap_or(default)
    }

    /// Chooses a stream, in the shapes that they have, if no game was named and the plug-ins cannot play the
    /// default one. That is so for a channel with a single receiver.
    pub fn suit_the_plug_ins(&mut self, catalog: &Catalog, runner: &mut CellRunner, console: &dyn Console) {
        let resumes_a_game = self.resumed.as_ref().is_some_and(|saved| saved.game == Game::default());
        let is_open =
            self.game.is_none() && !resumes_a_game && self.given(Axis::N).is_none() && self.shard.is_none();
        if !is_open || self.cases_for_plug_ins(catalog, runner) != Some(Vec::new()) {
            return;
        }
        self.game = Some(Game::STREAM);
        let cases = self.cases_for_plug_ins(catalog, runner).unwrap_or_default();
        if cases.is_empty() {
            self.game = None;
            return;
        }
        console.note(
            "no plug-in can play the number game, in which every thread sends and receives, so this plays --game stream",
        );
        self.set(Axis::N, &cases);
        self.set(Axis::Senders, &cases);
    }

    /// The cases that some plug-in can play. `None` if none takes part, or if the options make no plan.
    fn cases_for_plug_ins(&self, catalog: &Catalog, runner: &mut CellRunner) -> Option<Vec<Case>> {
        let mut plan = self.plan(catalog).ok().filter(|plan| plan.check_limits().is_ok())?;
        plan.strategies.retain(|name| catalog.queue(name).is_some_and(|queue| queue.is_plugged_in));
        // An error here comes again when the plan is made, and is reported then.
        let unplayable = find_unplayable(&plan, runner, None).ok()?;
        let mut cases = plan.every_case();
        let refusals = |case: &Case| unplayable.iter().filter(|known| known.cases.contains(case)).count();
        cases.retain(|case| refusals(case) < plan.strategies.len());
        (!plan.strategies.is_empty()).then_some(cases)
    }

    /// Makes the report of a sweep that has yet to begin, or `None` after an interrupt. `most_room` is as for
    /// `find_unplayable`.
    pub fn report(
        &self,
        catalog: &Catalog,
        runner: &mut CellRunner,
        host: Host,
        most_room: Option<usize>,
    ) -> Result<Option<Report>> {
        let mut plan = self.plan(catalog)?;
        forecast::check(&plan)?;
        let unplayable = self.strategies.drop_unplayable(&mut plan, catalog, runner, most_room)?;
        let strategies = plan
            .strategies
            .iter()
            .filter_map(|name| Some((name.clone(), describe(catalog, name)?)))
            .collect();
        Ok(unplayable.map(|unplayable| Report { strategies, unplayable, ..Report::new(plan, host) }))
    }

    /// Makes the plan, with every strategy that was asked for. `StrategyRequest::drop_unplayable` sets its
    /// baseline.
    pub fn plan(&self, catalog: &Catalog) -> Result<Plan> {
        let game = self.game.unwrap_or_default();
        let (defaults, any) = (&game.defaults, Case::new(game, 1, 1));
        ensure!(
            !self.searches() || self.p99_ns.is_some(),
            "--rate auto needs a target to meet; add one, like --p99 2ms"
        );
        ensure!(
            self.searches() || self.p99_ns.is_none(),
            "--p99 is the target of a search; add --rate auto, or leave it out"
        );
        let relaxed = catalog.expand(&self.strategies.allow_reorder)?;
        let allow_reorder: BTreeSet<_> = relaxed.iter().map(|name| queue_of(name).to_owned()).collect();
        // The shards of one sweep may run on machines of different sizes.
        let cores = if self.shard.is_some() { 1 } else { usable_cores() };
        // A probe is whole games, so at a low rate only short ones fit.
        let default_t = if self.searches() { &[SHORT_GAME] } else { defaults.t };
        let is_for_tasks = self.given(Axis::RuntimeThreads).is_some() && Axis::RuntimeThreads.is_of(game);
        let strategies = match is_for_tasks && self.strategies.are_default() {
            true => catalog.expand(&["all/async".into()]).context("--runtime-threads is for tasks")?,
            false => self.strategies.strategies(game, catalog)?,
        };
        ensure!(
            !is_for_tasks || strategies.iter().any(|name| Callers::of(name) != Callers::Threads),
            "--runtime-threads is for tasks, and these strategies have none; add one to --strategy, such as all/async"
        );
        Ok(Plan {
            seed: self.seed.unwrap_or_else(Seed::random),
            game,
            n: self.values(
                game,
                Axis::N,
                |case| case.n,
                &self.narrowed(default_n(game, cores), |saved| &saved.n),
            )?,
            t: self.values(game, Axis::T, |case| case.t, default_t)?,
            work: self.values(game, Axis::Work, |case| case.work, &[any.work])?,
            rate: self.values(game, Axis::Rate, |case| case.rate, &[any.rate])?,
            pin: self.values(game, Axis::Pin, |case| case.pin, &[any.pin])?,
            tables: self.values(game, Axis::Tables, |case| case.tables, &[any.tables])?,
            senders: self.values(game, Axis::Senders, |case| case.senders.unwrap_or(1), &[1, 4])?,
            capacity: self.values(
                game,
                Axis::Capacity,
                |case| case.capacity.flatten(),
                &[Some(defaults.capacity)],
            )?,
            payload: self.values(game, Axis::Payload, Case::size, &[Size::TOKEN])?,
            burst: self.values(game, Axis::Burst, |case| case.burst.unwrap_or(1), &[1])?,
            busy: unless_only(self.values(game, Axis::Busy, |case| case.busy, &[])?, any.busy),
            batch: unless_only(self.values(game, Axis::Batch, |case| case.batch, &[])?, any.batch),
            flush: unless_only(self.values(game, Axis::Flush, |case| case.flush, &[])?, any.flush),
            send_work: unless_only(
                self.values(game, Axis::SendWork, |case| case.send_work, &[])?,
                any.send_work,
            ),
            when_full: unless_only(
                self.values(game, Axis::WhenFull, |case| case.when_full, &[])?,
                any.when_full,
            ),
            ends: unless_only(self.values(game, Axis::Ends, |case| case.ends, &[])?, any.ends),
            runtime_threads: unless_only(
                self.values(game, Axis::RuntimeThreads, |case| case.runtime_threads, &[])?,
                any.runtime_threads,
            ),
            p99_ns: self.p99_ns,
            strategies: if self.strategies.are_default() {
                self.narrowed(strategies, |saved| &saved.strategies)
            } else {
                strategies
            },
            baseline: String::new(),
            allow_reorder: Vec::from_iter(allow_reorder),
            trials: self.trials.unwrap_or(DEFAULT_TRIALS),
            games: self.games,
            sample: self.sample,
            timeout_ns: self.timeout_ns,
            shard: self.shard,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_n_goes_on_to_twice_the_cores() {
        let beyond_16 = |cores| default_n(Game::default(), cores).split_off(4);
        assert_eq!([2, 8, 12, 48].map(beyond_16), [&[][..], &[], &[24], &[32, 64, 96]]);
        assert_eq!(beyond_16(4_096).pop(), Some(1_024));
        assert_eq!(default_n(Game::STREAM, 64), [1, 4]);
    }
}
