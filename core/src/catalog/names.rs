//! Looking strategies up by their names, short forms and patterns.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::{
    Catalog, Strategy,
    built_in::OPTIONAL,
    spellings::{nearest, queues_meant, respell},
};
use crate::{
    strategy::name::{Callers, DEFAULT_STRATEGY, WaitKind, covers, is_pattern, queue_of, wait_of},
    text::{listed, printable},
};

/// The first release's queues. A plug-in takes the place of any newer one, since a program written
/// against that release may have its name.
pub const RESERVED: [&str; 7] = ["ring", "array", "seg", "mutex", "parking-lot", "channel", "flume"];

pub fn check_spelling(name: &str) -> Result<()> {
    if name == "all" {
        bail!("the queue name `all` is taken; choose another")
    } else if name.is_empty()
        || name != name.trim()
        || name.contains(['/', ',', '#'])
        || printable(name) != name
    {
        bail!("`{name}` cannot name a queue; leave out `/`, `,`, `#`, control characters and outer spaces")
    } else {
        Ok(())
    }
}

/// The strategies of a report that a name or a pattern means. A bare queue means its default wait, or else
/// whichever it has.
pub fn select(typed: &str, known: &[String]) -> Result<Vec<String>> {
    let typed = typed.trim();
    let known: Vec<_> = known.iter().map(String::as_str).collect();
    let mut found = Vec::new();
    for asked in respell(typed, &known)? {
        let tests: [&dyn Fn(&str) -> bool; 3] =
            [&|name| name == asked, &|name| covers(&asked, name), &|name| queue_of(name) == asked];
        if let Some(test) = tests.iter().find(|test| known.iter().any(|name| test(name))) {
            found.extend(known.iter().filter(|name| test(name)).map(ToString::to_string));
        }
    }
    match found.is_empty() {
        true => bail!("the report has no strategy `{typed}`; it has {}", listed(known, 12)),
        false => Ok(found),
    }
}

impl Catalog {
    /// The one strategy that `name` means. A crate with two queues means the first.
    pub fn find(&self, name: &str) -> Result<&Strategy> {
        match self.covered(name)?[..] {
            [strategy, ref others @ ..] if others.is_empty() || !is_pattern(name) => Ok(strategy),
            _ => bail!("`{name}` means several strategies; name one, such as {DEFAULT_STRATEGY}"),
        }
    }

    /// Writes a name or a pattern with this catalog's name for its queue, once for each queue that it means.
    pub fn respell(&self, typed: &str) -> Result<Vec<String>> {
        respell(typed, &self.strategies.iter().map(|strategy| strategy.name.as_str()).collect::<Vec<_>>())
    }

    /// The full names that a list means. Patterns may overlap; a name given twice runs twice.
    pub fn expand(&self, list: &[String]) -> Result<Vec<String>> {
        let mut names: Vec<String> = Vec::new();
        let mut given = Vec::new();
        for item in list {
            let is_pattern = is_pattern(item);
            for Strategy { name, .. } in self.covered(item)? {
                given.extend((!is_pattern).then_some(name));
                let copies = given.iter().filter(|&&earlier| earlier == name).count();
                if copies > 1 && !is_pattern {
                    names.push(format!("{name}#{copies}"));
                } else if !names.contains(name) {
                    names.push(name.clone());
                }
            }
        }
        Ok(names)
    }

    fn covered(&self, typed: &str) -> Result<Vec<&Strategy>> {
        let patterns = self.respell(typed)?;
        let is_covered =
            |strategy: &&Strategy| patterns.iter().any(|pattern| covers(pattern, &strategy.name));
        let found: Vec<_> = self.strategies.iter().filter(is_covered).collect();
        if found.is_empty() { bail!(self.why_unknown(typed)) } else { Ok(found) }
    }

