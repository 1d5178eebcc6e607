//! Parses counts such as `10k`, and lists such as `2,4,8` and `2..64x2`.

use super::limits::{CELLS, grouped};

const SUFFIXES: [(char, u32); 5] = [('k', 3), ('K', 3), ('M', 6), ('G', 9), ('T', 12)];

/// Reads `1000`, `1_000`, `1k`, `1.5M` or `1e6`.
pub fn count(text: &str) -> Result<u64, String> {
    let plain = text.trim().replace('_', "");
    let suffixed = |&(suffix, power): &(char, u32)| Some((plain.strip_suffix(suffix)?, power));
    let scientific = || {
        let (digits, power) = plain.split_once(['e', 'E'])?;
        Some((digits, power.parse().ok()?))
    };
    let (digits, power) = SUFFIXES.iter().find_map(suffixed).or_else(scientific).unwrap_or((&plain, 0));
    scaled(digits, 10u128.saturating_pow(power)).map_err(|error| match error {
        DecimalError::TooLarge => format!("`{text}` is too large; use a smaller number"),
        _ => format!("`{text}` is not a whole number of 0 or more; write it like 100, 10k or 1e6"),
    })
}

/// A `DecimalError` says why a decimal times its unit is not a `u64`.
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

/// A comma-separated list without its repeats. `expand` turns one item into its values.
pub fn expanded<T: PartialEq>(
    text: &str,
    expand: impl Fn(&str) -> Result<Vec<T>, String>,
) -> Result<Vec<T>, String> {
    let mut values = Vec::new();
    let is_thousands =
        |item: &str| item.starts_with('0') && item.bytes().take_while(u8::is_ascii_digit).count() == 3;
    if text.split(',').skip(1).any(is_thousands) {
        return Err(format!(
            "in `{text}` a comma separates the values of a list, and not thousands; write a thousand as 1000, 1_000 or 1k"
        ));
    }
    for item in text.split(',').map(str::trim) {
        if item.is_empty() {
            return Err("the list has an empty item; remove the spare comma".into());
        }
        for value in expand(item)? {
            if !values.contains(&value) {
                values.push(value);
            }
        }
        if values.len() as u64 > CELLS {
            return Err(too_long(text));
        }
    }
    Ok(values)
}

/// A list of counts and ranges, each value passed through `check`.
pub fn counts<T: PartialEq>(text: &str, check: impl Fn(u64) -> Result<T, String>) -> Result<Vec<T>, String> {
    expanded(text, |item| range(item)?.into_iter().map(&check).collect())
}

/// One count, an inclusive `2..8`, or a geometric `2..64x2`.
pub fn range(item: &str) -> Result<Vec<u64>, String> {
    let Some((from, rest)) = item.split_once("..") else {
        return Ok(vec![count(item)?]);
    };
    let (to, factor) = match rest.split_once('x') {
        Some((to, factor)) => (to, Some(count(factor)?)),
        None => (rest, None),
    };
    if from.is_empty() || to.is_empty() {
        return Err(format!("the range `{item}` needs both ends, like 2..8"));
    }
    let first = count(from)?;
    let last = count(to)?;
    if first > last {
        return Err(format!("the range `{item}` runs backwards; write {to}..{from}"));
    }
    match factor {
        None if last - first >= CELLS => Err(too_long(item)),
        None => Ok((first..=last).collect()),
        Some(factor) if factor < 2 || first == 0 => {
            Err(format!("the range `{item}` never grows; start at 1 or more, with a factor of 2 or more"))
        }
        Some(factor) => Ok(std::iter::successors(Some(first), |value| value.checked_mul(factor))
            .take_while(|&value| value <= last)
            .collect()),
    }
}

fn too_long(text: &str) -> String {
    format!(
        "`{text}` has more values than the limit of {} cells; step by a factor, like 2..64x2",
        grouped(CELLS)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_read_in_every_spelling() {
        for text in ["1500", "1_500", "1.5k", "15e2", " 1.5K "] {
            assert_eq!(count(text), Ok(1_500), "{text}");
        }
        for text in ["", "-1", "1.5", "k", "1e", "1e99", "1m", "٣", "1e4000000000", "NaN"] {
            assert!(count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn short_spellings_read_back() {
        assert_eq!([100, 10_000, 1_024, 2_000_000].map(short), ["100", "10k", "1024", "2M"]);
        assert_eq!(count(&short(3_000_000_000_000)), Ok(3_000_000_000_000));
    }

    #[test]
    fn lists_expand_and_drop_repeats() {
        assert_eq!(counts("2..4, 3,2..70x2", Ok), Ok(vec![2, 3, 4, 8, 16, 32, 64]));
    }

    #[test]
    fn bad_ranges_name_the_cause() {
        for (text, cause) in [
            ("8..2", "write 2..8"),
            ("1..1e15", "10,000 cells"),
            ("2..8x1", "never grows"),
            ("0..8x2", "never grows"),
            ("2..", "both ends"),
            ("2,,4", "empty item"),
            ("1,000", "not thousands"),
            ("16,1,024", "not thousands"),
            ("1,000..2,000", "not thousands"),
        ] {
            assert!(counts(text, Ok).unwrap_err().contains(cause), "{text}");
        }
    }
}
