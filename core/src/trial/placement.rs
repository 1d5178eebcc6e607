//! Decides which CPUs each thread of a trial may use under `--pin`.

use std::collections::HashSet;

use crate::{
    os,
    spec::Pin,
    workload::{Case, Roles},
};

/// Returns the part of `allowed` for one thread of one table, or `None` if it is not to be pinned. `allowed`
/// lists physical cores before their SMT siblings.
pub fn cpus(case: &Case, allowed: &[usize], table: usize, thread: usize) -> Option<Vec<usize>> {
    let Roles { threads, feeders, .. } = case.roles();
    match case.pin {
        Pin::Spread => Some(vec![allowed[(table * threads + thread) % allowed.len()]]),
        Pin::Dealer if allowed.len() > 1 => {
            // On a machine with too few CPUs, a table's senders get only their proportional share of them.
            let share = (allowed.len() * feeders).div_ceil(threads).max(case.tables);
            let (dealers, players) = divide(allowed, share.min(feeders * case.tables), os::core_of);
            Some(if thread < feeders {
                vec![dealers[(table * feeders + thread) % dealers.len()]]
            } else {
                players
            })
        }
        Pin::Dealer | Pin::None => None,
    }
}

/// Splits `allowed` into the dealers' CPUs and the players'. They lie on different physical cores if that
/// still gives each dealer a CPU.
fn divide(allowed: &[usize], tables: usize, core_of: fn(usize) -> usize) -> (Vec<usize>, Vec<usize>) {
    let mut cores: Vec<_> = allowed.iter().map(|&cpu| core_of(cpu)).collect();
    let count = cores.iter().collect::<HashSet<_>>().len();
    cores.truncate(tables.min(count - 1));
    let (dealers, players): (Vec<_>, _) = allowed.iter().partition(|&&cpu| cores.contains(&core_of(cpu)));
    if dealers.len() >= tables {
        return (dealers, players);
    }
    // Players always keep a CPU, even if dealers must then share.
    let (dealers, players) = allowed.split_at(tables.min(allowed.len() - 1));
    (dealers.into(), players.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workload::Game;

    #[test]
    fn threads_stay_within_the_inherited_mask() {
        // No machine has these CPUs, so each counts as a core of its own.
        let [a, b, c, d] = [90_001, 90_003, 90_005, 90_007];
        let placed = |pin, allowed: &[usize], table| -> Vec<_> {
            let case = Case { pin, tables: 2, ..Case::new(Game::NUMBERS, 2, 1) };
            (0..3).map(|thread| cpus(&case, allowed, table, thread).unwrap_or_default()).collect()
        };
        assert_eq!(placed(Pin::Spread, &[a, b], 0), [[a], [b], [a]]);
        assert_eq!(placed(Pin::Spread, &[a, b], 1), [[b], [a], [b]]);
        assert_eq!(placed(Pin::Dealer, &[a, b], 1), [[a], [b], [b]]);
        assert_eq!(placed(Pin::Dealer, &[a, b, c, d], 1), [&[b][..], &[c, d], &[c, d]]);
        assert!(placed(Pin::Dealer, &[a], 0).concat().is_empty());
    }

    #[test]
    fn senders_and_receivers_get_their_shares_of_the_cpus() {
        let case = Case { pin: Pin::Dealer, senders: Some(4), ..Case::new(Game::STREAM, 4, 1) };
        let placed =
            [0, 1, 2, 4].map(|thread| cpus(&case, &[90_001, 90_002, 90_003, 90_004], 0, thread).unwrap());
        assert_eq!(placed, [&[90_001][..], &[90_002], &[90_001], &[90_003, 90_004]]);
    }

    #[test]
    fn players_keep_off_a_dealers_sibling_while_other_cores_exist() {
        let divided = |allowed: &[usize], tables| divide(allowed, tables, |cpu| cpu / 2);
        assert_eq!(divided(&[0, 2, 4, 1, 3, 5], 1), (vec![0, 1], vec![2, 4, 3, 5]));
        assert_eq!(divided(&[0, 2, 4, 1, 3, 5], 2), (vec![0, 2, 1, 3], vec![4, 5]));
        assert_eq!(divided(&[0, 2, 1, 3], 2), (vec![0, 1], vec![2, 3]));
        assert_eq!(divided(&[0, 2, 1, 3], 3), (vec![0, 2, 1], vec![3]));
        assert_eq!(divided(&[0, 1], 1), (vec![0], vec![1]));
    }
}