    /// The error for a name that means no strategy. It suggests only what the name was meant for.
    fn why_unknown(&self, typed: &str) -> String {
        let (queue, wait) = typed.split_at(queue_of(typed).len());
        let optional = OPTIONAL.iter().map(|&(queue, _)| queue);
        let queues: Vec<_> = self.queues.iter().map(|queue| queue.name.as_str()).chain(optional).collect();
        let meant = queues_meant(queue, &queues).first().copied();
        let is_absent = |queue: &str| Some(queue) == meant && self.queue(queue).is_none();
        let for_tasks = Callers::of(typed) != Callers::Threads && !cfg!(feature = "tokio");
        let for_tasks = (for_tasks && (meant.is_some() || queue == "all")).then_some("tokio");
        let brings_it = OPTIONAL.iter().find(|(queue, _)| is_absent(queue)).map(|&(_, feature)| feature);
        if let Some(feature) = brings_it.or(for_tasks) {
            return format!(
                "`{typed}` needs croupier's `{feature}` feature; build or install it with `--features {feature}`, or add that feature to your dependency on croupier"
            );
        }
        let has = |wait| {
            meant.is_some_and(|queue| {
                self.strategies.iter().any(|known| queue_of(&known.name) == queue && known.wait == wait)
            })
        };
        if matches!(Callers::of(typed), Callers::ThreadToTask | Callers::TaskToThread)
            && has(WaitKind::DEFAULT)
        {
            return format!(
                "there is no strategy `{typed}`, since that takes one pair of ends with both blocking and async calls; `all{wait}` means the channels that have them"
            );
        }
        let advice = match meant.or((queue == "all").then_some("all")).or_else(|| nearest(queue, &queues)) {
            Some(queue) => Some(self.nearest_wait(queue, wait)),
            None => self.strategy_with_wait(typed),
        };
        let advice = advice
            .unwrap_or("`croupier strategies` lists them, and any other queue can be plugged in".into());
        format!("there is no strategy `{typed}`; {advice}")
    }

    /// Suggests a strategy of `queue`, under any of its spellings. `wait` is as it was typed, with its `/`.
    fn nearest_wait(&self, queue: &str, wait: &str) -> String {
        let typed = format!("{queue}{}", wait.to_lowercase());
        let meant = match self.respell(&typed) {
            Ok(mut names) => names.remove(0),
            Err(choice) => return choice.to_string(),
        };
        let queue = queue_of(&meant);
        let of_queue =
            self.strategies.iter().filter(|known| queue == "all" || queue_of(&known.name) == queue);
        let waits: BTreeSet<_> = of_queue.map(|known| wait_of(&known.name)).collect();
        let distance = |wait: &&&str| strsim::damerau_levenshtein(wait_of(&meant), wait);
        let choice = format!("waits of {queue} are {}", listed(&waits, 9));
        match waits.iter().min_by_key(distance) {
            Some(wait) if distance(&wait) <= 2 => format!("did you mean `{queue}/{wait}`? The {choice}"),
            Some(_) if wait_of(&meant) != "all" => format!("the {choice}"),
            _ => format!("did you mean `{meant}`?"),
        }
    }

