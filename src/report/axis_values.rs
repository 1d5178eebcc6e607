//! Reads the values of one axis, as its option and `--where` spell them.

use anyhow::{Result, anyhow, bail, ensure};
use croupier_core::{
    spec::{limits, list},
    workload::{Axis, Case, Game},
};

/// Each value is held in an otherwise default case.
#[derive(Clone)]
pub struct AxisValues {
    pub axis: Axis,
    pub values: Vec<Case>,
}

impl AxisValues {
    pub fn parse(axis: Axis, text: &str) -> Result<AxisValues> {
        fn each<T>(values: Vec<T>, case: impl Fn(T) -> Case) -> Vec<Case> {
            values.into_iter().map(case).collect()
        }
        let any = Case::new(Game::default(), 1, 1);
        let counts = |what, most| list::counts(text, |count| limits::within(what, count, most));
        let values = match axis {
            Axis::N => {
                each(list::counts(text, Ok)?, |n| Case { n: usize::try_from(n).unwrap_or(usize::MAX), ..any })
            }
            Axis::T => each(counts("T", limits::NUMBERS)?, |t| Case { t, ..any }),
            Axis::Senders => each(counts("the number of senders", limits::PLAYERS)?, |count| Case {
                senders: Some(count as usize),
                ..any
            }),
            Axis::Capacity => {
                let capacities =
                    counts_or(text, "unbounded", |room| at_most("the capacity", room, limits::CAPACITY))?;
                each(capacities, |room| Case { capacity: Some(room), ..any })
            }
            Axis::Payload => each(words(text)?, |size| Case { payload: Some(size), ..any }),
            Axis::Work => each(words(text)?, |work| Case { work, ..any }),
            Axis::SendWork => {
                ensure!(
                    !text.contains("sleep"),
                    "a sender's work is busy work, like 100ns; to have it sleep, give it a --rate"
                );
                each(words(text)?, |send_work| Case { send_work, ..any })
            }
            Axis::WhenFull => each(words(text)?, |when_full| Case { when_full, ..any }),
            Axis::Ends => each(words(text)?, |ends| Case { ends, ..any }),
            Axis::RuntimeThreads => {
                let within =
                    |threads| limits::within("the number of runtime threads", threads, limits::PLAYERS);
                each(counts_or(text, "cores", within)?, |threads| Case {
                    runtime_threads: threads.map(|threads| threads as usize),
                    ..any
                })
            }
            Axis::Batch => {
                each(counts("a batch", limits::BATCH)?, |batch| Case { batch: batch as usize, ..any })
            }
            Axis::Flush => each(words(text)?, |flush| Case { flush, ..any }),
            Axis::Rate => each(rates(text)?, |rate| Case { rate, ..any }),
            Axis::Burst => {
                each(counts("a burst", limits::NUMBERS)?, |burst| Case { burst: Some(burst), ..any })
            }
            Axis::Pin => each(words(text)?, |pin| Case { pin, ..any }),
            Axis::Tables => each(counts("the number of tables", limits::THREADS)?, |count| Case {
                tables: count as usize,
                ..any
            }),
            Axis::Busy => {
                let counts =
                    list::counts(text, |busy| at_most("the number of busy threads", busy, limits::PLAYERS))?;
                each(counts, |busy| Case { busy, ..any })
            }
        };
        Ok(AxisValues { axis, values })
    }
}

fn words<T: std::str::FromStr<Err = anyhow::Error> + PartialEq>(text: &str) -> Result<Vec<T>> {
    list::expanded(text, |item| Ok(vec![item.parse()?]))
}

fn at_most(what: &str, count: u64, most: u64) -> Result<usize> {
    limits::within(what, count.max(1), most).map(|_| count as usize)
}

/// Parses a list of counts and ranges, in which the word `without` stands for `None`.
fn counts_or<T: PartialEq>(
    text: &str,
    without: &str,
    check: impl Fn(u64) -> Result<T>,
) -> Result<Vec<Option<T>>> {
    list::expanded(text, |item| match item.trim_end_matches("/s") {
        word if word == without => Ok(vec![None]),
        range => {
            let counts = list::range(range).map_err(|cause| anyhow!("{cause}, or write {without}"))?;
            counts.into_iter().map(|count| check(count).map(Some)).collect()
        }
    })
}

/// `auto` gives an empty list.
fn rates(text: &str) -> Result<Vec<Option<u64>>> {
    match text.split(',').filter(|item| item.trim().eq_ignore_ascii_case("auto")).count() {
        0 => counts_or(text, "none", |rate| limits::within("the rate", rate, limits::RATE)),
        _ if text.contains(',') => {
            bail!("`auto` chooses the rates itself, so it cannot be in a list; give it alone")
        }
        _ => Ok(Vec::new()),
    }
}
