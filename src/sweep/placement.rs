//! Which CPUs each thread may use.

use crate::spec::{Case, Pin};

/// The part of `allowed` for one thread of one table, or `None` to leave it alone.
pub fn cpus<'a>(case: &Case, allowed: &'a [usize], table: usize, thread: usize) -> Option<&'a [usize]> {
    let one = |index: usize| &allowed[index..=index];
    match case.pin {
        Pin::Spread => Some(one((table * (case.n + 1) + thread) % allowed.len())),
        Pin::Dealer if allowed.len() > 1 => {
            // Players always keep a CPU, even if dealers must then share.
            let for_dealers = case.tables.min(allowed.len() - 1);
            Some(if thread == 0 { one(table % for_dealers) } else { &allowed[for_dealers..] })
        }
        Pin::Dealer | Pin::None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::made_up::case;

    #[test]
    fn threads_stay_within_the_inherited_mask() {
        let placed = |pin, allowed: &'static [usize], table| -> Vec<_> {
            (0..3)
                .map(|thread| {
                    cpus(&Case { pin, tables: 2, ..case(2) }, allowed, table, thread).unwrap_or(&[])
                })
                .collect()
        };
        assert_eq!(placed(Pin::Spread, &[3, 5], 0), [[3], [5], [3]]);
        assert_eq!(placed(Pin::Spread, &[3, 5], 1), [[5], [3], [5]]);
        assert_eq!(placed(Pin::Dealer, &[3, 5], 1), [[3], [5], [5]]);
        assert_eq!(placed(Pin::Dealer, &[1, 3, 5, 7], 1), [&[3][..], &[5, 7], &[5, 7]]);
        assert!(placed(Pin::Dealer, &[3], 0).concat().is_empty());
    }
}
