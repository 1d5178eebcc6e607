//! Reads the files under /proc and /sys.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

/// Reads /proc and /sys below a root folder, which tests can make up.
pub struct SystemFiles<'a>(pub &'a Path);

impl SystemFiles<'_> {
    pub fn real() -> SystemFiles<'static> {
        SystemFiles(Path::new("/"))
    }

    fn locate(&self, path: &Path) -> PathBuf {
        self.0.join(path.strip_prefix("/").unwrap_or(path))
    }

    /// Reads a whole file, lossily, since the name of a thread or a mount need not be UTF-8.
    pub fn read(&self, path: impl AsRef<Path>) -> Option<String> {
        Some(String::from_utf8_lossy(&fs::read(self.locate(path.as_ref())).ok()?).into())
    }

    /// The numbers of the entries in `folder` that are named `prefix` and a number.
    pub fn numbered(&self, folder: &str, prefix: &str) -> Vec<usize> {
        let number = |entry: fs::DirEntry| entry.file_name().to_str()?.strip_prefix(prefix)?.parse().ok();
        fs::read_dir(self.locate(folder.as_ref()))
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(number)
            .collect()
    }

    /// The ticks that programs ran for on `cpus`, and those that a hypervisor stole. Interrupts are
    /// left out, because our own wake-ups cause them.
    pub fn ticks_on(&self, cpus: &[usize]) -> Option<[u64; 2]> {
        let stat = self.read("/proc/stat")?;
        let row = |line: &str| {
            let (name, counts) = line.split_once(' ')?;
            let cpu: usize = name.strip_prefix("cpu")?.parse().ok()?;
            let counts: Vec<u64> = counts.split_whitespace().map_while(|count| count.parse().ok()).collect();
            let [user, nice, system, idle, _iowait, _irq, _softirq, steal, ..] = counts[..] else {
                return None;
            };
            // Some sandboxes show only zeros, which is not the same as quiet.
            (user + system + idle > 0).then_some((cpu, [user + nice + system, steal]))
        };
        let rows: HashMap<_, _> = stat.lines().filter_map(row).collect();
        cpus.iter().try_fold([0, 0], |sum, cpu| rows.get(cpu).map(|row| [sum[0] + row[0], sum[1] + row[1]]))
    }
}

/// The number on the line whose first word is `key`.
pub fn number_after(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        (words.next()? == key).then(|| words.next()?.parse().ok())?
    })
}
