//! Parses and prints numbers such as `10k`.

use anyhow::{Result, anyhow};

const SUFFIXES: [(char, u32); 5] = [('k', 3), ('K', 3), ('M', 6), ('G', 9), ('T', 12)];

/// Reads `1000`, `1_000`, `1k`, `1.5M` or `1e6`.
pub fn count(text: &str) -> Result<u64> {
    let plain = text.trim().replace('_', "");
    let suffixed = |&(suffix, power): &(char, u32)| Some((plain.strip_suffix(suffix)?, power));
    let scientific = || {
        let (digits, power) = plain.split_once(['e', 'E'])?;
        Some((digits, power.parse().ok()?))
    };
    let (digits, power) = SUFFIXES.iter().find_map(suffixed).or_else(scientific).unwrap_or((&plain, 0));
    scaled(digits, 10u128.saturating_pow(power)).map_err(|error| match error {
        DecimalError::TooLarge => anyhow!("`{text}` is too large; use a smaller number"),
        _ => anyhow!("`{text}` is not a whole number of 0 or more; write it like 100, 10k or 1e6"),
    })
}

/// Why a decimal times its unit is not a `u64`.
pub(super) enum DecimalError {
    NotANumber,
    Fractional,
    TooLarge,
}

/// The decimal `digits` times `unit`, exactly.
pub(super) fn scaled(digits: &str, unit: u128) -> Result<u64, DecimalError> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let joined = format!("{whole}{fraction}");
    if joined.is_empty() || !joined.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(DecimalError::NotANumber);
    }
    let product = joined.parse::<u128>().ok().and_then(|value| value.checked_mul(unit));
    let product = product.ok_or(DecimalError::TooLarge)?;
    let divisor = 10u128.checked_pow(fraction.len() as u32).ok_or(DecimalError::Fractional)?;
    if product % divisor != 0 {
        return Err(DecimalError::Fractional);
    }
    u64::try_from(product / divisor).map_err(|_| DecimalError::TooLarge)
}

/// The shortest spelling that `count` reads back.
pub fn short(value: u64) -> String {
    for (suffix, power) in SUFFIXES.into_iter().rev().filter(|&(suffix, _)| suffix != 'K') {
        let unit = 10u64.pow(power);
        if value >= unit && value.is_multiple_of(unit) {
            return format!("{}{suffix}", value / unit);
        }
    }
    value.to_string()
}

/// Formats a value to three digits with a suffix, such as `12.3M`.
pub fn amount(value: f64) -> String {
    let fits = |&&(_, scale): &&(&str, f64)| value >= scale * 0.9995;
    let (suffix, scale) = [("G", 1e9), ("M", 1e6), ("k", 1e3)].iter().find(fits).unwrap_or(&("", 1.0));
    format!("{}{suffix}", three_digits(value / scale))
}

/// Prints an amount of memory, which is known only to the kilobyte.
pub fn in_bytes(bytes: u64) -> String {
    if bytes < 999_500 { format!("{}kB", (bytes + 500) / 1_000) } else { amount(bytes as f64) + "B" }
}

/// Prints a ratio to three digits, and keeps two significant ones even when it is tiny.
pub fn factor(times: f64) -> String {
    if times < 0.0995 {
        format!("{times:.*}", (1.0 - times.log10().floor()).min(12.0) as usize)
    } else {
        three_digits(times)
    }
}

pub fn three_digits(value: f64) -> String {
    let decimals = [99.95, 9.995].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}

/// Prints `1234567` as `1,234,567`.
pub fn grouped(value: u64) -> String {
    match value {
        0..1_000 => value.to_string(),
        _ => format!("{},{:03}", grouped(value / 1_000), value % 1_000),
    }
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_read_in_every_spelling() {
        for text in ["1500", "1_500", "1.5k", "15e2", " 1.5K "] {
            assert_eq!(count(text).unwrap(), 1_500, "{text}");
        }
        for text in ["", "-1", "1.5", "k", "1e", "1e99", "1m", "٣", "1e4000000000", "NaN"] {
            assert!(count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn short_spellings_read_back() {
        assert_eq!([100, 10_000, 1_024, 2_000_000].map(short), ["100", "10k", "1024", "2M"]);
        assert_eq!(count(&short(3_000_000_000_000)).unwrap(), 3_000_000_000_000);
    }
}
