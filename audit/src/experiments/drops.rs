//! Experiments with the drops of queued items.

use std::{
    cell::Cell,
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
};

use croupier_core::adapter::{ITEM_DROP_HOOK, in_queue, queue_panicked};

use super::lab::{Lab, OpenChannel};
use crate::finding::{Fault, Note};

const ITEMS: usize = 4;

type Use<'a> = Box<dyn Fn(&mut OpenChannel) + 'a>;

/// Opens a channel with up to `ITEMS` in it, after `earlier` have gone through.
fn filled(lab: &Lab, earlier: usize) -> Option<OpenChannel> {
    let mut channel = lab.open()?;
    for _ in 0..earlier {
        lab.send(&mut *channel.senders[0]);
        lab.receive(&mut *channel.receivers[0]);
    }
    let sent = (0..ITEMS).filter(|_| lab.send(&mut *channel.senders[0])).count();
    lab.say(format!("{earlier} items go through, and {sent} more are sent"));
    Some(channel)
}

pub fn kept_items(lab: &Lab) -> Result<(), Fault> {
    let Some(mut channel) = filled(lab, 0) else { return Ok(()) };
    lab.say("the receiver drops its end");
    let has_items = lab.copies().0 > 0;
    in_queue!(channel.receivers.clear());
    if has_items {
        lab.note(Note::KeepsItems, lab.copies().0 > 0);
    }
    Ok(())
}

/// After the panic a queue may leak, refuse or panic again. It may only not drop an item twice.
pub fn panicking(lab: &Lab) -> Result<(), Fault> {
    thread_local!(static DROPS_UNTIL_A_PANIC: Cell<u32> = const { Cell::new(0) });
    ITEM_DROP_HOOK.set(|| {
        if DROPS_UNTIL_A_PANIC.replace(DROPS_UNTIL_A_PANIC.get().saturating_sub(1)) == 1 {
            // This form of panic prints nothing.
            resume_unwind(Box::new("an item's drop"));
        }
    });
    let queue = &lab.queue;
    let mut uses: Vec<(&str, Use)> = vec![
        ("the receiver drops its end", Box::new(|ends| ends.receivers.clear())),
        ("the sender drops its end", Box::new(|ends| ends.senders.clear())),
        (
            "try_recv and try_send, in turn",
            Box::new(|ends| {
                (0..ITEMS)
                    .for_each(|_| _ = (lab.receive(&mut *ends.receivers[0]), lab.send(&mut *ends.senders[0])))
            }),
        ),
    ];
    if let Some(calls) = queue.batches {
        let in_batches = move |ends: &mut OpenChannel| {
            (calls.recv)(&mut *ends.receivers[0], &mut Vec::new(), ITEMS);
            (calls.send)(&mut *ends.senders[0], &mut VecDeque::from_iter((0..ITEMS).map(|_| lab.item())));
        };
        uses.push(("try_recv_many(4), and then try_send_many(4)", Box::new(in_batches)));
    }
    for (name, call) in &uses {
        // From an offset of 2, the items lie across the wrap of a ring of 4.
        for (earlier, nth) in
            [0, 2].into_iter().flat_map(|earlier| (1..=ITEMS as u32).map(move |nth| (earlier, nth)))
        {
            let Some(mut channel) = filled(lab, earlier) else { return Ok(()) };
            lab.say(format!("from here on, drop number {nth} of an item panics, and each panic is caught"));
            lab.say(*name);
            lab.say("the ends that are left are dropped");
            DROPS_UNTIL_A_PANIC.set(nth);
            let _ = catch_unwind(AssertUnwindSafe(|| call(&mut channel)));
            while let Some(end) = channel.senders.pop().or_else(|| channel.receivers.pop()) {
                let _ = catch_unwind(AssertUnwindSafe(|| drop(end)));
            }
            DROPS_UNTIL_A_PANIC.set(0);
            // Those panics are not to be blamed on the queue later.
            queue_panicked();
            lab.check_drops()?;
        }
    }
    Ok(())
}
