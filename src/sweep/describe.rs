//! Describes each strategy for a report, with the version of its crate.

use std::sync::LazyLock;

use croupier_core::{catalog::Catalog, plugin::Source, strategy::name::WaitKind};
use toml_span::Value;

use crate::report::{Description, Package, Recipe};

static MANIFEST: LazyLock<Option<Value>> = LazyLock::new(|| toml_span::parse(croupier_core::MANIFEST).ok());
/// It rules the build only when croupier itself is being built, and not as someone's dependency.
static LOCK: LazyLock<Option<Value>> = LazyLock::new(|| {
    option_env!("CARGO_PRIMARY_PACKAGE").and_then(|_| toml_span::parse(include_str!("../../Cargo.lock")).ok())
});

/// `None` for a name that the catalog lacks.
pub fn describe(catalog: &Catalog, name: &str) -> Option<Description> {
    let strategy = catalog.find(name).ok()?;
    let queue = catalog.queue(name)?;
    let source = queue.about.and_then(|about| about.source.as_ref());
    let package = source.and_then(|source| {
        let name = source.package?;
        let (exact, required) = match queue.is_plugged_in {
            true => (source.version, None),
            false => (LOCK.as_ref().and_then(|lock| locked(lock, name)), required(name)),
        };
        let version = exact.or(required).unwrap_or("of unknown version").into();
        Some(Package { name: name.into(), version, is_exact: exact.is_some() })
    });
    Some(Description {
        queue: queue.about.map_or("plugged in", |about| about.summary).into(),
        wait: strategy.wait.about().into(),
        plugged_in: queue.is_plugged_in,
        package,
        recipe: source.and_then(|source| recipe(source, strategy.wait)),
    })
}

fn required(name: &str) -> Option<&'static str> {
    MANIFEST.as_ref()?.pointer(&format!("/dependencies/{name}/version"))?.as_str()
}

/// The version of `name` that the built-in queues use. A lock file names it there only if it holds several.
fn locked<'a>(lock: &'a Value<'a>, name: &str) -> Option<&'a str> {
    let packages = lock.pointer("/package")?.as_array()?;
    let package =
        |name| packages.iter().find(|package| package.pointer("/name").and_then(Value::as_str) == Some(name));
    let dependencies = package("croupier-core")?.pointer("/dependencies")?.as_array()?;
    let among_several =
        dependencies.iter().find_map(|entry| entry.as_str()?.strip_prefix(name)?.strip_prefix(' '));
    among_several.or_else(|| package(name)?.pointer("/version")?.as_str())
}

/// `None` if the wait exists only in this harness.
fn recipe(source: &Source, wait: WaitKind) -> Option<Recipe> {
    let beside_threads = source.asynchronous_beside_threads.unwrap_or(source.asynchronous);
    let ([send, receive], waiting) = match wait {
        WaitKind::Monitor => (
            source.polled,
            ". Wait on a Condvar each for senders and receivers, notified only when one waits".into(),
        ),
        WaitKind::Async => (source.asynchronous, String::new()),
        WaitKind::ThreadToTask => ([source.blocking[0], beside_threads[1]], String::new()),
        WaitKind::TaskToThread => ([beside_threads[0], source.blocking[1]], String::new()),
        WaitKind::Blocking => (source.blocking, String::new()),
        WaitKind::Polled(policy) => {
            (source.polled, format!(". After each that fails, call {}", policy.recipe?))
        }
    };
    let calls = |send| format!("`{send}` and `{receive}`{}{waiting}", source.remark);
    let (bounded, unbounded) =
        source.for_tasks.filter(|_| wait == WaitKind::Async).unwrap_or((source.bounded, source.unbounded));
    Some(Recipe {
        bounded: bounded.into(),
        unbounded: unbounded.map(String::from),
        calls: calls(send),
        unbounded_calls: source.unbounded_send.map(calls),
        ends: Some(source.ends.into()),
        try_send: Some(source.polled[0].into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_locked_version_is_the_one_that_the_built_in_queues_use() {
        let lock = r#"package = [
            { name = "croupier-core", dependencies = ["one", "two 0.2.7"] },
            { name = "one", version = "1.0.3" },
            { name = "two", version = "0.1.9" },
            { name = "two", version = "0.2.7" },
        ]"#;
        let lock = toml_span::parse(lock).unwrap();
        assert_eq!(
            ["one", "two", "three"].map(|name| locked(&lock, name)),
            [Some("1.0.3"), Some("0.2.7"), None]
        );
        assert!(required("flume").is_some_and(|version| version.starts_with("0.")));
    }

    #[test]
    fn every_built_in_crate_has_its_version_and_only_our_own_work_lacks_a_recipe() {
        let catalog = Catalog::built_in();
        for strategy in &catalog.strategies {
            let name = &strategy.name;
            let about = catalog.queue(&strategy.name).unwrap().about.unwrap();
            let Description { package, recipe, .. } = describe(&catalog, name).unwrap();
            assert_eq!(
                package.map(|package| package.is_exact),
                about.source.as_ref().and_then(|source| source.package).map(|_| true)
            );
            assert_eq!(
                recipe.is_none(),
                name.starts_with("ring/") || matches!(strategy.wait.name(), "park" | "adaptive"),
                "{name}"
            );
        }
    }
}
