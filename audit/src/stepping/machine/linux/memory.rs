//! Reads and writes a traced worker's memory, and knows what is mapped where.

use std::{
    fs::{self, File},
    io,
    ops::Range,
    os::unix::fs::FileExt,
};

use object::{Object, ObjectSymbol, read::elf::ElfFile64};

const BREAKPOINT: u8 = 0xcc;
/// `mov eax, 228; syscall; ret`, which is `clock_gettime` by way of the kernel.
const CLOCK_BY_SYSCALL: [u8; 8] = [0xb8, 228, 0, 0, 0, 0x0f, 0x05, 0xc3];

pub struct Memory {
    file: File,
    /// The program's own code, and what was added to its file's addresses when it was loaded.
    code: Range<u64>,
    bias: u64,
    /// The files' mappings that cannot be written: constants, and tables of functions.
    constants: Vec<Range<u64>>,
    vdso: Option<Range<u64>>,
}

/// Remembers the byte that it replaced.
pub struct Breakpoint(u64, u8);

impl Memory {
    /// Some kernels let code be written only through the file of a thread that the writer traces. So the caller must
    /// trace `thread` by the time that it writes.
    pub fn open(process: u32, thread: u32) -> io::Result<Memory> {
        let file =
            File::options().read(true).write(true).open(format!("/proc/{process}/task/{thread}/mem"))?;
        let program = fs::read_link(format!("/proc/{process}/exe"))?;
        let maps = String::from_utf8_lossy(&fs::read(format!("/proc/{process}/maps"))?).into_owned();
        let mappings: Vec<_> = maps.lines().filter_map(mapping).collect();
        let own = || mappings.iter().filter(|(.., name)| *name == program.to_string_lossy());
        let first = own().next().map(|(range, ..)| range.start);
        let code = own().find(|(_, rights, _)| rights.contains('x')).map(|(range, ..)| range.clone());
        let (first, code) = first.zip(code).ok_or(io::Error::other("its code is not among its mappings"))?;
        let is_constant = |(_, rights, name): &&(_, &str, &str)| !rights.contains('w') && !name.is_empty();
        let mut memory = Memory {
            file,
            code,
            bias: first,
            constants: mappings.iter().filter(is_constant).map(|(range, ..)| range.clone()).collect(),
            vdso: mappings.iter().find(|(.., name)| *name == "[vdso]").map(|(range, ..)| range.clone()),
        };
        const TYPE_IN_THE_HEADER: u64 = 16;
        const NOT_RELOCATED: [u8; 2] = [2, 0];
        if memory.read(first + TYPE_IN_THE_HEADER)? == NOT_RELOCATED {
            memory.bias = 0;
        }
        Ok(memory)
    }

    pub fn read<const BYTES: usize>(&self, address: u64) -> io::Result<[u8; BYTES]> {
        let mut bytes = [0; BYTES];
        // An instruction may lie at the very end of its mapping, so fewer bytes will do.
        self.file.read_at(&mut bytes, address)?;
        Ok(bytes)
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, address)
    }

    /// `None` for an instruction of the C library, in which no thread is stopped.
    pub fn address_in_the_file(&self, rip: u64) -> Option<u64> {
        self.code.contains(&rip).then(|| rip - self.bias)
    }

    pub fn is_constant(&self, address: u64) -> bool {
        self.constants.iter().any(|range| range.contains(&address))
    }

    pub fn set_breakpoint(&self, address_in_the_file: u64) -> io::Result<Breakpoint> {
        let rip = address_in_the_file.wrapping_add(self.bias);
        self.address_in_the_file(rip).ok_or(io::Error::other("that is no instruction of the program"))?;
        let [replaced] = self.read(rip)?;
        self.write(rip, &[BREAKPOINT]).map(|()| Breakpoint(rip, replaced))
    }

    /// Returns where it was.
    pub fn clear(&self, Breakpoint(rip, replaced): Breakpoint) -> io::Result<u64> {
        self.write(rip, &[replaced]).map(|()| rip)
    }

    /// Makes reading the clock a system call, so that the tracer can answer it.
    pub fn divert_the_clock(&self) -> io::Result<()> {
        let Some(vdso) = &self.vdso else { return Ok(()) };
        let mut image = vec![0; (vdso.end - vdso.start) as usize];
        self.file.read_exact_at(&mut image, vdso.start)?;
        let image = ElfFile64::<object::Endianness>::parse(&*image)
            .map_err(|error| io::Error::other(error.to_string()))?;
        let clock = image.dynamic_symbols().find(|symbol| symbol.name() == Ok("__vdso_clock_gettime"));
        clock.map_or(Ok(()), |clock| self.write(vdso.start + clock.address(), &CLOCK_BY_SYSCALL))
    }
}

/// Reads a line of `/proc/PID/maps`: the addresses, the rights, and the file's name if it has one.
fn mapping(line: &str) -> Option<(Range<u64>, &str, &str)> {
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
    Some((range, fields.next()?, fields.nth(3).unwrap_or_default().trim_start()))
}
