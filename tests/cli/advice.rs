//! Holds what the findings say of other crates to the facts: their known faults, and the recipes for them.

use std::{collections::BTreeMap, process::Command};

use croupier::internals::{CallKind, KNOWN_FAULTS, describe, recipe};
use croupier_core::{
    catalog::Catalog,
    workload::{Case, Game},
};
use serde_json::Value;

use crate::sandbox::{Sandbox, items, run};

/// The recipe that the findings print for each strategy that a reader can get, in each shape that it plays.
fn recipes() -> Vec<String> {
    let catalog = Catalog::built_in();
    let stream = Case::new(Game::STREAM, 1, 1);
    let mut recipes = Vec::new();
    for strategy in &catalog.strategies {
        let Some(about) = describe(&catalog, &strategy.name).filter(|about| about.recipe.is_some()) else {
            continue;
        };
        for (senders, n) in [(1, 1), (4, 1), (4, 4)] {
            for capacity in [Some(16), None] {
                let case = Case { senders: Some(senders), n, capacity: Some(capacity), ..stream };
                if matches!(strategy.fit(&case), Ok(Ok(_))) {
                    recipes.push(recipe(&strategy.name, &about, &[case]));
                }
            }
        }
    }
    recipes
}

/// The name, package and version of each built-in queue that comes from a crate.
fn crates() -> Vec<[String; 3]> {
    let catalog = Catalog::built_in();
    let of = |name: &String| {
        let package = describe(&catalog, name)?.package?;
        Some([name.clone(), package.name, package.version])
    };
    catalog.queues.iter().filter_map(|queue| of(&queue.name)).collect()
}

fn faults(queue: &str, options: &str) -> Vec<Value> {
    items(&run(&format!("audit {queue} --json {options}")).json()["queues"][0]["faults"]).into()
}

fn makes(fault: &Value, calls: CallKind) -> bool {
    fault["threads"].to_string().contains(if calls == CallKind::Timed { "_timeout(" } else { "_async" })
}

#[test]
#[cfg(feature = "crates")]
fn crates_play_by_default_and_in_every_form() {
    let cells = |options: &str| {
        let report =
            crate::sandbox::sweep(&format!("--game stream --senders 1 -t 50 --trials 1 --games 1 {options}"));
        let cell = |cell: &Value| {
            format!("{} {} {}", cell["strategy"], cell["case"]["n"], cell["labels"]).replace('"', "")
        };
        items(&report["cells"]).iter().map(cell).collect::<Vec<_>>()
    };
    let default = cells("");
    for cell in
        ["crossfire/recv 4 [", "kanal/recv 1 [", "rtrb/yield 1 [", "fanring/recv 1 []", "fanring/recv 4 ["]
    {
        assert!(default.iter().any(|played| played.starts_with(cell)), "{cell} in {default:?}");
    }
    assert!(default.iter().all(|cell| cell.contains("reorders") == cell.starts_with("fanring/recv 4")));
    assert_eq!(cells("--strategy fanring/async"), ["fanring/async 1 []"]);
}

#[test]
#[ignore = "audits every crate; CI runs it with --features crates"]
fn crates_have_the_faults_that_are_listed_and_no_others() {
    for [queue, package, version] in crates() {
        let known: Vec<_> = KNOWN_FAULTS.iter().filter(|fault| fault.package == package).collect();
        let parts = ["experiments --for 10s", "one-thread --scenarios 300 --for 1s", "threads --for 1s"];
        let found: Vec<_> =
            parts.iter().flat_map(|part| faults(&queue, &format!("--seed 2 --only {part}"))).collect();
        for fault in &found {
            // Corrupted memory may show as any fault, long after its cause.
            let is_known =
                known.iter().any(|known| makes(fault, known.calls) || known.kinds.contains(&"crash"));
            assert!(is_known, "{queue} has a fault that is not listed: {fault:#}");
        }
        for known in known {
            assert_eq!(known.version, version, "audit {queue} again, and update its faults");
            let is_it = |fault: &Value| {
                known.kinds.iter().any(|kind| fault["kind"] == *kind) && makes(fault, known.calls)
            };
            // A search ends at the first fault of those kinds, which may be another bug's.
            let search = |seed| {
                let part = if seed % 2 == 0 { "one-thread" } else { "threads" };
                faults(
                    &queue,
                    &format!("--seed {seed} --for 6s --only {part} --until {}", known.kinds.join(",")),
                )
            };
            let is_found = found.iter().any(is_it) || (2..22).flat_map(search).any(|fault| is_it(&fault));
            assert!(is_found, "the audit does not find {known:?}");
        }
    }
}

#[test]
#[ignore = "builds a crate for each recipe; CI runs it with --features crates"]
fn crates_build_as_their_recipes_are_printed() {
    let mut programs: BTreeMap<String, String> = BTreeMap::new();
    for (index, recipe) in recipes().iter().enumerate() {
        // scripts/drop-in.sh builds the line that the channel's README gives.
        let is_the_one_line =
            |quoted: &&str| include_str!("../../mpmc/README.md").lines().any(|line| line == *quoted);
        let (lines, quoted): (Vec<_>, Vec<_>) =
            recipe.split('`').skip(1).step_by(2).partition(is_the_one_line);
        assert_eq!(lines.len(), usize::from(recipe.contains("croupier-mpmc")), "{recipe}");
        let (commands, code): (Vec<_>, Vec<_>) =
            quoted.into_iter().partition(|quoted| quoted.starts_with("cargo "));
        assert!(code.len() >= 3, "a recipe opens a queue, sends and receives: {recipe}");
        let calls: String = code[1..].iter().map(|call| format!("let _ = {call}; ")).collect();
        let function = format!("pub async fn recipe_{index}(item: u32) {{ {} {calls}}}\n", code[0]);
        *programs.entry(commands.concat().replace("CHECKOUT", env!("CARGO_MANIFEST_DIR"))).or_default() +=
            &function;
    }
    assert!(programs.len() >= 6, "{programs:?}");
    // One crate for each command, so that none gets a feature from another's.
    for (command, program) in programs {
        let sandbox = Sandbox::new();
        let cargo = |args: &str| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args(args.split_whitespace()).current_dir(sandbox.path(""));
            let output = cargo
                .env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/recipes"))
                .output()
                .unwrap();
            assert!(output.status.success(), "{command}\n{}", String::from_utf8_lossy(&output.stderr));
        };
        cargo("init --lib --name reader --vcs none");
        command.strip_prefix("cargo ").map(cargo);
        sandbox.write("src/lib.rs", format!("#![deny(unused_mut)]\n{program}"));
        cargo("check");
    }
}
