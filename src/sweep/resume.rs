//! Goes on with a saved sweep, if it is the one that was asked for.

use anyhow::{Result, bail, ensure};
use croupier_core::measure::Host;

use crate::{console::Console, report::Report};

/// What a sweep that is resumed is asked to do.
pub struct Resume {
    pub may_mix_builds: bool,
    pub wants_a_trace: bool,
}

/// Returns `saved`, if it has the same plan as `fresh`, and is of the same kind of host and the same build.
pub fn resume(
    mut saved: Report,
    mut fresh: Report,
    options: Resume,
    console: &dyn Console,
) -> Result<Report> {
    let differing = saved.plan.differences(&fresh.plan);
    ensure!(
        differing.is_empty(),
        "its plan differs in {}; go on with `{} --resume` and the same -o",
        differing.join(", "),
        saved.plan.command()
    );
    let ours = fresh.hosts.remove(0);
    // Another release of croupier is another build, and no other host.
    let differences =
        |host: &Host| Host { croupier: ours.croupier.clone(), ..host.clone() }.differences(&ours);
    if let Some(host) = saved.hosts.iter().map(differences).find(|host| !host.is_empty()) {
        bail!(
            "it ran on a different kind of host: {}; finish it there, or start afresh with another -o",
            host.join(", ")
        );
    }
    saved.lay_out()?;
    let is_all_anothers = saved.hosts.iter().all(|host| host.build.is_some() && host.build != ours.build);
    let lacks_only_reach = !saved.complete && saved.unfinished_cases().is_empty();
    // A trace plays the finished cells again.
    let would_mix = saved.would_mix(&ours) || is_all_anothers && (options.wants_a_trace || lacks_only_reach);
    ensure!(
        options.may_mix_builds || !would_mix,
        "another build began it, so a queue may have changed since; finish it with that executable, start afresh with --force in place of --resume, or add --mix-builds to pool both builds' trials"
    );
    if is_all_anothers && saved.unfinished_cases().is_empty() {
        console.warn(
            "another build finished this sweep, so these results are not this build's; to measure it, use --force in place of --resume",
        );
    }
    saved.hand_over(ours);
    Ok(saved)
}
