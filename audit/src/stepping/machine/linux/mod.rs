//! Runs traced threads with `ptrace`. Each is resumed so that its next system call stops it and is not made.

mod instructions;
mod kernel;
mod memory;
mod symbols;

use std::{collections::HashMap, time::Duration};

use nix::{
    errno::Errno,
    libc::{ENOSYS, user_regs_struct},
    sys::{
        ptrace::{self, Options},
        signal::{SigEvent, SigevNotify, Signal, kill},
        timer::{Expiration, Timer, TimerSetTimeFlags},
        wait::{WaitPidFlag, WaitStatus, waitpid},
    },
    time::ClockId,
    unistd::{Pid, gettid},
};
use rustix::{
    process::{TimeStampCounterReadability, set_time_stamp_counter_readability},
    thread::{CpuSet, sched_setaffinity},
};

use self::{
    instructions::Instructions,
    kernel::{Handling, Kernel},
    memory::Memory,
};
use super::{Alertness, Pace, Recording, Stop};
use crate::{
    interleaving::Point,
    marks::{GO, MarkKind},
    stepping::StepError,
};

pub use symbols::Symbols;

/// A process ignores this signal, so only the tracer sees it.
const TICK: Signal = Signal::SIGURG;
/// A turn is recorded for at most this many instructions. An unoptimised build takes many more.
const MOST_STEPS: u32 = if cfg!(debug_assertions) { 12_000 } else { 2_000 };
/// Of one instruction's executions in a turn, the first this many are accesses, and the last.
const FIRST_REPEATS: u32 = 2;
/// A turn that makes this many system calls, none of which ends it, is a spin too.
const MOST_SILENT_CALLS: u32 = 200;
const SYSCALL_BYTES: u64 = 2;

/// Makes the calling thread trap when it reads the time-stamp counter, and at each timer tick for which it runs.
/// The timer is returned, and must be kept.
pub fn set_traps() -> impl Sized {
    // If this is refused, a reading is still noticed in the turns that are recorded.
    let _ = set_time_stamp_counter_readability(TimeStampCounterReadability::RaiseSIGSEGV);
    let event =
        SigEvent::new(SigevNotify::SigevThreadId { signal: TICK, thread_id: gettid().as_raw(), si_value: 0 });
    let mut timer = Timer::new(ClockId::CLOCK_THREAD_CPUTIME_ID, event).expect("a thread may time itself");
    let every = Expiration::Interval(Duration::from_millis(2).into());
    timer.set(every, TimerSetTimeFlags::empty()).expect("the interval is valid");
    timer
}

/// It must stay on the thread that attached it. Dropping it kills the worker.
pub struct Machine {
    process: Pid,
    threads: Vec<Tracee>,
    /// How many threads the worker has that never call the queue.
    untraced: usize,
    memory: Memory,
    kernel: Kernel,
    instructions: Instructions,
}

struct Tracee {
    id: Pid,
    /// The result of the system call at which it is stopped.
    result: Option<i64>,
    is_in_the_queue: bool,
}

/// One stop of a thread, as the kernel reports it.
enum Trap {
    Syscall,
    /// A step or a breakpoint.
    Debug,
    Tick,
    Fatal(Signal),
    Other,
}

impl From<Errno> for StepError {
    fn from(_: Errno) -> StepError {
        StepError::GaveUp
    }
}

impl From<std::io::Error> for StepError {
    fn from(_: std::io::Error) -> StepError {
        StepError::GaveUp
    }
}

fn refused(error: impl std::fmt::Display) -> StepError {
    StepError::Unsupported(format!("this system does not let the audit trace its worker ({error})"))
}

impl Machine {
    pub const OBSTACLE: Option<&str> = None;

    /// Stops each of `threads`, which must be in `await_tracer`. With `cpu`, they and this thread move there.
    pub fn attach(
        process: u32,
        threads: &[u32],
        untraced: usize,
        cpu: Option<usize>,
    ) -> Result<Machine, StepError> {
        let mut machine = Machine {
            process: Pid::from_raw(process as i32),
            threads: Vec::new(),
            untraced,
            memory: Memory::open(process, threads[0]).map_err(refused)?,
            kernel: Kernel::new(process, threads.len()),
            instructions: Instructions::default(),
        };
        for &id in threads {
            let id = Pid::from_raw(id as i32);
            ptrace::seize(id, Options::PTRACE_O_EXITKILL | Options::PTRACE_O_TRACESYSGOOD)
                .map_err(refused)?;
            machine.threads.push(Tracee { id, result: None, is_in_the_queue: false });
            ptrace::interrupt(id).map_err(refused)?;
            wait(id)?;
        }
        machine.memory.divert_the_clock().map_err(refused)?;
        if let Some(cpu) = cpu {
            let mut mask = CpuSet::new();
            mask.set(cpu);
            // A stop costs least when both sides share a CPU. It still works if they may not.
            for id in threads.iter().map(|&id| rustix::thread::Pid::from_raw(id as i32)).chain([None]) {
                let _ = sched_setaffinity(id, &mask);
            }
        }
        Ok(machine)
    }

