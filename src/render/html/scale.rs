//! Maps values to positions along a chart's axis.

/// One axis of a chart, linear or logarithmic, with its title and ticks.
pub struct Scale {
    /// The axis's title, with its unit.
    pub title: String,
    pub ticks: Vec<(f64, String)>,
    is_log: bool,
    ends: (f64, f64),
}

impl Scale {
    /// Makes a scale from ticks in rising order. The first and the last are its ends.
    pub fn ticked(title: impl Into<String>, is_log: bool, ticks: Vec<(f64, String)>) -> Scale {
        let end = |tick: Option<&(f64, String)>| tick.map_or(1.0, |tick| tick.0);
        Scale { title: title.into(), is_log, ends: (end(ticks.first()), end(ticks.last())), ticks }
    }

    /// A scale of shares, from 0 to 100.
    pub fn percent(title: impl Into<String>) -> Scale {
        Scale::ticked(
            title,
            false,
            [0, 25, 50, 75, 100].map(|percent| (percent.into(), percent.to_string())).into(),
        )
    }

    /// A log scale between round numbers that enclose `values`, all of them above 0.
    pub fn log(
        title: impl Into<String>,
        values: impl Iterator<Item = f64>,
        label: impl Fn(f64) -> String,
    ) -> Scale {
        let (low, high) = values
            .fold((f64::MAX, f64::MIN_POSITIVE), |(low, high), value| (low.min(value), high.max(value)));
        let low = low.min(high) * 0.98;
        let high = high * 1.02;
        let steps: &[f64] = if high / low < 200.0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = low.log10().floor() as i32..=high.log10().ceil() as i32;
        let round: Vec<_> =
            powers.flat_map(|power| steps.iter().map(move |step| step * 10f64.powi(power))).collect();
        let first = round.iter().rposition(|&tick| tick <= low).unwrap_or(0);
        let last = round.iter().position(|&tick| tick >= high).unwrap_or(round.len() - 1);
        Scale::ticked(
            title,
            true,
            round[first..=last].iter().map(|&tick| (tick, without_zeros(label(tick)))).collect(),
        )
    }

    /// Returns where `value` lies, from 0 at one end of the axis to 1 at the other.
    pub fn place(&self, value: f64) -> f64 {
        let [low, high, value] =
            [self.ends.0, self.ends.1, value].map(|value| if self.is_log { value.ln() } else { value });
        if high > low { (value - low) / (high - low) } else { 0.5 }
    }

    /// The places and labels of as many ticks as fit, when a label needs `room` of the axis.
    pub fn spaced_ticks(&self, room: impl Fn(&str) -> f64) -> Vec<(f64, &str)> {
        let mut kept: Vec<(f64, &str)> = Vec::new();
        for (value, label) in &self.ticks {
            let place = self.place(*value);
            if kept.last().is_none_or(|&(last, text)| place - last >= room(text).midpoint(room(label))) {
                kept.push((place, label));
            }
        }
        kept
    }
}

/// Shortens `1.00M` to `1M`.
fn without_zeros(label: String) -> String {
    let (digits, unit) = label.split_at(label.find(char::is_alphabetic).unwrap_or(label.len()));
    if digits.contains('.') {
        digits.trim_end_matches('0').trim_end_matches('.').to_owned() + unit
    } else {
        label
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use croupier_core::spec::number::amount;

    #[test]
    fn a_log_scale_has_round_ends_even_for_one_value() {
        let labels = |values: &[f64]| -> Vec<_> {
            Scale::log("", values.iter().copied(), amount).ticks.into_iter().map(|tick| tick.1).collect()
        };
        assert_eq!(labels(&[7e5, 3e6]), ["500k", "1M", "2M", "5M"]);
        assert_eq!(labels(&[100.0]), ["50", "100", "200"]);
        assert_eq!(labels(&[30.0, 9e4]), ["10", "100", "1k", "10k", "100k"]);
    }
}
