//! Runs the binary in an empty folder, and builds the examples that tests run.

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, Output},
    sync::{Mutex, PoisonError},
};

use croupier::internals::{Console, run_with};
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_croupier");
/// Every feature that is not a default, and whether this test was built with it.
const FEATURES: [(&str, bool); 2] =
    [("tokio", cfg!(feature = "tokio")), ("crates", cfg!(feature = "crates"))];

/// The build that the variable `CROUPIER` names, or else this one. CI runs the slow tests on a release build.
fn binary() -> OsString {
    std::env::var_os("CROUPIER").unwrap_or(BINARY.into())
}

/// The path of an example, built from the current source.
///
/// `cargo test --test cli` builds no examples, so this asks cargo to. It names the profile, features and
/// folder of this test, so after a plain `cargo test` cargo finds nothing to do.
pub fn example(name: &str) -> PathBuf {
    static BUILT: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let profile_folder = Path::new(BINARY).parent().unwrap();
    let mut built = BUILT.lock().unwrap_or_else(PoisonError::into_inner);
    if !built.iter().any(|done| done == name) {
        build_example(name, profile_folder);
        built.push(name.into());
    }
    profile_folder.join("examples").join(name).with_extension(std::env::consts::EXE_EXTENSION)
}

fn build_example(name: &str, profile_folder: &Path) {
    let profile = match profile_folder.file_name().unwrap().to_str().unwrap() {
        "debug" => "test",
        other => other,
    };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR"));
    cargo.args(["build", "--offline", "--example", name, "--profile", profile]);
    cargo.arg("--target-dir").arg(profile_folder.parent().unwrap());
    for (feature, is_on) in FEATURES {
        if is_on {
            cargo.args(["--features", feature]);
        }
    }
    let output = cargo.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// An empty folder that is deleted when the test ends.
pub struct Sandbox(tempfile::TempDir);

/// The exit code and output of a command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        // A queue that corrupts its worker's memory may print any bytes.
        let err = String::from_utf8_lossy(&output.stderr).into_owned();
        Ran { code: output.status.code(), out: String::from_utf8(output.stdout).unwrap(), err }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert!(self.code == Some(code) && !self.err.contains("panicked"), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Ran {
        let flowed = format!("{} {}", self.out, self.err).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(flowed.contains(words), "no {words:?} in {self:#?}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(binary());
        command.args(args.split_whitespace()).current_dir(&self.0);
        command
    }

    pub fn run(&self, args: &str) -> Ran {
        self.command(args).output().unwrap().into()
    }

    /// Runs a shell script in which `$0` is the binary.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Ran {
        Command::new("bash")
            .args(["-o", "pipefail", "-c", script])
            .arg(binary())
            .current_dir(&self.0)
            .output()
            .unwrap()
            .into()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

pub fn run(args: &str) -> Ran {
    Sandbox::new().run(args)
}

/// Keeps all that a command prints.
#[derive(Default)]
struct Kept(Mutex<Vec<u8>>);

impl Write for &Kept {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Console for Kept {
    fn out(&self) -> Box<dyn Write + Send + '_> {
        Box::new(self)
    }

    fn aside(&self, text: &str) {
        self.0.lock().unwrap().extend(text.as_bytes());
    }
}

/// Runs a command in this process, on a harness with plug-ins. Both of its streams come back as `out`.
pub fn run_on<'a>(harness: croupier::Harness, args: impl IntoIterator<Item = &'a str>) -> Ran {
    let kept = Kept::default();
    let code = run_with(harness, &Vec::from_iter(args), &kept);
    Ran {
        code: Some(code.into()),
        out: String::from_utf8(kept.0.into_inner().unwrap()).unwrap(),
        err: String::new(),
    }
}

/// The report of `sweep` with these options.
pub fn sweep(options: &str) -> Value {
    run(&format!("sweep -o - {options}")).exits(0).json()
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

fn plays_games(strategy: &str) -> bool {
    let (queue, wait) = strategy.split_once('/').unwrap();
    wait != "async" && !["std", "tokio", "fanring", "rtrb", "thingbuf"].contains(&queue)
}

/// Those that can play the games.
pub fn strategies() -> Vec<String> {
    let listing = run("strategies").exits(0).out;
    let first_words = listing.lines().filter_map(|line| line.split_whitespace().next());
    first_words.filter(|word| word.contains('/') && plays_games(word)).map(String::from).collect()
}