    /// Lets every thread go. One that is stopped at a mark gets no answer, and so ends.
    pub fn detach(&mut self) -> Result<(), StepError> {
        while let Some(tracee) = self.threads.last() {
            ptrace::detach(tracee.id, None)?;
            self.threads.pop();
        }
        Ok(())
    }

    /// Sets the answer to the mark at which `thread` is stopped.
    pub fn answer(&mut self, thread: usize, answer: u32) {
        self.threads[thread].result = Some(answer.into());
    }

    pub fn alertness(&self, thread: usize) -> Alertness {
        self.kernel.alertness(thread)
    }

    pub fn pass_time(&mut self, ns: u64) {
        self.kernel.pass_time(ns);
    }

    /// A thread that is not traced could wake one that the tracer holds asleep, which would look like a hang.
    pub fn check_for_own_threads(&self) -> Result<(), StepError> {
        match std::fs::read_dir(format!("/proc/{}/task", self.process))?.count() {
            count if count > self.threads.len() + self.untraced => Err(kernel::has_own_threads()),
            _ => Ok(()),
        }
    }

    /// Gives `thread` one turn. It must not be asleep with no deadline.
    pub fn run(&mut self, thread: usize, mut pace: Pace) -> Result<Stop, StepError> {
        if let Some(result) = self.kernel.wake_up(thread) {
            self.threads[thread].result = Some(result);
        }
        let id = self.threads[thread].id;
        let mut has_ticked = false;
        let mut silent_calls = 0;
        let mut counts = Counts::default();
        let stop = loop {
            if let Some(result) = self.threads[thread].result.take() {
                let rax = std::mem::offset_of!(user_regs_struct, rax);
                ptrace::write_user(id, std::ptr::without_provenance_mut(rax), result)?;
            }
            let trap = match &mut pace {
                Pace::Recorded(recording)
                    if self.threads[thread].is_in_the_queue && counts.steps < MOST_STEPS =>
                {
                    self.step(id, recording, &mut counts)?
                }
                Pace::Until(point) => match self.run_to(id, point)? {
                    None => break Stop::Reached,
                    Some(trap) => trap,
                },
                _ => resume(id)?,
            };
            match trap {
                Trap::Syscall => match self.syscall(thread)? {
                    Some(stop) => break stop,
                    None if silent_calls == MOST_SILENT_CALLS => break Stop::Spun,
                    None => (has_ticked, silent_calls) = (false, silent_calls + 1),
                },
                Trap::Tick if has_ticked => break Stop::Spun,
                Trap::Tick => has_ticked = true,
                Trap::Fatal(signal) => match self.instructions.effect(&self.memory, &ptrace::getregs(id)?) {
                    Err(unrepeatable @ StepError::Unsupported(_)) => return Err(unrepeatable),
                    _ => break Stop::Crashed(format!("died of {signal}")),
                },
                Trap::Debug => has_ticked = false,
                Trap::Other => {}
            }
        };
        if let Pace::Recorded(recording) = pace {
            recording
                .accesses
                .retain(|point| point.nth <= FIRST_REPEATS || point.nth == counts.executions[&point.address]);
        }
        Ok(stop)
    }

    /// Notes the instruction that the thread is about to execute, and executes it.
    fn step(&mut self, id: Pid, recording: &mut Recording, counts: &mut Counts) -> Result<Trap, StepError> {
        let registers = ptrace::getregs(id)?;
        counts.steps += 1;
        // A signal or a repeated string instruction leaves the thread where it was.
        if std::mem::replace(&mut counts.last_rip, registers.rip) != registers.rip {
            let effect = self.instructions.effect(&self.memory, &registers)?;
            counts.count(registers.rsp, effect.is_atomic, recording);
            if let Some(address) = self.memory.address_in_the_file(registers.rip) {
                let nth = counts.executions.entry(address).or_default();
                *nth += 1;
                recording.path = (recording.path ^ address).wrapping_mul(0x100_0000_01b3);
                recording.accesses.extend(effect.is_shared.then_some(Point { address, nth: *nth }));
            }
        }
        ptrace::sysemu_step(id, None)?;
        wait(id)
    }

