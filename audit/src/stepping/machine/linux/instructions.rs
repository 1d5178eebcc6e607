//! Tells what an instruction is about to do to memory.

use std::collections::{HashMap, hash_map::Entry};

use iced_x86::{
    Decoder, DecoderOptions, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, Register, UsedMemory,
};
use nix::libc::user_regs_struct;

use super::memory::Memory;
use crate::stepping::StepError;

const LONGEST_INSTRUCTION: usize = 15;
/// Below its stack pointer a function may use this much.
const RED_ZONE: u64 = 128;
/// A thread's own storage lies just below the address in `fs`, and its stack below that.
const THREAD_BLOCK: u64 = 4_096;

/// Remembers each instruction that it has decoded, by its address.
#[derive(Default)]
pub struct Instructions(HashMap<u64, Decoded>);

struct Decoded {
    is_atomic: bool,
    /// It is a source of chance that the tracer cannot answer for.
    is_unrepeatable: bool,
    operands: Vec<UsedMemory>,
}

pub struct Effect {
    /// It is an atomic read-modify-write, or a full fence.
    pub is_atomic: bool,
    /// Another thread could tell whether it has been executed.
    pub is_shared: bool,
}

impl Instructions {
    pub fn effect(&mut self, memory: &Memory, registers: &user_regs_struct) -> Result<Effect, StepError> {
        let rip = registers.rip;
        let Decoded { is_atomic, is_unrepeatable, operands } = &*match self.0.entry(rip) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let bytes: [u8; LONGEST_INSTRUCTION] = memory.read(rip)?;
                new.insert(Decoded::of(&Decoder::with_ip(64, &bytes, rip, DecoderOptions::NONE).decode()))
            }
        };
        if *is_unrepeatable {
            let reason =
                "it reads the CPU's time-stamp counter or its random numbers, so no schedule would replay";
            return Err(StepError::Unsupported(reason.into()));
        }
        let own = registers.rsp.saturating_sub(RED_ZONE)..registers.fs_base + THREAD_BLOCK;
        // A waiter may put an atomic on its stack for others to reach. A fence is one on the stack pointer itself.
        let is_shared = |operand: &UsedMemory| match operand
            .virtual_address(0, |register, _, _| value_of(register, registers))
        {
            Some(address) if own.contains(&address) => *is_atomic && operand.base() != Register::RSP,
            Some(address) => !memory.is_constant(address),
            None => true,
        };
        Ok(Effect { is_atomic: *is_atomic, is_shared: operands.iter().any(is_shared) })
    }
}

impl Decoded {
    fn of(instruction: &Instruction) -> Decoded {
        use Mnemonic::*;
        let mut operands = InstructionInfoFactory::new().info(instruction).used_memory().to_vec();
        operands.retain(|operand| operand.access() != OpAccess::NoMemAccess);
        let mnemonic = instruction.mnemonic();
        Decoded {
            is_atomic: instruction.has_lock_prefix()
                || mnemonic == Mfence
                || mnemonic == Xchg && !operands.is_empty(),
            is_unrepeatable: matches!(mnemonic, Rdtsc | Rdtscp | Rdrand | Rdseed),
            operands,
        }
    }
}

fn value_of(register: Register, all: &user_regs_struct) -> Option<u64> {
    use Register::*;
    let general = [
        all.rax, all.rcx, all.rdx, all.rbx, all.rsp, all.rbp, all.rsi, all.rdi, all.r8, all.r9, all.r10,
        all.r11, all.r12, all.r13, all.r14, all.r15,
    ];
    match register {
        FS => Some(all.fs_base),
        GS => Some(all.gs_base),
        CS | DS | ES | SS => Some(0),
        _ => register.is_gpr().then(|| general[register.full_register().number()]),
    }
}
