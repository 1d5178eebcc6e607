//! Parses lists such as `2,4,8` and `2..64x2`.

use anyhow::{Context, Result, anyhow, bail};

use super::{
    limits::CELLS,
    number::{count, grouped, scaled},
};

/// No range is followed further than this, which is beyond the limit on cells even after rounding makes repeats.
const MOST_STEPS: usize = 10 * CELLS as usize;

/// A comma-separated list without its repeats. `expand` turns one item into its values.
pub fn expanded<T: PartialEq>(text: &str, expand: impl Fn(&str) -> Result<Vec<T>>) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let is_thousands =
        |item: &str| item.starts_with('0') && item.bytes().take_while(u8::is_ascii_digit).count() == 3;
    if text.split(',').skip(1).any(is_thousands) {
        bail!(
            "in `{text}` a comma separates the values of a list, and not thousands; write a thousand as 1000, 1_000 or 1k"
        );
    }
    for item in text.split(',').map(str::trim) {
        if item.is_empty() {
            bail!("the list has an empty item; remove the spare comma");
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
pub fn counts<T: PartialEq>(text: &str, check: impl Fn(u64) -> Result<T>) -> Result<Vec<T>> {
    expanded(text, |item| range(item)?.into_iter().map(&check).collect())
}

/// One count, an inclusive `2..8`, a stepped `100k..300k+50k`, or a geometric `2..64x2` or `100k..1Mx1.5`.
pub fn range(item: &str) -> Result<Vec<u64>> {
    let Some((from, rest)) = item.split_once("..") else {
        return Ok(vec![count(item)?]);
    };
    // The plus sign of an exponent begins no step.
    let plus = rest.match_indices('+').map(|(at, _)| at).find(|&at| !rest[..at].ends_with(['e', 'E']));
    let (to, step) = rest.split_at(rest.find('x').or(plus).unwrap_or(rest.len()));
    if from.is_empty() || to.is_empty() {
        bail!("the range `{item}` needs both ends, like 2..8");
    }
    let first = count(from)?;
    let last = count(to)?;
    if first > last {
        bail!("the range `{item}` runs backwards; write {to}..{from}");
    }
    let never_grows = |remedy| Err(anyhow!("the range `{item}` never grows; {remedy}"));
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
fn thousandths(factor: &str) -> Result<u64> {
    let whole = count(factor).ok().map(|whole| whole.saturating_mul(1_000));
    whole
        .or(scaled(factor.trim(), 1_000).ok())
        .with_context(|| format!("`{factor}` is no factor; write it like 2 or 1.5"))
}

/// `first` times each power of `thousandths` / 1000, to the nearest whole number.
fn geometric(first: u64, thousandths: u64) -> impl Iterator<Item = u64> {
    const FINE: u128 = 1_000_000_000;
    let next = move |fine: &u128| Some(fine.checked_mul(thousandths.into())? / 1_000);
    std::iter::successors(Some(u128::from(first) * FINE), next)
        .map_while(|fine| ((fine + FINE / 2) / FINE).try_into().ok())
}

fn too_long(text: &str) -> anyhow::Error {
    anyhow!(
        "`{text}` has more values than the limit of {} cells; step by a factor, like 2..64x2",
        grouped(CELLS)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_expand_and_drop_repeats() {
        assert_eq!(counts("2..4, 3,2..70x2", Ok).unwrap(), vec![2, 3, 4, 8, 16, 32, 64]);
        assert_eq!(
            counts("100k..220k+50k,1e+1..1e+2+90", Ok).unwrap(),
            vec![100_000, 150_000, 200_000, 10, 100]
        );
        assert_eq!(counts("1..6x1.5,100..121x1.1", Ok).unwrap(), vec![1, 2, 3, 5, 100, 110, 121]);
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
            assert!(counts(text, Ok).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
