//! Looking strategies up by their names, short forms and patterns.

use super::{Catalog, Strategy, built_in::OPTIONAL};
use crate::{
    strategy::name::{WaitKind, covers, is_pattern, queue_of, wait_of},
    text::{listed, printable},
};

pub const DEFAULT_STRATEGY: &str = "array/adaptive";
pub const DEFAULT_BASELINE: &str = "mutex/condvar";

/// The first release's queues. A plug-in takes the place of any newer one, since a program written
/// against that release may have its name.
pub const RESERVED: [&str; 7] = ["ring", "array", "seg", "mutex", "parking-lot", "channel", "flume"];

pub fn check_spelling(name: &str) -> Result<(), String> {
    if name == "all" {
        Err("the queue name `all` is taken; choose another".into())
    } else if name.is_empty()
        || name != name.trim()
        || name.contains(['/', ',', '#'])
        || printable(name) != name
    {
        Err(format!(
            "`{name}` cannot name a queue; leave out `/`, `,`, `#`, control characters and outer spaces"
        ))
    } else {
        Ok(())
    }
}

impl Catalog {
    /// The one strategy that `name` means.
    pub fn find(&self, name: &str) -> Result<&Strategy, String> {
        match self.covered(name)?[..] {
            [strategy] => Ok(strategy),
            _ => Err(format!("`{name}` means several strategies; name one, such as {DEFAULT_STRATEGY}")),
        }
    }

    /// The full names that a list means. Patterns may overlap; a name given twice runs twice.
    pub fn expand(&self, list: &[String]) -> Result<Vec<String>, String> {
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

    fn covered(&self, pattern: &str) -> Result<Vec<&Strategy>, String> {
        let found: Vec<_> =
            self.strategies.iter().filter(|strategy| covers(pattern, &strategy.name)).collect();
        if !found.is_empty() {
            return Ok(found);
        }
        let optional =
            OPTIONAL.iter().find(|(queue, _)| *queue == queue_of(pattern) && self.queue(queue).is_none());
        let for_tasks =
            (WaitKind::of(pattern) == Some(WaitKind::Async) && !cfg!(feature = "tokio")).then_some("tokio");
        if let Some(feature) = optional.map(|&(_, feature)| feature).or(for_tasks) {
            return Err(format!(
                "`{pattern}` needs croupier's `{feature}` feature; build or install it with `--features {feature}`, or add that feature to your dependency on croupier"
            ));
        }
        let typed = pattern.to_lowercase();
        let distance = |name: &&str| {
            let whole = strsim::damerau_levenshtein(&typed, name);
            let halves =
                [queue_of(name), wait_of(name)].map(|half| strsim::damerau_levenshtein(&typed, half));
            (whole.min(halves[0]).min(halves[1]), WaitKind::of(name) != Some(WaitKind::DEFAULT))
        };
        let names = || self.strategies.iter().map(|strategy| strategy.name.as_str());
        let nearest = names().min_by_key(distance).unwrap_or(DEFAULT_STRATEGY);
        let waits = names().filter(|name| queue_of(name) == queue_of(nearest)).map(wait_of);
        Err(format!(
            "there is no strategy `{pattern}`; did you mean `{nearest}`? The waits of {} are {}",
            queue_of(nearest),
            listed(waits, 9)
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(list: &str) -> Result<String, String> {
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
            assert!(expand(typed).unwrap_err().contains(&format!("did you mean `{meant}`")), "{typed}");
        }
    }
}
