//! A bench target under a test runner.

use crate::sandbox::{Ran, Sandbox, example};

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
    run(&format!("{cargo} {target} sweep --dry-run --bench")).exits(0).says("cells of 20 trials");
    run(&format!("{cargo} {target} swep --bench")).exits(2).says("unrecognized subcommand");
    for by_hand in [target, &format!("{cargo} ./mine")] {
        run(by_hand).exits(2).says("Usage:");
        run(&format!("{by_hand} swep")).exits(2).says("unrecognized subcommand");
    }
}

/// Runs an example as cargo would run it for a test. `line` has its variables, `$T` for it, and its arguments.
fn as_a_test(name: &str, line: &str) -> Ran {
    let script =
        format!("mkdir deps && cp {} deps/mine && T=deps/mine && CARGO=1 {line}", example(name).display());
    Sandbox::new().shell(&script)
}

#[test]
fn the_audits_pass_or_fail_the_run() {
    as_a_test("buggy", "BUG=none $T").exits(0).says("test audit::buggy ... ok");
    let failed = as_a_test("buggy", "BUG=stack $T").exits(1);
    let failed = failed.says("test audit::buggy ... FAILED").says("items are reordered");
    // The seed is random, and only a fault that threads found first has a schedule.
    let commands = ["cargo bench -- audit buggy --seed", "deps/mine audit --replay"];
    assert!(commands.iter().any(|command| failed.out.contains(command)), "{}", failed.out);
    // A queue that may reorder must still keep each sender's order.
    let relaxed = |bug| as_a_test("buggy", &format!("BUG={bug} CROUPIER_ALLOW_REORDER='other, buggy' $T"));
    relaxed("unfair").exits(0).says("test audit::buggy ... ok");
    relaxed("stack").exits(1).says("items are reordered");
}

#[test]
fn filters_choose_as_libtest_s_do() {
    for (args, listed) in [
        ("--format terse", "one two three"),
        ("--format terse --ignored", ""),
        ("on -q --test-threads=1 --include-ignored", "one"),
        ("one three", "one three"),
        ("--skip one --skip three -Z unstable-options --shuffle", "two"),
        ("--exact one", ""),
    ] {
        let ran = as_a_test("faulty", &format!("QUEUES=one,two,three $T --list {args}")).exits(0);
        let tests = ran.out.lines().filter_map(|line| line.strip_prefix("audit::")?.strip_suffix(": test"));
        assert_eq!(tests.collect::<Vec<_>>().join(" "), listed, "{args}");
    }
}
