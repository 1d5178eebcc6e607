//! Names an instruction of this executable by its source line, or failing that by its function.

use std::path::Path;

use addr2line::Loader;

/// A worker is this executable again, so its addresses can be looked up here.
pub struct Symbols(Option<Loader>);

impl Symbols {
    pub fn load() -> Symbols {
        Symbols(Loader::new("/proc/self/exe").ok())
    }

    /// Names the first of `addresses` that is in the queue's own source, or else the first.
    pub fn place(&self, addresses: &[u64]) -> String {
        let lines = || addresses.iter().flat_map(|&address| self.lines(address));
        // An atomic or a lock of the standard library is inlined into the line that a reader wants. Its channel is one.
        let is_the_queues =
            |(file, _): &(String, u32)| !file.contains("/library/") || file.contains("/sync/mpmc/");
        if let Some((file, line)) = lines().find(is_the_queues).or(lines().next()) {
            return format!("{}:{line}", short_path(Path::new(&file)));
        }
        let functions = || addresses.iter().filter_map(|&address| self.function(address));
        let is_the_queues = |name: &String| {
            !["core::", "std::sys", "alloc::"]
                .iter()
                .any(|library| name.trim_start_matches('<').starts_with(library))
        };
        let function = functions().find(is_the_queues).or(functions().next());
        function.unwrap_or_else(|| {
            addresses.first().map_or("an unknown place".into(), |address| format!("{address:#x}"))
        })
    }

    /// The lines that were inlined into one instruction, innermost first.
    fn lines(&self, address: u64) -> Vec<(String, u32)> {
        let Some(mut frames) = self.0.as_ref().and_then(|loader| loader.find_frames(address).ok()) else {
            return Vec::new();
        };
        let places = std::iter::from_fn(|| frames.next().ok()?).filter_map(|frame| frame.location);
        places
            .filter_map(|place| Some((place.file?.to_owned(), place.line.filter(|&line| line > 0)?)))
            .collect()
    }

    fn function(&self, address: u64) -> Option<String> {
        Some(addr2line::demangle_auto(self.0.as_ref()?.find_symbol(address)?.into(), None).into_owned())
    }
}

/// A file's name, with its folders as far as it takes to tell it from the many others of that name.
fn short_path(path: &Path) -> String {
    let parts: Vec<_> = path.iter().rev().map(|part| part.to_string_lossy()).collect();
    let vague = parts
        .iter()
        .take_while(|part| ["mod.rs", "lib.rs", "main.rs", "src"].contains(&part.as_ref()))
        .count();
    parts.into_iter().take(vague + 1).rev().collect::<Vec<_>>().join("/")
}
