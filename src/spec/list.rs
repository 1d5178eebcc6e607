//! Parses counts such as `10k`, and lists such as `2,4,8` and `2..64x2`.

use super::{
    duration::three_digits,
    limits::{CELLS, grouped},
};

const SUFFIXES: [(char, u32); 5] = [('k', 3), ('K', 3), ('M', 6), ('G', 9), ('T', 12)];

/// No range is followed further than this, which is beyond the limit on cells even after rounding makes repeats.
const MOST_STEPS: usize = 10 * CELLS as usize;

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

/// Formats a value to three digits with a suffix, such as `12.3M`.
pub fn amount(value: f64) -> String {
    let fits = |&&(_, scale): &&(&str, f64)| value >= scale * 0.9995;
    let (suffix, scale) = [("G", 1e9), ("M", 1e6), ("k", 1e3)].iter().find(fits).unwrap_or(&("", 1.0));
    format!("{}{suffix}", three_digits(value / scale))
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

/// One count, an inclusive `2..8`, a stepped `100k..300k+50k`, or a geometric `2..64x2` or `100k..1Mx1.5`.
pub fn range(item: &str) -> Result<Vec<u64>, String> {
    let Some((from, rest)) = item.split_once("..") else {
        return Ok(vec![count(item)?]);
    };
    // The plus sign of an exponent begins no step.
    let plus = rest.match_indices('+').map(|(at, _)| at).find(|&at| !rest[..at].ends_with(['e', 'E']));
    let (to, step) = rest.split_at(rest.find('x').or(plus).unwrap_or(rest.len()));
    if from.is_empty() || to.is_empty() {
        return Err(format!("the range `{item}` needs both ends, like 2..8"));
    }
    let first = count(from)?;
    let last = count(to)?;
    if first > last {
        return Err(format!("the range `{item}` runs backwards; write {to}..{from}"));
    }
    let never_grows = |remedy| Err(format!("the range `{item}` never grows; {remedy}"));
    let mut values: Vec<_> = match step.split_at_checked(1) {
        Some(("x", factor)) => match thousandths(factor)? {
            factor if factor <= 1_000 || first == 0 => {
                return never_grows("start at 1 or more, with a factor over 1");
            }
            factor => geometric(first, factor).take_while(|&value| value <= last).take(MOST_STEPS).collect(),
        },
        step => match step.map_or(Ok(1), |(_, step)| count(step))? {
            0 => return never_grows("step by 1 or more"),
            step => {
                (first..=last).step_by(usize::try_from(step).unwrap_or(usize::MAX)).take(MOST_STEPS).collect()
            }
        },
    };
    values.dedup();
    if values.len() as u64 > CELLS { Err(too_long(item)) } else { Ok(values) }
}

/// Reads a factor such as `2` or `1.5`.
fn thousandths(factor: &str) -> Result<u64, String> {
    let whole = count(factor).ok().map(|whole| whole.saturating_mul(1_000));
    whole
        .or(scaled(factor.trim(), 1_000).ok())
        .ok_or(format!("`{factor}` is no factor; write it like 2 or 1.5"))
}

/// `first` times each power of `thousandths` / 1000, to the nearest whole number.
fn geometric(first: u64, thousandths: u64) -> impl Iterator<Item = u64> {
    const FINE: u128 = 1_000_000_000;
    let next = move |fine: &u128| Some(fine.checked_mul(thousandths.into())? / 1_000);
    std::iter::successors(Some(u128::from(first) * FINE), next)
        .map_while(|fine| ((fine + FINE / 2) / FINE).try_into().ok())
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
        assert_eq!(counts("100k..220k+50k,1e+1..1e+2+90", Ok), Ok(vec![100_000, 150_000, 200_000, 10, 100]));
        assert_eq!(counts("1..6x1.5,100..121x1.1", Ok), Ok(vec![1, 2, 3, 5, 100, 110, 121]));
    }

    #[test]
    fn bad_ranges_name_the_cause() {
        for (text, cause) in [
            ("8..2", "write 2..8"),
            ("1..1e15", "10,000 cells"),
            ("2..8x1", "never grows"),
            ("0..8x2", "never grows"),
            ("2..8+0", "never grows"),
            ("2..8x0.5", "never grows"),
            ("2..8xx", "no factor"),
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
