//! A story tells a fault in words that a maintainer can follow: the queue's shape, and each client's calls.

mod columns;

use croupier_core::{adapter::Shape, text::counted};
use serde::Serialize;

use crate::{
    event::{CallEvent, CallResult},
    finding::Fault,
    iteration::token_of,
    scenario::{Call, Client, ClientStep, Mode, Scenario, Side, Threading},
};

/// A short scenario's story shows this many calls on either side of each one that matters.
const CONTEXT: usize = 2;

/// A fault with the scenario that it showed in.
pub struct Story<'a> {
    pub scenario: &'a Scenario,
    pub fault: &'a Fault,
    /// The adapter is a `Queue`, so its calls are `try_push` and `try_pop`, and its items are tokens.
    pub is_queue: bool,
}

/// What one client did, a line for each call.
#[derive(Serialize)]
pub struct ClientCalls {
    pub name: String,
    pub calls: Vec<String>,
}

pub fn shape_text(Shape { senders, receivers, capacity, .. }: Shape) -> String {
    format!("{} and {}, {}", counted(senders, "sender"), counted(receivers, "receiver"), room_text(capacity))
}

fn room_text(capacity: Option<usize>) -> String {
    capacity.map_or("unbounded".into(), |capacity| format!("capacity {capacity}"))
}

