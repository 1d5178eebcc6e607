//! Whether a history of calls could have come from a FIFO, in O(n log n).
//!
//! Every token is pushed once, so four checks are enough: none is invented, doubled or lost, and
//! none overtakes another.

use std::fmt;

/// One successful call. Times are ticks of a counter that each call advances as it ends, so
/// `a.ended <= b.began` proves that `a` was over before `b` began, on any hardware.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Call {
    pub token: u32,
    pub thread: u32,
    pub began: u32,
    pub ended: u32,
}

#[derive(Default)]
pub struct History {
    pub pushes: Vec<Call>,
    pub pops: Vec<Call>,
}

#[derive(Debug, PartialEq)]
pub enum Violation {
    Invented {
        pop: Call,
    },
    Doubled {
        pops: [Call; 2],
    },
    Lost {
        push: Call,
    },
    /// Each token's push and pop. The second went in later and came out sooner.
    Reordered {
        first: [Call; 2],
        second: [Call; 2],
    },
}

impl History {
    /// The gravest violation, in the order of [`Violation`].
    pub fn check(self) -> Result<(), Violation> {
        let History { mut pushes, mut pops } = self;
        radsort::sort_by_key(&mut pushes, |push| push.token);
        // The second sort is stable. The first finds each thread's calls in order already, and only merges.
        pops.sort_by_key(|pop| pop.ended);
        radsort::sort_by_key(&mut pops, |pop| pop.token);
        let mut unmatched = pushes.iter().peekable();
        for &pop in &pops {
            while unmatched.next_if(|push| push.token < pop.token).is_some() {}
            if unmatched.peek().is_none_or(|push| push.token != pop.token || pop.ended <= push.began) {
                return Err(Violation::Invented { pop });
            }
        }
        if let Some(pair) =
            pops.windows(2).filter(|pair| pair[0].token == pair[1].token).min_by_key(|pair| pair[1].ended)
        {
            return Err(Violation::Doubled { pops: [pair[0], pair[1]] });
        }
        if pops.len() < pushes.len() {
            let lost =
                pushes.iter().filter(|push| pops.binary_search_by_key(&push.token, |pop| pop.token).is_err());
            return lost.min_by_key(|push| push.ended).map_or(Ok(()), |&push| Err(Violation::Lost { push }));
        }
        check_order(&pushes, &pops)
    }
}

/// `pushes[i]` and `pops[i]` are of one token.
fn check_order(pushes: &[Call], pops: &[Call]) -> Result<(), Violation> {
    let sorted_by = |time: fn(&Call) -> u32| {
        let mut order: Vec<_> =
            (0..).zip(pushes).map(|(index, push): (u32, _)| (time(push), index)).collect();
        radsort::sort_by_key(&mut order, |&(time, _)| time);
        order.into_iter().map(|(time, index)| (time, index as usize))
    };
    let mut ended = sorted_by(|push| push.ended).peekable();
    // Of the tokens that were wholly in before this push began, the one whose pop began last.
    let mut slowest: Option<usize> = None;
    for (began, second) in sorted_by(|push| push.began) {
        while let Some((_, earlier)) = ended.next_if(|&(ended, _)| ended <= began) {
            slowest = slowest.filter(|&slowest| pops[slowest].began > pops[earlier].began).or(Some(earlier));
        }
        if let Some(first) = slowest.filter(|&first| pops[second].ended <= pops[first].began) {
            let [first, second] = [first, second].map(|token| [pushes[token], pops[token]]);
            return Err(Violation::Reordered { first, second });
        }
    }
    Ok(())
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "thread {}, ticks {}-{}", self.thread, self.began, self.ended)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Violation::Invented { pop } => {
                write!(
                    f,
                    "token {} was invented: try_pop ({pop}) returned it, but no try_push had taken it",
                    pop.token
                )
            }
            Violation::Doubled { pops: [first, second] } => {
                write!(
                    f,
                    "token {} was doubled: try_pop ({first}) and try_pop ({second}) both returned it",
                    first.token
                )
            }
            Violation::Lost { push } => {
                write!(
                    f,
                    "token {} was lost: try_push ({push}) took it, and no try_pop returned it",
                    push.token
                )
            }
            Violation::Reordered { first: [push, pop], second: [later_push, sooner_pop] } => write!(
                f,
                "tokens were reordered: try_push of {} ({push}) ended before try_push of {} ({later_push}) began, \
                 yet the second's try_pop ({sooner_pop}) ended before the first's ({pop}) began",
                push.token, later_push.token
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn check(pushes: &[(u32, u32, u32)], pops: &[(u32, u32, u32)]) -> String {
        let calls = |calls: &[(u32, u32, u32)]| {
            calls.iter().map(|&(token, began, ended)| Call { token, thread: 0, began, ended }).collect()
        };
        History { pushes: calls(pushes), pops: calls(pops) }
            .check()
            .err()
            .map_or("fine".into(), |violation| violation.to_string())
    }

    #[test]
    fn each_violation_names_its_token() {
        let pushes = [(7, 0, 1), (8, 1, 2)];
        assert_eq!(check(&pushes, &[(7, 2, 3), (8, 3, 4)]), "fine");
        assert!(check(&pushes, &[(8, 2, 3)]).starts_with("token 7 was lost"));
        assert!(check(&pushes, &[(7, 2, 3), (7, 3, 4)]).starts_with("token 7 was doubled"));
        assert!(check(&pushes, &[(7, 2, 3), (9, 3, 4)]).starts_with("token 9 was invented"));
        assert!(
            check(&[(7, 1, 2)], &[(7, 0, 1)]).starts_with("token 7 was invented"),
            "it came out before it went in"
        );
        assert!(check(&pushes, &[(8, 2, 3), (7, 3, 4)]).starts_with("tokens were reordered: try_push of 7"));
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(3_000))]

        #[test]
        fn the_order_check_agrees_with_trying_every_pair(spans in prop::collection::vec((0..12u32, 1..6u32, 12..24u32, 1..9u32), 0..6)) {
            let (pushes, pops): (Vec<_>, Vec<_>) =
                (0..).zip(spans).map(|(token, (a, b, c, d))| ((token, a, a + b), (token, c, c + d))).unzip();
            let overtakes = |a: usize, b: usize| pushes[a].2 <= pushes[b].1 && pops[b].2 <= pops[a].1;
            let any = (0..pushes.len()).any(|a| (0..pushes.len()).any(|b| overtakes(a, b)));
            prop_assert_eq!(check(&pushes, &pops) != "fine", any);
        }
    }
}