    /// Answers a wait that was typed without a queue.
    fn strategy_with_wait(&self, wait: &str) -> Option<String> {
        match self.strategies.iter().filter(|known| wait_of(&known.name) == wait).collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(format!("did you mean `{}`?", only.name)),
            _ => Some(format!("that is a wait, so write QUEUE/{wait}, or all/{wait}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(list: &str) -> Result<String> {
        let list: Vec<_> = list.split(',').map(String::from).collect();
        Catalog::built_in().expand(&list).map(|names| names.join(","))
    }

    #[test]
    fn short_forms_expand() {
        assert_eq!(expand("array").unwrap(), "array/adaptive");
        assert_eq!(expand("all/condvar").unwrap(), "mutex/condvar");
        assert_eq!(
            expand("mutex/park,mutex/all").unwrap(),
            "mutex/park,mutex/spin,mutex/yield,mutex/backoff,mutex/adaptive,mutex/condvar"
        );
        assert_eq!(expand("all").unwrap().split(',').count(), Catalog::built_in().strategies.len());
    }

    #[test]
    fn a_name_given_twice_runs_twice_and_reads_back() {
        let twice = expand("array,array/adaptive").unwrap();
        assert_eq!(twice, "array/adaptive,array/adaptive#2");
        assert_eq!(expand(&twice).unwrap(), twice);
    }

    #[test]
    fn an_unknown_name_suggests_the_nearest() {
        for (typed, meant) in
            [("aray/spin", "array/spin"), ("Mutx", "mutex/adaptive"), ("condvar", "mutex/condvar")]
        {
            assert!(
                expand(typed).unwrap_err().to_string().contains(&format!("did you mean `{meant}`")),
                "{typed}"
            );
        }
    }

    #[test]
    fn a_crate_s_real_name_means_its_queues() {
        for (typed, meant) in [
            ("crossbeam-channel/recv,crossbeam_channel/recv", "channel/recv,channel/recv#2"),
            ("crossbeam::channel,crossbeam/recv", "channel/adaptive,channel/recv"),
            ("crossbeam-queue/spin", "array/spin,seg/spin"),
            ("crossbeam::queue::SegQueue,ArrayQueue", "seg/adaptive,array/adaptive"),
            ("parking_lot,std::sync::Mutex/condvar", "parking-lot/adaptive,mutex/condvar"),
            ("std::sync::mpsc/recv,std-mpsc/park", "std/recv,std/park"),
        ] {
            assert_eq!(expand(typed).unwrap(), meant);
        }
        let catalog = Catalog::built_in();
        assert_eq!(catalog.find("crossbeam-queue").unwrap().name, "array/adaptive");
        for queue in &catalog.queues {
            let Some(package) = queue.about.and_then(|about| about.source.as_ref()?.package) else {
                continue;
            };
            for typed in [package.replace('-', "_"), package.replace('_', "-")] {
                let found = expand(&typed).unwrap();
                assert!(found.split(',').any(|name| queue_of(name) == queue.name), "{typed}: {found}");
            }
        }
    }

    #[test]
    fn no_error_names_another_crate_s_queue() {
        let crossbeam = &["array", "seg", "channel"][..];
        for (typed, named) in [
            ("crossbeam", crossbeam),
            ("crossbeam/spin", crossbeam),
            ("crossbeam/rcv", crossbeam),
            ("crosbeam", crossbeam),
            ("crosbeam/recv", &["channel"]),
            ("crossbeam-chanel", &["channel"]),
            ("crossbeam_channel::unbounded", &["channel"]),
            ("seg/recv", &["seg"]),
            ("flume/condvar", &["flume"]),
            ("croupier-mpsc", &["croupier"]),
            ("crossbeam-deque", &[]),
            ("concurrent-queue/recv", &[]),
            ("futures-channel/async", &[]),
            ("ringbuf", &[]),
            ("mpmc", &[]),
            ("recv", &[]),
        ] {
            let error = expand(typed).unwrap_err().to_string().replace(&format!("`{typed}`"), "");
            let error = error.replace("`croupier strategies`", "");
            let words: Vec<_> = error.split([' ', '`', '/', ',', '?']).collect();
            let queues = Catalog::built_in().queues.into_iter().map(|queue| queue.name);
            assert_eq!(
                queues.filter(|queue| words.contains(&queue.as_str())).collect::<Vec<_>>(),
                named,
                "{typed}"
            );
        }
    }

    #[test]
    #[cfg(not(feature = "tokio"))]
    fn a_crate_that_was_left_out_of_the_build_names_its_feature() {
        for (typed, feature) in [("async_channel", "crates"), ("tokio::sync::mpsc/recv", "tokio")] {
            assert!(
                expand(typed).unwrap_err().to_string().contains(&format!("--features {feature}")),
                "{typed}"
            );
        }
    }

    #[test]
    fn a_report_s_own_names_come_before_other_spellings() {
        let known = ["crossbeam-channel/recv", "channel/recv", "seg/spin", "my_queue/spin"].map(String::from);
        let selected = |typed| select(typed, &known).unwrap().join(",");
        assert_eq!(
            ["crossbeam-channel", "crossbeam/recv", "crossbeam-queue", "my-queue"].map(selected),
            known
        );
    }
}
