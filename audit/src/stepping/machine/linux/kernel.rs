//! Answers the system calls that would let a schedule play differently a second time: futexes, sleeps, yields, the
//! clock and random bytes. Those that cannot wait are passed on, and any other ends the stepping.

use croupier_core::os;
use nix::libc::{self, user_regs_struct};

use super::memory::Memory;
use crate::{
    marks::Mark,
    stepping::{
        StepError,
        machine::{Alertness, Stop},
    },
};

const SECOND_NS: u64 = 1_000_000_000;
/// The made-up clock starts later than any real one, so that it never seems to go back.
const START_NS: u64 = (1 << 32) * SECOND_NS;
/// Each reading takes this long, so that a spin which goes by the clock soon ends.
const READING_NS: u64 = 5_000;
/// A sleep with a longer limit than this is taken to have none.
const LONGEST_SLEEP_NS: u64 = 3_600 * SECOND_NS;
const MEMBARRIER_PRIVATE_EXPEDITED: u64 = 8;

/// What is done with a system call.
pub enum Handling {
    Real,
    /// It gets this result, and the thread's turn goes on.
    Silent(i64),
    /// It gets this result, and ends the turn.
    Stops(i64, Stop),
    Mark(Mark),
}

pub struct Kernel {
    process: u32,
    now_ns: u64,
    /// For each thread.
    sleeps: Vec<Option<Sleep>>,
    sleeps_begun: u64,
    /// The mask of CPUs that the worker had before its threads were pinned, which a crate may count.
    cpu_mask: Vec<u8>,
}

struct Sleep {
    /// The futex, or `None` for a plain sleep.
    address: Option<u64>,
    until_ns: Option<u64>,
    /// A futex wakes its sleepers in this order.
    number: u64,
}

pub fn has_own_threads() -> StepError {
    StepError::Unsupported(
        "the queue or its program has threads of its own, which the audit cannot schedule".into(),
    )
}

fn error(number: i32) -> i64 {
    -i64::from(number)
}

impl Kernel {
    pub fn new(process: u32, threads: usize) -> Kernel {
        let mut cpu_mask = vec![0; 128];
        for cpu in os::allowed_cpus().unwrap_or_default() {
            cpu_mask.get_mut(cpu / 8).into_iter().for_each(|byte| *byte |= 1 << (cpu % 8));
        }
        Kernel {
            process,
            now_ns: START_NS,
            sleeps: (0..threads).map(|_| None).collect(),
            sleeps_begun: 0,
            cpu_mask,
        }
    }

    pub fn alertness(&self, thread: usize) -> Alertness {
        match &self.sleeps[thread] {
            None => Alertness::Awake,
            Some(sleep) => sleep.until_ns.map_or(Alertness::Asleep, Alertness::AsleepUntil),
        }
    }

    pub fn pass_time(&mut self, ns: u64) {
        self.now_ns += ns;
    }

    /// Lets a sleeper's time run out. Returns the result of its call, or `None` if it was awake.
    pub fn wake_up(&mut self, thread: usize) -> Option<i64> {
        let sleep = self.sleeps[thread].take()?;
        self.now_ns = self.now_ns.max(sleep.until_ns.unwrap_or(0));
        Some(if sleep.address.is_some() { error(libc::ETIMEDOUT) } else { 0 })
    }

    pub fn handle(
        &mut self,
        thread: usize,
        registers: &user_regs_struct,
        memory: &Memory,
    ) -> Result<Handling, StepError> {
        let arguments @ [first, second, third, ..] =
            [registers.rdi, registers.rsi, registers.rdx, registers.r10];
        Ok(match registers.orig_rax as i64 {
            libc::SYS_getsid => Mark::decode(first as u32).map_or(Handling::Real, Handling::Mark),
            libc::SYS_futex => self.futex(thread, arguments, registers.r9 as u32, memory)?,
            libc::SYS_sched_yield => Handling::Stops(0, Stop::Polled),
            libc::SYS_clock_gettime => {
                self.now_ns += READING_NS;
                memory.write(
                    second,
                    [self.now_ns / SECOND_NS, self.now_ns % SECOND_NS].map(u64::to_ne_bytes).as_flattened(),
                )?;
                Handling::Stops(0, Stop::Polled)
            }
            libc::SYS_nanosleep => self.sleep(thread, None, read_time(memory, first)?, false),
            libc::SYS_clock_nanosleep => {
                self.sleep(thread, None, read_time(memory, third)?, second as i32 & libc::TIMER_ABSTIME != 0)
            }
            libc::SYS_getrandom => {
                let bytes = second.min(256);
                memory.write(first, &vec![0x5a; bytes as usize])?;
                Handling::Silent(bytes as i64)
            }
            libc::SYS_sched_getaffinity => {
                let mask = &self.cpu_mask[..self.cpu_mask.len().min(second as usize)];
                memory.write(third, mask)?;
                Handling::Silent(mask.len() as i64)
            }
            // With one thread running at a time, every store is already seen by all.
            libc::SYS_membarrier if first == MEMBARRIER_PRIVATE_EXPEDITED => Handling::Silent(0),
            // The sleep in which the thread was found.
            libc::SYS_restart_syscall => Handling::Silent(0),
            libc::SYS_exit_group | libc::SYS_exit => {
                Handling::Stops(0, Stop::Crashed(format!("exited with code {}", first as i32)))
            }
            libc::SYS_clone | libc::SYS_clone3 => return Err(has_own_threads()),
            libc::SYS_write | libc::SYS_writev if first <= libc::STDERR_FILENO as u64 => Handling::Real,
            libc::SYS_read | libc::SYS_write | libc::SYS_writev if self.is_a_plain_file(first) => {
                Handling::Real
            }
            number if NEVER_WAIT.contains(&number) => Handling::Real,
            number => {
                return Err(StepError::Unsupported(format!(
                    "it makes system call {number}, which the audit cannot schedule"
                )));
            }
        })
    }

