//! A log is refused for the first thing that is wrong with it, which these types describe.

use std::fmt;

/// Why a log was refused, and at which line, counted from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct LogError {
    pub line: u64,
    pub kind: LogErrorKind,
}

/// A log is refused in one of these three ways.
#[derive(Clone, Debug, PartialEq)]
pub enum LogErrorKind {
    /// The log shows play that breaks `rule`.
    Illegal { rule: &'static str, expected: String, found: String },
    /// The log ends before its game does.
    CutShort { expected: String },
    /// The log cannot be followed, so its game may or may not be legal.
    NotUnderstood(String),
}

impl fmt::Display for LogErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            LogErrorKind::Illegal { rule, expected, found } => {
                write!(f, "illegal: {rule}: expected {expected}, found {found}")
            }
            LogErrorKind::CutShort { expected } => {
                write!(f, "cut short: expected {expected}, found the end of the log")
            }
            LogErrorKind::NotUnderstood(why) => write!(f, "not understood: {why}"),
        }
    }
}

/// Returns `LogErrorKind::Illegal` from the calling function unless the condition holds. The expected and
/// found texts are formatted only then.
macro_rules! require {
    ($holds:expr, $rule:expr, $expected:literal, $found:literal) => {
        if !$holds {
            return Err($crate::verify::LogErrorKind::Illegal {
                rule: $rule,
                expected: format!($expected),
                found: format!($found),
            });
        }
    };
}
pub(super) use require;
