//! Shows repeated measurements in one cell of a table.

/// The median, and in brackets the range.
pub fn spread(values: impl Iterator<Item = f64>, digits: usize) -> String {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let [low, middle, high] = [0, values.len() / 2, values.len() - 1].map(|place| values[place]);
    format!("{middle:.digits$} ({low:.digits$} to {high:.digits$})")
}
