//! Chooses the cells of a duel from the sweep options and from the strategies that both builds have.

use std::path::Path;

use anyhow::{Error, Result, ensure};

use super::Args;
use crate::{
    catalog::{Catalog, Outline},
    cli::{sweep_options::PlanOptions, terminal},
    measure::Host,
    report::{
        Cell, VERSION,
        duel::{CellPair, Duel, DuelVerdict, FORMAT},
    },
    strategy::name::{covers, queue_of},
    sweep::{CellRunner, forecast},
    text::listed,
    workload::Axis,
};

/// Makes a duel that has its cells but no trials yet. Each array holds the old build's value and then the new
/// one's. Returns `None` after an interrupt.
pub(super) fn lay_out(
    args: &Args,
    mut options: PlanOptions,
    old: &mut CellRunner,
    hosts: [Host; 2],
    outlines: [Outline; 2],
) -> Result<Option<Duel>> {
    let either = Outline {
        strategies: outlines[0]
            .strategies
            .iter()
            .chain(outlines[1].strategies.iter().filter(|name| !outlines[0].strategies.contains(name)))
            .cloned()
            .collect(),
        plugged_in: [&outlines[0].plugged_in[..], &outlines[1].plugged_in].concat(),
        axes: Vec::new(),
    };
    let catalog = Catalog::of_outline(&either);
    options.strategies.drop_baseline();
    options.suit_the_plug_ins(&catalog, old)?;
    let mut plan = options.plan(&catalog)?;
    if options.strategies.are_default() && !either.plugged_in.is_empty() {
        plan.strategies.retain(|name| either.plugged_in.iter().any(|queue| queue == queue_of(name)));
    }
    if options.strategies.are_default() {
        // A default that only the old build has is no loss of the user's: that build is of a later release.
        let is_newer = |name: &String| plan.game.defaults.newer_strategies.contains(&name.as_str());
        plan.strategies.retain(|name| !is_newer(name) || outlines[1].strategies.contains(name));
    }
    let lacking = |side: usize| -> Vec<String> {
        plan.strategies
            .iter()
            .filter(|name| !outlines[side].strategies.iter().any(|had| covers(name, had)))
            .cloned()
            .collect()
    };
    let added = lacking(0);
    let dropped = lacking(1);
    let only =
        |program: &Path, names: &[String]| format!("only {} has {}", program.display(), listed(names, 4));
    let remedy = "name strategies that both have, with -- --strategy";
    ensure!(dropped.is_empty(), "{}; {remedy}", only(&args.old, &dropped));
    if !added.is_empty() {
        let named = options.strategies.named(&catalog)?;
        ensure!(
            added.len() < plan.strategies.len() && !named.iter().any(|name| added.contains(name)),
            "{}; {remedy}",
            only(&args.new, &added)
        );
        terminal::warn(format_args!("{}, so that is not judged", only(&args.new, &added)));
        plan.strategies.retain(|name| !added.contains(name));
    }
    forecast::check(&plan).map_err(Error::msg)?;
    let cases = plan.cases();
    for axis in Axis::ALL.into_iter().filter(|axis| cases.iter().any(|case| axis.is_shown(case))) {
        for (program, outline) in [&args.old, &args.new].into_iter().zip(&outlines) {
            ensure!(
                outline.axes.iter().any(|known| known == axis.name()),
                "{} was built on a croupier that has no {}, and would play without it; leave that out, or rebuild it on this release",
                program.display(),
                axis.option()
            );
        }
    }
    let Some(unplayable) = options.strategies.drop_unplayable(&mut plan, &catalog, old, None)? else {
        return Ok(None);
    };

    let plays = |cell: &Cell| {
        !unplayable.iter().any(|known| known.strategy == cell.strategy && known.cases.contains(&cell.case))
    };
    let cells = plan
        .cases()
        .into_iter()
        .flat_map(|case| plan.strategies.iter().map(move |name| Cell::new(case, name.clone())));
    let mut cells: Vec<_> = cells.filter(plays).map(CellPair::new).collect();
    cells.iter_mut().for_each(|pair| pair.new.host = 1);
    Ok(Some(Duel {
        format: FORMAT.into(),
        version: VERSION,
        complete: false,
        error: None,
        plan,
        tolerance: args.fail_if_slower,
        elapsed_ns: 0,
        hosts,
        unplayable,
        warnings: Vec::new(),
        verdict: DuelVerdict::Unsettled,
        cells,
    }))
}
