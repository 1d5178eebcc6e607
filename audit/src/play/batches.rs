//! An actor makes a channel's batch calls here. Each is logged as an event for each item, all with one beginning.

use std::collections::VecDeque;

use croupier_core::adapter::{End, Tracked};

use super::{actor::Actor, calls::HAS_CALLS};
use crate::{
    event::CallResult,
    scenario::{Call, Mode},
};

const GARBLED: CallResult = CallResult::Garbled { token: None };

impl Actor<'_> {
    /// Returns false if there is no point in making the call again.
    pub fn send_batch(&mut self, end: &mut End, size: u16) -> bool {
        let iteration = self.iteration;
        let ids: Vec<_> = (0..size).map_while(|_| iteration.claim_ids().next()).collect();
        let mut items: VecDeque<_> = ids.iter().map(|&id| iteration.new_item(id)).collect();
        let send = self.queue.batches.expect(HAS_CALLS).send;
        self.begin_call(Call::Send(Mode::Batch { size }), ids.first().copied());
        let sent = self.in_call(|| send(end, &mut items));
        let handed_back = items.iter().map(|item| iteration.identify(item));
        if !ids.get(sent..).is_some_and(|rest| rest.iter().copied().map(Some).eq(handed_back)) {
            self.end_call(GARBLED, ids.first().copied(), 0);
            return false;
        }
        let result = |index| if index < sent { CallResult::Done } else { CallResult::Refused };
        self.end_batch(ids.iter().enumerate().map(|(index, &id)| (result(index), Some(id))).collect());
        ids[..sent].iter().for_each(|&id| iteration.mark_sent(id, self.client));
        ids.len() == usize::from(size)
    }

    pub fn recv_batch(&mut self, end: &mut End, size: u16) -> bool {
        const OURS: u32 = 0xba7c;
        // The call must append, so there is something for it to leave alone.
        let mut items = vec![Tracked::bare(OURS)];
        let recv = self.queue.batches.expect(HAS_CALLS).recv;
        self.begin_call(Call::Recv(Mode::Batch { size }), None);
        let count = self.in_call(|| recv(end, &mut items, size.into()));
        let is_as_asked = count <= size.into() && items.len() == count + 1 && items[0].token() == OURS;
        let ids = is_as_asked.then(|| items[1..].iter().map(|item| self.iteration.identify(item)).collect());
        let Some(Some::<Vec<_>>(ids)) = ids else {
            self.end_call(GARBLED, None, 0);
            return false;
        };
        self.end_batch(ids.iter().map(|&id| (CallResult::Done, Some(id))).collect());
        ids.iter().for_each(|&id| self.iteration.mark_received(id));
        true
    }

    /// Ends the open call with the first of `outcomes`, and logs a copy of it for each of the others.
    fn end_batch(&self, outcomes: Vec<(CallResult, Option<u32>)>) {
        let (result, item) = outcomes.first().copied().unwrap_or((CallResult::Refused, None));
        self.end_call(result, item, 0);
        for &(result, item) in outcomes.iter().skip(1) {
            self.reopen_call();
            self.end_call(result, item, 0);
        }
    }
}
