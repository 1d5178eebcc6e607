//! `compare`, on a real report and edited copies of it.

use serde_json::Value;

use crate::sandbox::{Sandbox, sweep};

#[test]
fn the_gate_passes_fails_or_refuses() {
    let sandbox = Sandbox::new();
    let old = sweep("-n 2 -t 100 --games 1 --trials 6 --strategy array,mutex/condvar");
    sandbox.write("old.json", old.to_string());
    let gate = |options: &str, edit: &dyn Fn(&mut Value)| {
        let mut new = old.clone();
        edit(&mut new);
        sandbox.write("new.json", new.to_string());
        sandbox.run(&format!("compare old.json new.json {options}"))
    };
    let crawl = |new: &mut Value| {
        (0..6).for_each(|trial| new["cells"][0]["trials"][trial]["wall_ns"] = 1_000_000_000_000_000u64.into())
    };
    let strict = "--fail-if-slower 10%";
    gate(strict, &|_| {}).exits(0).says("+0.0%").says("Passed");
    gate(strict, &crawl).exits(1).says("REGRESSED");
    gate("", &crawl).exits(0).says("slower");
    gate(&format!("{strict} --absolute --strategy mutex/condvar"), &crawl).exits(0);
    gate(&format!("{strict} --strategy mutex/condvar"), &|_| {}).exits(2).says("only the baseline");
    gate(&format!("{strict} --strategy seg"), &|_| {}).exits(2).says("has no `seg`");
    gate(strict, &|new| new["cells"][0]["status"] = "stalled".into()).exits(1).says("STALLED");
    gate(strict, &|new| drop(new["cells"][0]["trials"].as_array_mut().unwrap().pop()))
        .exits(2)
        .says("more --trials");
    gate(strict, &|new| new["hosts"][0]["cores"] = 999.into()).exits(0).says("the hosts differ");
}
