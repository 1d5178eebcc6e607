//! Parses and prints durations such as `2us`, which are kept as whole nanoseconds.

use anyhow::{Context, Result, bail};

use super::number::{DecimalError, scaled, three_digits};

const SECOND: u64 = 1_000_000_000;
const UNITS: [(&str, u64); 6] =
    [("h", 3_600 * SECOND), ("min", 60 * SECOND), ("s", SECOND), ("ms", 1_000_000), ("us", 1_000), ("ns", 1)];
/// The longest duration. The longest sleep is 41 times its unit, and must fit in a `u64` of nanoseconds.
pub const LONGEST: std::time::Duration = std::time::Duration::from_hours(10_000);

pub fn parse(text: &str) -> Result<u64> {
    let text = text.trim();
    let (digits, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let unit = match unit {
        "" => bail!("`{text}` has no unit; add ns, us, ms, s, min or h, as in {text}ms"),
        "µs" | "μs" => "us",
        "m" => "min",
        other => other,
    };
    let unknown = || format!("`{text}` is not a duration; write a number and ns, us, ms, s, min or h");
    let &(_, scale) = UNITS.iter().find(|(name, _)| *name == unit).with_context(unknown)?;
    match scaled(digits.trim_end(), scale.into()) {
        Ok(ns) if u128::from(ns) <= LONGEST.as_nanos() => Ok(ns),
        Ok(_) | Err(DecimalError::TooLarge) => {
            bail!("`{text}` is too long; use {}h or less", LONGEST.as_secs() / 3_600)
        }
        Err(DecimalError::Fractional) => {
            bail!("`{text}` is finer than the clock; use whole nanoseconds")
        }
        Err(DecimalError::NotANumber) => bail!(unknown()),
    }
}

/// Prints a duration exactly, as reports save it: in the largest unit, up to seconds, that divides `ns`.
pub fn spell(ns: u64) -> String {
    let (unit, scale) = UNITS[2..].iter().find(|(_, scale)| ns.is_multiple_of(*scale)).unwrap_or(&UNITS[5]);
    format!("{}{unit}", ns / scale)
}

/// Prints a duration to three digits, with a unit.
pub fn rounded(ns: f64) -> String {
    let fits = |&&(unit, scale): &&(&str, u64)| ns >= scale as f64 * if unit == "min" { 2.0 } else { 0.9995 };
    match UNITS[..5].iter().find(fits) {
        Some((unit, scale)) => format!("{}{unit}", three_digits(ns / *scale as f64)),
        None => format!("{ns:.0}ns"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_duration_has_one_spelling() {
        for (text, spelled) in [("1000ns", "1us"), ("1.5ms", "1500us"), ("2 µs", "2us"), ("1min", "60s")] {
            assert_eq!(parse(text).map(spell).unwrap(), spelled);
        }
    }

    #[test]
    fn bad_durations_name_the_cause() {
        for (text, cause) in [
            ("5", "no unit"),
            ("5x", "not a duration"),
            ("-1s", "not a duration"),
            ("0.1ns", "finer"),
            ("99999h", "too long"),
        ] {
            assert!(parse(text).unwrap_err().to_string().contains(cause), "{text}");
        }
    }

    #[test]
    fn rounding_carries_into_the_next_unit() {
        assert_eq!(
            [38.0, 999.7, 12_340.0, 61e9, 150e9].map(rounded),
            ["38ns", "1.00us", "12.3us", "61.0s", "2.50min"]
        );
    }
}
