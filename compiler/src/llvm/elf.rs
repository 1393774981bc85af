//! Reads and changes the section headers of a little-endian ELF file that LLVM has written.

use std::{ffi::CStr, ops::Range};

/// Where a field lies in its header, in a 32-bit and in a 64-bit file.
pub struct Field([Range<usize>; 2]);

const TABLE_OFFSET: Field = Field([32..36, 40..48]);
const ENTRY_SIZE: Field = Field([46..48, 58..60]);
const ENTRY_COUNT: Field = Field([48..50, 60..62]);
const NAMES_SECTION: Field = Field([50..52, 62..64]);

pub const NAME: Field = Field([0..4, 0..4]);
pub const TYPE: Field = Field([4..8, 4..8]);
pub const FLAGS: Field = Field([8..12, 8..16]);
pub const OFFSET: Field = Field([16..20, 24..32]);
pub const SIZE: Field = Field([20..24, 32..40]);

/// `SHT_PROGBITS`
pub const PROGRAM_BITS: u64 = 1;
/// `SHF_WRITE`, `SHF_ALLOC` and `SHF_X86_64_LARGE`
pub const WRITTEN: u64 = 1;
pub const ALLOCATED: u64 = 2;
pub const X86_LARGE: u64 = 1 << 28;

pub struct Elf(pub Vec<u8>);

/// The position of a header in the file.
#[derive(Clone, Copy)]
pub struct Header(usize);

const FILE: Header = Header(0);

impl Elf {
    fn place(&self, Header(start): Header, Field(places): Field) -> Range<usize> {
        let place = &places[usize::from(self.0[4] == 2)];
        start + place.start..start + place.end
    }

    pub fn get(&self, header: Header, field: Field) -> u64 {
        self.0[self.place(header, field)].iter().rfold(0, |high, &byte| high << 8 | u64::from(byte))
    }

    pub fn set(&mut self, header: Header, field: Field, value: u64) {
        let place = self.place(header, field);
        self.0[place.clone()].copy_from_slice(&value.to_le_bytes()[..place.len()]);
    }

    fn section(&self, number: u64) -> Header {
        Header((self.get(FILE, TABLE_OFFSET) + number * self.get(FILE, ENTRY_SIZE)) as usize)
    }

    pub fn sections(&self) -> Vec<Header> {
        // A count that is too large for its field is in the first section's header.
        let count = self.get(FILE, ENTRY_COUNT).max(self.get(self.section(0), SIZE));
        (0..count).map(|number| self.section(number)).collect()
    }

    pub fn name(&self, section: Header) -> &str {
        let names = self.get(self.section(self.get(FILE, NAMES_SECTION)), OFFSET);
        let name =
            CStr::from_bytes_until_nul(&self.0[(names + self.get(section, NAME)) as usize..]);
        name.ok().and_then(|name| name.to_str().ok()).unwrap_or_default()
    }
}
