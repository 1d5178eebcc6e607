//! What a report says of each strategy, so that its reader can go and use one.

use serde::{Deserialize, Serialize};

use super::Catalog;
use crate::strategy::{
    name::WaitKind,
    queue::{Source, croupier},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Description {
    /// What its queue and its wait are, in a line each.
    pub queue: String,
    pub wait: String,
    pub plugged_in: bool,
    /// The crate that its queue comes from. Null for the standard library, a plug-in, or our own work.
    pub package: Option<Package>,
    /// Null for a plug-in, and where the queue or the wait exists only in this harness.
    pub recipe: Option<Recipe>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Package {
    pub name: String,
    pub version: String,
    /// False where the build could not know the version that it used, and gives the least required.
    pub is_exact: bool,
}

/// How to write the same thing. `CAPACITY` stands for the case's capacity, and `SENDER_CAPACITY` for one sender's
/// share of it. `SHAPE` is the narrowest of spsc, mpsc and mpmc that fits, and `MP_SHAPE` of the last two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Recipe {
    pub bounded: String,
    pub unbounded: Option<String>,
    pub calls: String,
    /// The calls of the unbounded form, if they differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unbounded_calls: Option<String>,
    /// The pattern that a constructor's result is bound to, by whose names the calls go.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ends: Option<String>,
}

impl Recipe {
    /// `None` if the wait exists only in this harness.
    fn of(source: &Source, wait: WaitKind) -> Option<Recipe> {
        let ([send, receive], waiting) = match wait {
            WaitKind::Monitor => (
                source.polled,
                ". Wait on a Condvar each for senders and receivers, notified only when one waits".into(),
            ),
            WaitKind::Async => (source.asynchronous, String::new()),
            WaitKind::Blocking => (source.blocking, String::new()),
            WaitKind::Polled(policy) => {
                (source.polled, format!(". After each that fails, call {}", policy.recipe?))
            }
        };
        let calls = |send| format!("`{send}` and `{receive}`{}{waiting}", source.remark);
        let (bounded, unbounded) = source
            .for_tasks
            .filter(|_| wait == WaitKind::Async)
            .unwrap_or((source.bounded, source.unbounded));
        Some(Recipe {
            bounded: bounded.into(),
            unbounded: unbounded.map(String::from),
            calls: calls(send),
            unbounded_calls: source.unbounded_send.map(calls),
            ends: Some(source.ends.into()),
        })
    }
}

impl Description {
    /// Whether its queue is the crate that comes with this harness.
    pub fn is_our_crate(&self) -> bool {
        self.package.as_ref().is_some_and(|package| package.name == croupier::PACKAGE)
    }
}

const MANIFEST: &str = include_str!("../../Cargo.toml");
/// It rules the build only when croupier itself is being built, and not as someone's dependency.
const LOCK: Option<&str> = match option_env!("CARGO_PRIMARY_PACKAGE") {
    Some(_) => Some(include_str!("../../Cargo.lock")),
    None => None,
};

impl Catalog {
    pub fn describe(&self, name: &str) -> Option<Description> {
        let strategy = self.find(name).ok()?;
        let queue = self.queue(name)?;
        let source = queue.about.and_then(|about| about.source.as_ref());
        let recipe = source.and_then(|source| Recipe::of(source, strategy.wait));
        Some(Description {
            queue: queue.about.map_or("plugged in", |about| about.trade).into(),
            wait: strategy.wait.about().into(),
            plugged_in: queue.is_plugged_in(),
            package: source.and_then(|source| package(source.package?, MANIFEST, LOCK)),
            recipe,
        })
    }
}

fn package(name: &str, manifest: &str, lock: Option<&str>) -> Option<Package> {
    let quoted = |text: &str| text.split('"').nth(1).map(String::from);
    // As it is written here, or as `cargo package` rewrites it.
    // A feature may have the same name, so only the dependencies are searched.
    let as_written = || manifest.split_once("\n[dependencies]")?.1.split_once(&format!("\n{name} = "));
    let as_packaged = manifest.split_once(&format!("\n[dependencies.{name}]"));
    let required = quoted(as_packaged.or_else(as_written)?.1)?;
    // The lock may also hold an incompatible version, for another crate.
    let series = |version: &str| {
        version
            .split_inclusive('.')
            .scan(false, |done, part| (!std::mem::replace(done, part != "0.")).then(|| part.to_owned()))
            .collect::<String>()
    };
    let key = format!("name = \"{name}\"");
    let locked = lock.and_then(|lock| {
        lock.split(&key).skip(1).filter_map(quoted).find(|version| series(version) == series(&required))
    });
    Some(Package { name: name.into(), is_exact: locked.is_some(), version: locked.unwrap_or(required) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_the_locked_one_or_else_the_one_required() {
        let lock = "name = \"q\"\nversion = \"0.1.9\"\n\nname = \"q\"\nversion = \"0.2.7\"\n";
        for entry in ["[dependencies]\nq = { version = \"0.2.1\" }", "[dependencies.q]\nversion = \"0.2.1\""]
        {
            let manifest = &format!("[features]\nq = [\"dep:q\"]\n\n{entry}");
            let found =
                |lock| package("q", manifest, lock).map(|package| (package.version, package.is_exact));
            assert_eq!(
                [found(Some(lock)), found(None)],
                [Some(("0.2.7".into(), true)), Some(("0.2.1".into(), false))]
            );
        }
    }

    #[test]
    fn every_built_in_crate_has_its_version_and_only_our_own_work_lacks_a_recipe() {
        let catalog = Catalog::built_in();
        for strategy in &catalog.strategies {
            let name = &strategy.name;
            let about = catalog.queue(&strategy.name).unwrap().about.unwrap();
            let Description { package, recipe, .. } = catalog.describe(name).unwrap();
            assert_eq!(
                package.map(|package| package.is_exact),
                about.source.as_ref().and_then(|source| source.package).map(|_| true)
            );
            assert_eq!(
                recipe.is_none(),
                about.name == "ring" || matches!(strategy.wait.name(), "park" | "adaptive"),
                "{name}"
            );
        }
    }
}
