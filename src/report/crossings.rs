//! Groups trials by crossing time, which is how long a cache line took to pass between two cores. It changes
//! when a hypervisor moves the cores, so each value stands for one placement of them.

use super::Cell;

/// Crossing times within this factor are of one placement. Noise stays well under it, and a move
/// to another die or socket goes well over.
const ALIKE: u64 = 2;
/// How many of the old trials' crossing times are tried as the one to match.
const CANDIDATES: usize = 16;

pub fn are_alike(one: u64, other: u64) -> bool {
    one.max(other) <= one.min(other).saturating_mul(ALIKE)
}

/// The crossing times that some cells' trials recorded, lowest first.
pub struct Crossings(Vec<u64>);

impl Crossings {
    pub fn of<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Crossings {
        let trials = cells.into_iter().flat_map(Cell::sound_trials);
        let mut times: Vec<_> = trials.filter_map(|trial| trial.crossing_ns).collect();
        times.sort_unstable();
        Crossings(times)
    }

    /// Returns the upper median. `stats::median` could give the midpoint of two placements, which no trial
    /// saw.
    pub fn median(&self) -> Option<u64> {
        self.0.get(self.0.len() / 2).copied()
    }

    /// Returns the 5th and 95th percentiles, if they are too far apart to be of one placement.
    pub fn swing(&self) -> Option<(u64, u64)> {
        let outer = self.0.len() / 20;
        let (&low, &high) = self.0.get(outer).zip(self.0.iter().nth_back(outer))?;
        (!are_alike(low, high)).then_some((low, high))
    }

    fn count_like(&self, time: u64) -> usize {
        self.0.iter().filter(|&&other| are_alike(time, other)).count()
    }
}

/// Returns copies of both cells with only the trials of the placement that they share most. Returns `None` if
/// that would leave no trial out.
pub fn matched(old: &Cell, new: &Cell) -> Option<[Cell; 2]> {
    let before = Crossings::of([old]);
    let after = Crossings::of([new]);
    let candidates = before.0.iter().step_by(before.0.len().div_ceil(CANDIDATES).max(1));
    let &shared = candidates.max_by_key(|&&time| {
        let counts = [before.count_like(time), after.count_like(time)];
        (counts[0].min(counts[1]), counts[0] + counts[1])
    })?;
    let is_mixed = [before, after].iter().any(|times| times.count_like(shared) < times.0.len());
    is_mixed.then(|| {
        [old.clone(), new.clone()].map(|mut cell| {
            // A trial with no reading is not known to differ.
            cell.trials.retain(|trial| trial.crossing_ns.is_none_or(|time| are_alike(time, shared)));
            cell
        })
    })
}
