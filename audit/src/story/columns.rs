//! Lays out a stepped story with a column for each thread, in the order in which things happened.

use unicode_width::UnicodeWidthStr;

use super::Story;
use crate::{
    interleaving::{Interleaving, Moment},
    scenario::Call,
};

/// The columns share this width, and wrap their text to fit.
const WIDTH: usize = 94;
const MOST_ROWS: usize = 40;

impl Story<'_> {
    pub(super) fn in_columns(&self, interleaving: &Interleaving) -> Vec<String> {
        let clients = self.scenario.clients.len();
        let mut rows = Vec::new();
        for (client, moment) in &interleaving.moments {
            rows.extend(self.lines_of(*client, moment).into_iter().map(|text| (*client, text)));
        }
        if let Some(spare @ 1..) = rows.len().checked_sub(MOST_ROWS) {
            let first = rows[0].0;
            rows.splice(..spare, [(first, format!("... {spare} earlier lines"))]);
        }
        let names: Vec<_> = (0..clients).map(|client| self.scenario.name_of(client)).collect();
        let width_of = |client: usize| {
            let texts = rows.iter().filter(|row| row.0 == client).map(|row| &row.1).chain([&names[client]]);
            texts.map(|text| text.width()).max().unwrap_or(0)
        };
        let mut widths: Vec<_> = (0..clients).map(width_of).collect();
        while widths.iter().sum::<usize>() + 3 * (clients - 1) > WIDTH {
            widths.iter_mut().max().into_iter().for_each(|widest| *widest -= 1);
        }
        let line = |texts: &dyn Fn(usize) -> String| {
            let cells: Vec<_> =
                (0..clients).map(|client| format!("{:1$}", texts(client), widths[client])).collect();
            cells.join(" | ").trim_end().to_owned()
        };
        let mut lines = vec![line(&|client| names[client].clone())];
        for (owner, text) in &rows {
            let options = textwrap::Options::new(widths[*owner]).subsequent_indent("    ");
            for part in textwrap::wrap(text, options) {
                lines.push(line(&|client| if client == *owner { part.to_string() } else { String::new() }));
            }
        }
        lines
    }

    fn lines_of(&self, client: usize, moment: &Moment) -> Vec<String> {
        vec![match moment {
            Moment::Begins { step, event } => return self.call_of(client, *step, *event),
            Moment::IsStoppedAt(place) => format!("  is preempted at {place}"),
            Moment::SleepsAt(place) => format!("  sleeps at {place}"),
            Moment::SpinsAt(place) => format!("  spins at {place}"),
            Moment::GoesOn => "  goes on".into(),
            Moment::Crashes => "  crashes".into(),
        }]
    }

    /// A call with its result, a line for each item of a batch. If the calls were lost in a crash, the script tells it.
    fn call_of(&self, client: usize, step: usize, event: usize) -> Vec<String> {
        let events = &self.fault.events;
        let first = events.partition_point(|event| event.client() < client) + event;
        let Some(begun) = events.get(first).filter(|event| event.client() == client) else {
            let call = self.scenario.clients[client].steps.get(step).map_or(Call::Drop, |step| step.call);
            return vec![self.spelled(call, "item")];
        };
        let is_of_the_call = |&index: &usize| {
            index == first
                || begun.call.is_a_batch()
                    && events[index].client == begun.client
                    && events[index].began == begun.began
        };
        let line = |index| {
            self.line(&events[index]) + if self.fault.culprits.contains(&index) { "  <--" } else { "" }
        };
        (first..events.len()).take_while(is_of_the_call).map(line).collect()
    }
}
