//! How the program tells that a test runner started it.

use crate::sandbox::Sandbox;

#[test]
fn only_a_test_target_that_cargo_started_runs_as_tests() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir deps && cp $0 mine && ln mine deps/mine-0123456789abcdef").exits(0);
    let run = |line: &str| sandbox.shell(&format!("env -i {line}"));
    let (cargo, target) = ("CARGO_MANIFEST_DIR=.", "deps/mine-0123456789abcdef");
    for args in ["", "some_filter --nocapture", "--ignored"] {
        run(&format!("{cargo} {target} {args}")).exits(0).says("test result: ok");
    }
    assert_eq!(run(&format!("{cargo} {target} --list --format terse")).exits(0).out, "");
    run(&format!("{cargo} {target} sweep --dry-run --bench")).exits(0).says("cells of 30 trials");
    run(&format!("{cargo} {target} swep --bench")).exits(2).says("unrecognized subcommand");
    for by_hand in [target, &format!("{cargo} ./mine")] {
        run(by_hand).exits(2).says("Usage:");
        run(&format!("{by_hand} swep")).exits(2).says("unrecognized subcommand");
    }
}