    fn is_a_plain_file(&self, descriptor: u64) -> bool {
        std::fs::metadata(format!("/proc/{}/fd/{descriptor}", self.process)).is_ok_and(|file| file.is_file())
    }

    fn futex(
        &mut self,
        thread: usize,
        [address, operation, value, limit]: [u64; 4],
        bitset: u32,
        memory: &Memory,
    ) -> Result<Handling, StepError> {
        Ok(match operation as i32 & libc::FUTEX_CMD_MASK {
            libc::FUTEX_WAIT_BITSET | libc::FUTEX_WAKE_BITSET if bitset != u32::MAX => {
                return Err(StepError::Unsupported(
                    "it uses futex bitsets, which the audit cannot schedule".into(),
                ));
            }
            libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET
                if u32::from_ne_bytes(memory.read(address)?) != value as u32 =>
            {
                Handling::Stops(error(libc::EAGAIN), Stop::Polled)
            }
            libc::FUTEX_WAIT => self.sleep(thread, Some(address), read_time(memory, limit)?, false),
            libc::FUTEX_WAIT_BITSET => self.sleep(thread, Some(address), read_time(memory, limit)?, true),
            libc::FUTEX_WAKE | libc::FUTEX_WAKE_BITSET => {
                let is_here = |sleep: &&mut Option<Sleep>| {
                    sleep.as_ref().is_some_and(|sleep| sleep.address == Some(address))
                };
                let mut sleepers: Vec<_> = self.sleeps.iter_mut().filter(is_here).collect();
                sleepers.sort_by_key(|sleep| sleep.as_ref().map(|sleep| sleep.number));
                let woken = sleepers.into_iter().take(value as u32 as usize).map(Option::take).count();
                Handling::Stops(woken as i64, Stop::Called)
            }
            other => {
                return Err(StepError::Unsupported(format!(
                    "it uses futex operation {other}, which the audit cannot schedule"
                )));
            }
        })
    }

    fn sleep(
        &mut self,
        thread: usize,
        address: Option<u64>,
        limit_ns: Option<u64>,
        is_absolute: bool,
    ) -> Handling {
        let until_ns = limit_ns.map(|ns| if is_absolute { ns } else { ns.saturating_add(self.now_ns) });
        let until_ns = until_ns.filter(|&ns| ns <= self.now_ns + LONGEST_SLEEP_NS);
        self.sleeps_begun += 1;
        self.sleeps[thread] = Some(Sleep { address, until_ns, number: self.sleeps_begun });
        Handling::Stops(0, Stop::Slept)
    }
}

/// Reads a `timespec`, unless its pointer is null.
fn read_time(memory: &Memory, pointer: u64) -> Result<Option<u64>, StepError> {
    if pointer == 0 {
        return Ok(None);
    }
    let [seconds, ns] = [memory.read(pointer)?, memory.read(pointer + 8)?].map(u64::from_ne_bytes);
    Ok(Some(seconds.saturating_mul(SECOND_NS).saturating_add(ns)))
}

/// Calls for memory, for the thread's own state, for aborting, and for counting the CPUs.
const NEVER_WAIT: &[i64] = {
    use libc::*;
    &[
        SYS_mmap,
        SYS_munmap,
        SYS_mprotect,
        SYS_mremap,
        SYS_madvise,
        SYS_brk,
        SYS_membarrier,
        SYS_getpid,
        SYS_gettid,
        SYS_getcpu,
        SYS_prctl,
        SYS_prlimit64,
        SYS_sysinfo,
        SYS_timer_create,
        SYS_timer_settime,
        SYS_tgkill,
        SYS_rt_sigprocmask,
        SYS_rt_sigaction,
        SYS_openat,
        SYS_close,
        SYS_statx,
        SYS_fstat,
        SYS_newfstatat,
        SYS_lseek,
        SYS_readlink,
        SYS_getcwd,
    ]
};