    /// Runs to the point, or gives the trap that came first and counts the point down by the times that it was passed.
    fn run_to(&mut self, id: Pid, point: &mut Point) -> Result<Option<Trap>, StepError> {
        loop {
            let breakpoint = self.memory.set_breakpoint(point.address)?;
            let trap = resume(id);
            let rip = self.memory.clear(breakpoint)?;
            match trap? {
                Trap::Debug => {}
                other => return Ok(Some(other)),
            }
            ptrace::setregs(id, user_regs_struct { rip, ..ptrace::getregs(id)? })?;
            if point.nth <= 1 {
                return Ok(None);
            }
            point.nth -= 1;
            while ptrace::getregs(id)?.rip == rip {
                ptrace::sysemu_step(id, None)?;
                if let fatal @ Trap::Fatal(_) = wait(id)? {
                    return Ok(Some(fatal));
                }
            }
        }
    }

    /// Handles the system call at which `thread` has stopped. `None` if its turn goes on.
    fn syscall(&mut self, thread: usize) -> Result<Option<Stop>, StepError> {
        let tracee = &mut self.threads[thread];
        let registers = ptrace::getregs(tracee.id)?;
        match self.kernel.handle(thread, &registers, &self.memory)? {
            Handling::Real => return make_for_real(tracee.id, registers),
            Handling::Silent(result) => tracee.result = Some(result),
            Handling::Stops(result, stop) => {
                tracee.result = Some(result);
                return Ok(Some(stop));
            }
            Handling::Mark(mark) => {
                tracee.result = Some(GO.into());
                tracee.is_in_the_queue = mark.kind != MarkKind::End && mark.kind != MarkKind::Pause;
                return Ok((mark.kind != MarkKind::End).then_some(Stop::Marked(mark)));
            }
        }
        Ok(None)
    }
}

/// What a recording has counted so far in one turn.
#[derive(Default)]
struct Counts {
    steps: u32,
    last_rip: u64,
    executions: HashMap<u64, u32>,
    /// The highest stack pointer, which is that of the frame which calls the queue.
    caller_rsp: u64,
    /// Since the thread was last in that frame.
    instructions: u32,
    atomic_updates: u32,
}

impl Counts {
    fn count(&mut self, rsp: u64, is_atomic: bool, recording: &mut Recording) {
        if rsp >= self.caller_rsp {
            (self.caller_rsp, self.instructions, self.atomic_updates) = (rsp, 0, 0);
            return;
        }
        self.instructions += 1;
        self.atomic_updates += u32::from(is_atomic);
        if self.instructions > recording.instructions {
            (recording.instructions, recording.atomic_updates) = (self.instructions, self.atomic_updates);
        }
    }
}

fn resume(id: Pid) -> Result<Trap, StepError> {
    ptrace::sysemu(id, None)?;
    wait(id)
}

/// No signal is ever passed on. Those that would end the process are reported in its place.
fn wait(id: Pid) -> Result<Trap, StepError> {
    use Signal::*;
    loop {
        return Ok(match waitpid(id, Some(WaitPidFlag::__WALL)) {
            Err(Errno::EINTR) => continue,
            Ok(WaitStatus::PtraceSyscall(_)) => Trap::Syscall,
            Ok(WaitStatus::Stopped(_, SIGTRAP)) => Trap::Debug,
            Ok(WaitStatus::Stopped(_, TICK)) => Trap::Tick,
            Ok(WaitStatus::Stopped(_, signal @ (SIGSEGV | SIGBUS | SIGILL | SIGFPE | SIGABRT))) => {
                Trap::Fatal(signal)
            }
            Ok(WaitStatus::Stopped(..) | WaitStatus::PtraceEvent(..)) => Trap::Other,
            _ => return Err(StepError::GaveUp),
        });
    }
}

/// Has a thread execute again the system call that was just skipped, and lets that through.
fn make_for_real(id: Pid, registers: user_regs_struct) -> Result<Option<Stop>, StepError> {
    ptrace::setregs(
        id,
        user_regs_struct { rip: registers.rip - SYSCALL_BYTES, rax: registers.orig_rax, ..registers },
    )?;
    let mut has_entered = false;
    loop {
        ptrace::syscall(id, None)?;
        match wait(id)? {
            Trap::Fatal(signal) => return Ok(Some(Stop::Crashed(format!("died of {signal}")))),
            Trap::Syscall if has_entered => return Ok(None),
            // The call that was skipped reports its end first.
            Trap::Syscall => {
                let now = ptrace::getregs(id)?;
                has_entered = now.rip == registers.rip && now.rax as i64 == -i64::from(ENOSYS);
            }
            _ => {}
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        let _ = kill(self.process, Signal::SIGKILL);
        // The process cannot be reaped until its tracer has reaped each thread.
        for tracee in &self.threads {
            while wait(tracee.id).is_ok() {}
        }
    }
}
