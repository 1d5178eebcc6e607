//! Turns the strategy options into the list of strategies that play, and chooses the baseline.

use anyhow::{Context, Result, bail};
use croupier_core::{
    catalog::Catalog,
    strategy::name::{DEFAULT_BASELINE, WaitKind, is_pattern},
    text::listed,
    worker::JobError,
    workload::{Axis, Game},
};

use super::find_unplayable;
use crate::{
    report::{Plan, Unplayable},
    sweep::CellRunner,
};

/// The strategy options as they were typed. A strategy that can play no case is an error
/// if it was named, but is only left out if it came from a pattern or the default.
pub struct StrategyRequest {
    /// Empty for the defaults.
    pub strategy: Vec<String>,
    pub baseline: Option<String>,
    pub allow_reorder: Vec<String>,
}

impl StrategyRequest {
    pub fn are_default(&self) -> bool {
        self.strategy.is_empty()
    }

    /// The strategies that the user gave by name, rather than by a pattern or as a crate with several queues.
    pub fn named(&self, catalog: &Catalog) -> Result<Vec<String>> {
        let mut named = Vec::new();
        for typed in self.strategy.iter().chain(&self.baseline).filter(|name| !is_pattern(name)) {
            let meant = catalog.respell(typed)?;
            named.extend(Some(meant).filter(|meant| meant.len() == 1).unwrap_or_default());
        }
        catalog.expand(&named)
    }

    pub fn strategies(&self, game: Game, catalog: &Catalog) -> Result<Vec<String>> {
        if !self.strategy.is_empty() {
            return catalog.expand(&self.strategy);
        }
        // Some come with a feature.
        let built_in = game.defaults.strategies.iter().filter(|name| catalog.queue(name).is_some());
        let mut names: Vec<_> = built_in.map(ToString::to_string).collect();
        // If the defaults include channels' own blocking calls, a plug-in plays with its own calls too.
        let with_own_calls = names.iter().any(|name| WaitKind::of(name) == Some(WaitKind::Blocking));
        let joins = |wait: WaitKind| match wait {
            WaitKind::Blocking => with_own_calls,
            WaitKind::Async => Axis::RuntimeThreads.is_of(game),
            _ => wait == WaitKind::DEFAULT,
        };
        let is_plugged_in = |name: &String| catalog.queue(name).is_some_and(|queue| queue.is_plugged_in);
        names.retain(|name| !is_plugged_in(name));
        let joining = catalog
            .strategies
            .iter()
            .filter(|strategy| is_plugged_in(&strategy.name) && joins(strategy.wait));
        names.extend(joining.map(|strategy| strategy.name.clone()));
        catalog.expand(&names)
    }

    /// Removes from `plan` the strategies that can play none of its cases, and chooses its baseline. Returns
    /// the unplayable cases for the report to list, or `None` after an interrupt. `most_room` is as for
    /// `find_unplayable`.
    pub fn drop_unplayable(
        &self,
        plan: &mut Plan,
        catalog: &Catalog,
        runner: &mut CellRunner,
        most_room: Option<usize>,
    ) -> Result<Option<Vec<Unplayable>>> {
        let mut unplayable = match find_unplayable(plan, runner, most_room) {
            Ok(unplayable) => unplayable,
            Err(JobError::Refused(cause)) => bail!(cause),
            Err(_) => return Ok(None),
        };
        let cases = plan.every_case().len();
        let obstacles =
            |name: &str| unplayable.iter().filter(|known| known.strategy == name).collect::<Vec<_>>();
        let (idle, playing): (Vec<_>, Vec<_>) = std::mem::take(&mut plan.strategies)
            .into_iter()
            .partition(|name| obstacles(name).iter().map(|known| known.cases.len()).sum::<usize>() == cases);
        let by_name = self.named(catalog)?;
        if let Some(name) = idle.iter().find(|name| playing.is_empty() || by_name.contains(name)) {
            let whys = listed(obstacles(name).iter().map(|known| &known.why), usize::MAX);
            bail!("{name} can play no case of this sweep: {whys}; choose other cases, or another --strategy");
        }

        let listed = |name: &str| playing.iter().find(|listed| *listed == name).cloned();
        plan.baseline = match &self.baseline {
            Some(name) => {
                catalog.find(name)?;
                let meant = catalog.respell(name)?;
                let playing = |name: &String| listed(name).or_else(|| listed(&catalog.find(name).ok()?.name));
                meant.iter().find_map(playing).with_context(|| {
                    format!("the baseline {name} is not among the strategies; add it to --strategy")
                })?
            }
            None => listed(DEFAULT_BASELINE).unwrap_or(playing[0].clone()),
        };
        // A pattern asks only for what can play, so the report does not list what it left out.
        unplayable.retain(|known| self.strategy.is_empty() || !idle.contains(&known.strategy));
        for known in unplayable
            .iter_mut()
            .filter(|known| known.strategy == DEFAULT_BASELINE && idle.contains(&known.strategy))
        {
            known.why += &format!(", so {} stands in as the baseline", plan.baseline);
        }
        plan.strategies = playing;
        Ok(Some(unplayable))
    }
}
