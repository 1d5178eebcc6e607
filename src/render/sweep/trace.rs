//! Writes a sweep's watched trials in Chrome's Trace Event Format, which Perfetto opens.

use std::io::{self, Write};

use croupier_core::{measure::timeline::Track, text::printable, workload::Case};
use serde_json::json;

const START: &str = r#"{"otherData":{"writer":"croupier"},"displayTimeUnit":"ns","traceEvents":["#;

/// Writes a process for each cell, and in it a thread for each track. Every trial starts at time 0.
pub fn write<'a>(
    cells: impl Iterator<Item = (&'a (Case, String), &'a Vec<Track>)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    out.write_all(START.as_bytes())?;
    let mut separator = "\n";
    let mut event = |out: &mut dyn Write, fields: std::fmt::Arguments| {
        write!(out, "{}{{{fields}}}", std::mem::replace(&mut separator, ",\n"))
    };
    // Viewers take a thread whose id is its process's for the main one, so no two ids are alike.
    let mut ids = 1..;
    for ((case, strategy), tracks) in cells {
        let pid = ids.next().unwrap_or(0);
        let name = json!(printable(&format!("{strategy} at {case}")));
        event(out, format_args!(r#""ph":"M","name":"process_name","pid":{pid},"args":{{"name":{name}}}"#))?;
        for (track, tid) in tracks.iter().zip(&mut ids) {
            let name = json!(track.name);
            let thread = format!(r#""pid":{pid},"tid":{tid}"#);
            event(out, format_args!(r#""ph":"M","name":"thread_name",{thread},"args":{{"name":{name}}}"#))?;
            for (start_ns, end_ns, activity) in track.spans() {
                // The format counts in microseconds. A span ends a nanosecond early, since a viewer drops one
                // that seems, after rounding, to overlap the next.
                let [ts, dur] = [start_ns, end_ns - start_ns - 1].map(|ns| ns as f64 / 1e3);
                let name = activity.name();
                event(out, format_args!(r#""ph":"X","name":"{name}",{thread},"ts":{ts},"dur":{dur}"#))?;
            }
        }
    }
    writeln!(out, "\n]}}")
}
