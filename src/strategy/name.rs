//! How strategies are spelled: `QUEUE/WAIT`, with `#2` for a second copy.

fn without_copy(name: &str) -> &str {
    match name.rsplit_once('#') {
        Some((plain, copy)) if copy.parse::<u16>().is_ok() => plain,
        _ => name,
    }
}

pub fn queue_of(name: &str) -> &str {
    without_copy(name).split('/').next().unwrap_or(name)
}

/// A bare queue name means its `adaptive` wait, and a bare `all` every wait.
pub fn wait_of(name: &str) -> &str {
    match without_copy(name).split_once('/') {
        Some((_, wait)) => wait,
        None if name == "all" => "all",
        None => "adaptive",
    }
}

/// Whether `pattern`, which may have `all` for either half, covers the strategy `name`.
pub fn covers(pattern: &str, name: &str) -> bool {
    [queue_of, wait_of].iter().all(|half| half(pattern) == "all" || half(pattern) == half(name))
}

pub fn is_pattern(name: &str) -> bool {
    [queue_of(name), wait_of(name)].contains(&"all")
}
