//! Names cases in a few words, such as "at N = 2 and 4" or "from 2us of work on".

use croupier_core::{
    text::{counted, listed},
    workload::{Axis, Case},
};

/// A phrase with more axes than this is harder to read than the table.
const MOST_AXES: usize = 2;

/// The axes on which `cases` differ.
pub fn swept(cases: &[Case]) -> Vec<Axis> {
    let varies = |axis: &Axis| cases.iter().any(|case| axis.position(case) != axis.position(&cases[0]));
    Axis::ALL.into_iter().filter(varies).collect()
}

/// Names a case by its values on `axes` alone, such as `N=8 T=10k`.
pub fn label(case: &Case, axes: &[Axis]) -> String {
    axes.iter().map(|axis| format!("{}={}", axis.name(), axis.value(case))).collect::<Vec<_>>().join(" ")
}

/// Says where `chosen` lies among `all` the cases.
pub fn describe(chosen: &[Case], all: &[Case]) -> String {
    match all.len() {
        1 => "in this sweep".into(),
        count if count == chosen.len() => "in every case".into(),
        count => {
            block_phrase(chosen, all).unwrap_or(format!("in {} of {}", chosen.len(), counted(count, "case")))
        }
    }
}

/// Makes a sentence that names the `chosen` cases and then states `outcome`.
pub fn placed(chosen: &[Case], all: &[Case], outcome: &str) -> String {
    let mut place = describe(chosen, all);
    place.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    format!("{place}, {outcome}.")
}

/// Returns the phrase for `block`, if it holds every combination of its own axis values that is in `all`.
fn block_phrase(block: &[Case], all: &[Case]) -> Option<String> {
    let stops = Axis::ALL.map(|axis| (axis, axis.stops(block)));
    let has = |(axis, stops): &(Axis, Vec<Case>), case| {
        stops.binary_search_by_key(&axis.position(case), |stop| axis.position(stop)).is_ok()
    };
    let spanned = all.iter().filter(|case| stops.iter().all(|stops| has(stops, case))).count();
    let phrases = stops.iter().filter_map(|(axis, stops)| axis_phrase(*axis, stops, &axis.stops(all)));
    let phrases: Vec<_> = phrases.collect();
    (spanned == block.len() && phrases.len() <= MOST_AXES).then(|| phrases.join(" and "))
}

fn axis_phrase(axis: Axis, chosen: &[Case], all: &[Case]) -> Option<String> {
    let named = |values: String| match axis {
        Axis::Work if values == "0" => "no work".into(),
        Axis::Work => format!("{values} of work"),
        _ => format!("{} = {values}", axis.name()),
    };
    let at = |case: Option<&Case>| case.map(|case| axis.position(case));
    let is_run = |first: usize| {
        !matches!(axis, Axis::Pin | Axis::WhenFull | Axis::Ends)
            && at(chosen.first()) == at(all.get(first))
            && at(chosen.last()) == at(all.get(first + chosen.len() - 1))
    };
    match chosen {
        _ if chosen.len() == all.len() => None,
        [first, rest @ ..]
            if (axis == Axis::Work || !rest.is_empty()) && is_run(all.len() - chosen.len()) =>
        {
            Some(format!("from {} on", named(axis.value(first))))
        }
        [_, .., last] if is_run(0) => Some(format!("up to {}", named(axis.value(last)))),
        _ => Some(format!("at {}", named(listed(chosen.iter().map(|case| axis.value(case)), 3)))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::case;
    use croupier_core::spec::Work;

    fn described(chosen: impl Fn(usize, u64) -> bool) -> String {
        let at = |n, us: u64| Case {
            work: if us == 0 { Work::None } else { Work::Busy { ns: us * 1_000 } },
            ..case(n)
        };
        let all: Vec<_> = [0, 2, 5].into_iter().flat_map(|us| [2, 4, 8, 16].map(|n| at(n, us))).collect();
        let picked: Vec<_> =
            all.iter().filter(|case| chosen(case.n, case.work.hold_ns(0) / 1_000)).copied().collect();
        describe(&picked, &all)
    }

    #[test]
    fn regions_are_named_by_their_edges() {
        assert_eq!(described(|_, _| true), "in every case");
        assert_eq!(described(|_, us| us >= 2), "from 2us of work on");
        assert_eq!(described(|n, us| n <= 4 && us == 0), "up to N = 4 and at no work");
        assert_eq!(described(|n, _| n == 2 || n == 8), "at N = 2 and 8");
        assert_eq!(described(|n, us| us == 5 || n == 2), "in 6 of 12 cases");
    }
}
