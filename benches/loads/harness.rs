//! Runs sweeps on the release binary, which is what a user has, and reads their reports.

use std::{
    env,
    process::{Command, Stdio},
};

use serde_json::Value;

use crate::channels::Shape;

/// The report of a sweep of streams in one shape.
pub fn sweep([senders, receivers, capacity]: Shape, options: &str) -> Value {
    report(&format!("--game stream --senders {senders} -n {receivers} --capacity {capacity} {options}"))
}

/// The variable `CROUPIER` names the binary.
pub fn report(options: &str) -> Value {
    let program = env::var_os("CROUPIER").unwrap_or("target/release/croupier".into());
    let args = format!("sweep -o - {options}");
    let output = Command::new(program).args(args.split_whitespace()).stderr(Stdio::null()).output();
    serde_json::from_slice(&output.expect("croupier is built").stdout).expect("a sweep prints its report")
}

pub fn speed(report: &Value, strategy: &str) -> f64 {
    let cell = report["cells"].as_array().into_iter().flatten().find(|cell| cell["strategy"] == strategy);
    cell.and_then(|cell| cell["moves_per_second"]["estimate"].as_f64()).expect("the strategy has a speed")
}
