//! A stepped thread talks to its tracer through marks. Each is a system call that does nothing unless it is traced.

/// The answer to `Begin` when the tracer wants to be told of the call's end too. Any other answer is `GO`.
pub const RECORDED: u32 = 2;
pub const GO: u32 = 1;
/// No process has an id with this bit.
const IS_A_MARK: u32 = 1 << 30;

/// What a thread tells its tracer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mark {
    pub kind: MarkKind,
    /// For `Idle` from a caller, its last call succeeded. From any other thread, a fault has been found.
    pub flag: bool,
    /// Which of its client's steps it is taking, and which event in its log that is. Both stop at their largest value.
    pub step: u8,
    pub event: u8,
    /// The low bits of the count of calls that have ended.
    pub ticks: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum MarkKind {
    /// It has nothing to do until the answer says what.
    #[default]
    Idle,
    /// It is about to enter the queue's code, and `End` that it has left it.
    Begin,
    End,
    /// It waits for another thread, outside the queue.
    Pause,
}

impl Mark {
    /// The step of a client that is dropping its end.
    pub const DROPPING: u8 = 15;

    pub fn of(kind: MarkKind, flag: bool) -> Mark {
        Mark { kind, flag, ..Mark::default() }
    }

    fn encode(self) -> u32 {
        let Mark { kind, flag, step, event, ticks } = self;
        let fields = kind as u32
            | u32::from(flag) << 2
            | u32::from(step.min(Mark::DROPPING)) << 3
            | u32::from(event) << 7;
        IS_A_MARK | fields | u32::from(ticks & 0x7fff) << 15
    }

    pub fn decode(word: u32) -> Option<Mark> {
        (word & IS_A_MARK != 0).then(|| Mark {
            kind: [MarkKind::Idle, MarkKind::Begin, MarkKind::End, MarkKind::Pause][word as usize & 3],
            flag: word & 4 != 0,
            step: (word >> 3) as u8 & 15,
            event: (word >> 7) as u8,
            ticks: (word >> 15) as u16 & 0x7fff,
        })
    }

    /// Returns the tracer's answer, or `None` if there is no tracer.
    #[inline(never)]
    pub fn send(self) -> Option<u32> {
        #[cfg(target_os = "linux")]
        return rustix::process::getsid(rustix::process::Pid::from_raw(self.encode() as i32))
            .ok()
            .map(|answer| answer.as_raw_pid() as u32);
        #[cfg(not(target_os = "linux"))]
        None
    }
}

/// Runs `call`, which enters the queue's code. Its end is marked only if the tracer asked for that.
#[inline(always)]
pub fn ended_if_recorded<R>(is_recorded: bool, call: impl FnOnce() -> R) -> R {
    let result = call();
    if is_recorded {
        Mark::of(MarkKind::End, false).send();
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_reads_back_and_does_nothing_untraced() {
        let mark = Mark { kind: MarkKind::Pause, flag: true, step: 9, event: 255, ticks: 0x7abc };
        assert_eq!((Mark::decode(mark.encode()), Mark::decode(4_242), mark.send()), (Some(mark), None, None));
    }
}