impl Story<'_> {
    /// The whole story as one paragraph, with no final full stop.
    pub fn paragraph(&self) -> String {
        let Fault { kind, happened, expected, .. } = self.fault;
        let mut out =
            format!("{}. {happened} Expected: {expected} With {}", kind.description(), self.setting());
        for listing in self.calls_by_client() {
            out += &format!(". {}: {}", listing.name, listing.calls.join("; "));
        }
        out
    }

    /// The whole story, laid out in lines.
    pub fn lines(&self) -> Vec<String> {
        let Fault { kind, happened, expected, .. } = self.fault;
        let mut lines = vec![
            format!("fault:    {}", kind.description()),
            format!("happened: {happened}"),
            format!("expected: {expected}"),
            format!("shape:    {}", self.setting()),
        ];
        lines.extend(self.call_lines());
        lines
    }

    /// Each client's calls under its name, and then how to read them.
    pub fn call_lines(&self) -> Vec<String> {
        let in_a_list = |ClientCalls { name, calls }| {
            std::iter::once(name).chain(calls.into_iter().map(|call| format!("  {call}")))
        };
        let mut lines = match &self.fault.interleaving {
            Some(interleaving) => self.in_columns(interleaving),
            None => self.calls_by_client().into_iter().flat_map(in_a_list).collect(),
        };
        if !self.fault.events.is_empty() {
            lines.push(
                "Calls are numbered as they end: [3-5] began after call 3 had ended, and is call 5.".into(),
            );
        }
        lines
    }

    /// The queue's shape and the schedule.
    pub fn setting(&self) -> String {
        let scenario = self.scenario;
        let shape = match scenario.is_shared() {
            true => format!(
                "{} with both ends, {}",
                counted(scenario.senders, "thread"),
                room_text(scenario.capacity)
            ),
            false => shape_text(scenario.shape()),
        };
        let schedule = match scenario.schedule {
            Threading::OneThread => "taking turns on one thread",
            Threading::Threads => "each on its own thread",
            Threading::Preempted => "each on its own thread, while two other threads force preemptions",
            Threading::Stepped => "each on its own thread, run one at a time",
        };
        let earlier = if scenario.earlier > 0 {
            format!(", after {} had gone through", counted(scenario.earlier, "item"))
        } else {
            String::new()
        };
        let late = Side::BOTH.into_iter().filter_map(|side| {
            let count = Some(scenario.late_clients(side)).filter(|&count| count > 0)?;
            Some(format!(", and later {} by cloning", counted(count, &format!("more {}", side.role()))))
        });
        let unparks =
            if scenario.has_stray_unparks { ". Something else unparks the threads that wait" } else { "" };
        format!("{shape}{earlier}{}, {schedule}{unparks}", late.collect::<String>())
    }

    /// Each client's calls. A long scenario's story has only the clients that made a culprit call.
    pub fn calls_by_client(&self) -> Vec<ClientCalls> {
        let Fault { events, culprits, .. } = self.fault;
        let mut listings = Vec::new();
        for (index, client) in self.scenario.clients.iter().enumerate() {
            if self.scenario.long.is_some() && culprits.iter().all(|&call| events[call].client() != index) {
                continue;
            }
            let calls = if events.is_empty() { self.script(client) } else { self.calls_of(index) };
            listings.push(ClientCalls { name: self.scenario.name_of(index), calls });
        }
        listings
    }

    /// A client's calls, with the stretches that do not matter left out.
    fn calls_of(&self, client: usize) -> Vec<String> {
        let Fault { events, culprits, .. } = self.fault;
        let first = events.partition_point(|event| event.client() < client);
        let own: Vec<_> = (first..events.partition_point(|event| event.client() <= client)).collect();
        let mut landmarks: Vec<_> =
            culprits.iter().filter(|&&call| events[call].client() == client).collect();
        let mut context = 0;
        if self.scenario.long.is_none() {
            landmarks.extend(own.first().into_iter().chain(own.last()));
            context = CONTEXT;
        }
        let is_shown = |call: usize| landmarks.iter().any(|&&landmark| call.abs_diff(landmark) <= context);
        let mut lines = Vec::new();
        for stretch in own.chunk_by(|&a, &b| is_shown(a) == is_shown(b)) {
            if stretch.len() > 1 && !is_shown(stretch[0]) {
                lines.push(format!("... {} more calls", stretch.len()));
                continue;
            }
            for call in stretch {
                lines.push(self.line(&events[*call]) + if culprits.contains(call) { "  <--" } else { "" });
            }
        }
        lines
    }

    /// What a client was to do. This stands in for its calls when they were lost with their process.
    fn script(&self, client: &Client) -> Vec<String> {
        let mut lines = Vec::new();
        for step in &client.steps {
            let call = self.spelled(step.call, "item");
            lines.push(match step.times {
                1 => call,
                ClientStep::UNTIL_THE_END => call + ", until there is no more",
                times => format!("{call}, {times} times"),
            });
        }
        if client.laps > 1 {
            lines.push(format!("all that {} times", client.laps));
        }
        lines.push(
            if client.lingers { "drops its end when the others have done" } else { "drops its end" }.into(),
        );
        lines
    }

    /// One call with its ticks and its result.
    pub fn line(&self, event: &CallEvent) -> String {
        let item = match event.item {
            Some(id) if self.is_queue => format!("item {id} = {}", token_of(id)),
            Some(id) => format!("item {id}"),
            None => String::new(),
        };
        let result = match (event.result, event.call) {
            (CallResult::Open, _) => "has not returned".into(),
            (CallResult::Done, Call::Recv(_)) => item.clone(),
            (CallResult::Done, Call::Len | Call::PollLen) => "None".into(),
            (CallResult::Done, _) => "ok".into(),
            (CallResult::Refused, Call::Send(Mode::Timed { .. }) | Call::Recv(Mode::Timed { .. })) => {
                "timed out".into()
            }
            (CallResult::Refused, Call::Send(_)) => "refused".into(),
            (CallResult::Refused, _) => "empty".into(),
            (CallResult::Closed, _) => "closed".into(),
            (CallResult::Cancelled, _) => "pending".into(),
            (CallResult::Length(len), _) => len.to_string(),
            (CallResult::Garbled { token: Some(token) }, _) if self.is_queue => format!("garbage ({token})"),
            (CallResult::Garbled { .. }, _) => "garbage".into(),
        };
        let ended = if event.result == CallResult::Open { String::new() } else { event.ended.to_string() };
        format!("[{}-{ended}] {} -> {result}", event.began, self.spelled(event.call, &item))
    }

    /// A call as its adapter names it. `item` is the argument, if it is a send.
    pub fn spelled(&self, call: Call, item: &str) -> String {
        let (verb, item, mode) = match call {
            Call::Send(mode) => (if self.is_queue { "push" } else { "send" }, item, mode),
            Call::Recv(mode) => (if self.is_queue { "pop" } else { "recv" }, "", mode),
            Call::Len => return "len()".into(),
            Call::PollLen => return "len(), over and over".into(),
            Call::Clone => return "clones its end, and drops the clone".into(),
            Call::HandOver => return "clones its end for a thread that has none".into(),
            Call::Rest { micros } => return format!("sleeps for {micros} us"),
            Call::Drop => return "drops its end".into(),
        };
        match mode {
            Mode::Try => format!("try_{verb}({item})"),
            Mode::Retry => format!("try_{verb}({item}), until it succeeds"),
            Mode::Batch { size } if item.is_empty() => format!("try_{verb}_many({size})"),
            Mode::Batch { size } => format!("try_{verb}_many({size}), for {item}"),
            Mode::Blocking => format!("{verb}({item})"),
            Mode::Timed { micros } if item.is_empty() => format!("{verb}_timeout({micros} us)"),
            Mode::Timed { micros } => format!("{verb}_timeout({item}, {micros} us)"),
            Mode::Awaited { needless: 0 } => format!("{verb}_async({item}).await"),
            Mode::Awaited { needless } => {
                format!("{verb}_async({item}), polled up to {} unwoken", counted(needless, "more time"))
            }
            Mode::Cancelled { .. } => format!("{verb}_async({item}), polled once and dropped"),
        }
    }
}
