//! The `croupier` command.

#![forbid(unsafe_code)]

fn main() -> std::process::ExitCode {
    croupier::Harness::new().main()
}
