//! Chooses the cells of a duel from the sweep options and from the strategies that both builds have.

use std::{
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
};

use anyhow::{Result, bail, ensure};
use croupier_core::{
    catalog::{Catalog, Introduction},
    strategy::name::covers,
    text::listed,
    worker::{Launch, NoReply, Workers},
};

use super::{CellRunner, PlanRequest, forecast};
use crate::{
    console::Console,
    report::{
        Cell, VERSION,
        duel::{CellPair, Duel, DuelVerdict, FORMAT},
    },
};

/// Starts the old build and the new one, and makes a duel that has its cells but no trials yet. Returns `None` after
/// an interrupt.
pub fn lay_out<'a>(
    programs: [&Path; 2],
    request: PlanRequest,
    interrupt: &'a AtomicBool,
    console: &dyn Console,
) -> Result<Option<(Duel, [CellRunner<'a>; 2])>> {
    let Some((mut old, of_old)) = start(programs[0], interrupt)? else { return Ok(None) };
    let Some((new, of_new)) = start(programs[1], interrupt)? else { return Ok(None) };
    Ok(choose_cells(programs, [of_old, of_new], request, &mut old, console)?.map(|duel| (duel, [old, new])))
}

fn start<'a>(program: &Path, interrupt: &'a AtomicBool) -> Result<Option<(CellRunner<'a>, Introduction)>> {
    // A bare name means the file in the current folder if there is one, rather than a program on the PATH.
    let path: PathBuf = if program.is_file() { Path::new(".").join(program) } else { program.into() };
    let no_reply = match Workers::start(Launch::harness(Some(path)), interrupt) {
        Ok((workers, introduction)) => return Ok(Some((CellRunner::new(workers), introduction))),
        Err(no_reply) => no_reply,
    };
    let remedy = match no_reply {
        NoReply::OtherProtocol(_) => {
            "build both sides, and the program that runs the duel, on one release of croupier"
        }
        _ => {
            "each side must be a program that calls croupier's Harness::main, from a release that has `duel`, or a script that execs one"
        }
    };
    no_reply.cause().map_or(Ok(None), |cause| bail!("{} {cause}; {remedy}", program.display()))
}

fn choose_cells(
    [old_program, new_program]: [&Path; 2],
    introductions: [Introduction; 2],
    mut request: PlanRequest,
    old: &mut CellRunner,
    console: &dyn Console,
) -> Result<Option<Duel>> {
    let outlines = introductions.each_ref().map(|introduction| &introduction.outline);
    let catalog = Catalog::of_outlines(outlines);
    // A duel takes no ratios within one build.
    request.strategies.baseline = None;
    request.suit_the_plug_ins(&catalog, old, console);
    let mut plan = request.plan(&catalog)?;
    if request.strategies.are_default() && catalog.queues.iter().any(|queue| queue.is_plugged_in) {
        plan.strategies.retain(|name| catalog.queue(name).is_some_and(|queue| queue.is_plugged_in));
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
    ensure!(dropped.is_empty(), "{}; {remedy}", only(old_program, &dropped));
    if !added.is_empty() {
        let named = request.strategies.named(&catalog)?;
        ensure!(
            added.len() < plan.strategies.len() && !named.iter().any(|name| added.contains(name)),
            "{}; {remedy}",
            only(new_program, &added)
        );
        console.warn(format_args!("{}, so that is not judged", only(new_program, &added)));
        plan.strategies.retain(|name| !added.contains(name));
    }
    forecast::check(&plan)?;
    let Some(unplayable) = request.strategies.drop_unplayable(&mut plan, &catalog, old, None)? else {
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
        tolerance: None,
        elapsed_ns: 0,
        hosts: introductions.map(|introduction| introduction.host),
        unplayable,
        warnings: Vec::new(),
        verdict: DuelVerdict::Unsettled,
        cells,
    }))
}
