//! Buffers of bytes with a shadow, and the memrefs that view them.

use crate::{
    Machine,
    fault::{Step, require},
    shape::{self, row_major_strides},
    value::{Array, Lane, Mark},
};
use num_bigint::{BigInt, Sign};
use polyhex_ir::{Type, TypeExt};
use std::{cell::RefCell, fmt, rc::Rc};

/// How a scalar lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub bits: u32,
    /// The bytes from one to the next.
    pub size: usize,
}

impl Element {
    pub fn new(bits: u32) -> Self {
        let bytes = bits.div_ceil(8) as usize;
        Self { bits, size: bytes.next_multiple_of(bytes.next_power_of_two().min(16)) }
    }

    /// Of the scalars in a type. A complex number is one scalar, with its real part in the low bits.
    pub(crate) fn of(of: Type, index_bits: u32) -> Option<Self> {
        let scalar = of.element().element();
        let bits = match scalar.bits() {
            Some(bits) => bits,
            None if scalar.is_index() => index_bits,
            None => 2 * crate::number::Format::of_complex(scalar)?.bits(),
        };
        (bits > 0).then(|| Self::new(bits))
    }

    pub(crate) fn mask(self) -> u64 {
        u64::MAX >> 64u32.saturating_sub(self.bits)
    }
}

/// The shadow of a byte is `UNWRITTEN`, `POISON`, or one more than its mark. Zero comes free from
/// the system, so a large allocation costs nothing until it is used.
const UNWRITTEN: u8 = 0;
const EXACT: u8 = 1;
const POISON: u8 = Mark::FIRST_POISON as u8 + 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Owner {
    #[default]
    Caller,
    Heap,
    /// It holds a tensor, so the compiler chooses its layout.
    Tensor,
    Stack,
    Global,
    Constant,
    /// It has been freed, or its scope has ended.
    Nobody,
}

#[derive(Default)]
pub(crate) struct Storage {
    bytes: Vec<u8>,
    shadow: Vec<u8>,
    /// The marks of the bytes that are `POISON`. Empty until there is one.
    origins: Vec<u32>,
    /// The mark of the bytes that are `UNWRITTEN`.
    unwritten: Mark,
    pub owner: Owner,
    /// What the program sees as its address; 0 until it asks.
    pub address: u64,
}

/// One allocation. Its clones share the bytes.
#[derive(Clone)]
pub struct Buffer(pub(crate) Rc<RefCell<Storage>>);

impl Buffer {
    pub fn new(bytes: Vec<u8>) -> Self {
        let shadow = vec![EXACT; bytes.len()];
        Self(Rc::new(RefCell::new(Storage { bytes, shadow, ..Storage::default() })))
    }

    pub(crate) fn uninitialized(size: usize, unwritten: Mark, owner: Owner) -> Self {
        let (bytes, shadow) = (vec![0; size], vec![UNWRITTEN; size]);
        let storage = Storage { bytes, shadow, unwritten, owner, ..Storage::default() };
        Self(Rc::new(RefCell::new(storage)))
    }

    /// Whether or not they are defined: see [`Machine::defined_bytes`].
    pub fn bytes(&self) -> Vec<u8> {
        self.0.borrow().bytes.clone()
    }

    /// The mark of each byte.
    pub fn marks(&self) -> Vec<Mark> {
        let storage = self.0.borrow();
        (0..storage.bytes.len()).map(|at| storage.mark(at)).collect()
    }

    pub(crate) fn size(&self) -> usize {
        self.0.borrow().bytes.len()
    }

    pub(crate) fn owner(&self) -> Owner {
        self.0.borrow().owner
    }

    pub(crate) fn release(&self) {
        let storage = &mut *self.0.borrow_mut();
        *storage = Storage { owner: Owner::Nobody, address: storage.address, ..Storage::default() };
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Buffer({} bytes)", self.size())
    }
}

impl Storage {
    fn mark(&self, at: usize) -> Mark {
        match self.shadow[at] {
            UNWRITTEN => self.unwritten,
            POISON => Mark(self.origins[at]),
            shadow => Mark(u32::from(shadow) - 1),
        }
    }

    fn check(&self, at: usize, size: usize) -> Step {
        require!(self.owner != Owner::Nobody, "the buffer has been freed");
        let length = self.bytes.len();
        require!(
            at <= length && size <= length - at,
            "byte {} is outside a buffer of {length} bytes",
            at as i64
        );
        Ok(())
    }

    /// `None` unless the bytes are inside the buffer, and exact.
    #[inline(always)]
    fn read_exact<const N: usize>(&self, at: usize) -> Option<u64> {
        (*self.shadow.get(at..)?.first_chunk()? == [EXACT; N]).then_some(())?;
        let mut word = [0; 8];
        word[..N].copy_from_slice(self.bytes.get(at..)?.first_chunk::<N>()?);
        Some(u64::from_le_bytes(word))
    }

    #[inline(always)]
    fn write_exact<const N: usize>(&mut self, at: usize, bits: u64) -> Option<()> {
        *self.bytes.get_mut(at..)?.first_chunk_mut::<N>()? = *bits.to_le_bytes().first_chunk()?;
        *self.shadow.get_mut(at..)?.first_chunk_mut()? = [EXACT; N];
        Some(())
    }
}

/// A strided view of a buffer.
#[derive(Clone, Debug)]
pub struct MemRef {
    pub buffer: Buffer,
    /// The byte of the buffer that the aligned pointer points to.
    pub base: i64,
    /// In elements, as the strides are.
    pub offset: i64,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

impl MemRef {
    /// One with the identity layout, which starts at byte `base`.
    pub fn new(buffer: &Buffer, base: usize, sizes: &[i64]) -> Self {
        let (base, strides) = (base as i64, row_major_strides(sizes));
        Self { buffer: buffer.clone(), base, offset: 0, sizes: sizes.to_vec(), strides }
    }

    /// Another view from the same pointer.
    pub(crate) fn view(&self, offset: i64, sizes: Vec<i64>, strides: Vec<i64>) -> Self {
        Self { buffer: self.buffer.clone(), base: self.base, offset, sizes, strides }
    }

    /// How many elements lie between the pointer and a point.
    pub(crate) fn position(&self, point: &[i64]) -> i64 {
        self.offset.wrapping_add(shape::dot(point, &self.strides))
    }

    #[inline(always)]
    fn byte(&self, position: i64, element: Element) -> usize {
        self.base.wrapping_add(position.wrapping_mul(element.size as i64)) as usize
    }

    /// Reads the scalar that lies `position` scalars after the pointer.
    #[inline(always)]
    pub(crate) fn read(&self, m: &Machine, position: i64, element: Element) -> Step<Lane> {
        let (storage, at) = (self.buffer.0.borrow(), self.byte(position, element));
        let exact = match element.size {
            1 => storage.read_exact::<1>(at),
            2 => storage.read_exact::<2>(at),
            4 => storage.read_exact::<4>(at),
            8 => storage.read_exact::<8>(at),
            _ => None,
        };
        match exact {
            Some(bits) => Ok(Lane::new(bits & element.mask())),
            None => m.read_marked(&storage, at, element),
        }
    }

    #[inline(always)]
    pub(crate) fn write(&self, m: &Machine, position: i64, element: Element, lane: Lane) -> Step {
        let (mut storage, at) = (self.buffer.0.borrow_mut(), self.byte(position, element));
        let written = match element.size {
            _ if lane.mark != Mark::EXACT || storage.owner == Owner::Constant => None,
            1 => storage.write_exact::<1>(at, lane.bits),
            2 => storage.write_exact::<2>(at, lane.bits),
            4 => storage.write_exact::<4>(at, lane.bits),
            8 => storage.write_exact::<8>(at, lane.bits),
            _ => None,
        };
        written.map_or_else(|| m.write_marked(&mut storage, at, element, lane), Ok)
    }

    /// All the scalars, of which each element has `width`.
    pub(crate) fn read_all(&self, m: &Machine, element: Element, width: i64) -> Step<Array> {
        let mut lanes = m.reserve(shape::count(&self.sizes).saturating_mul(width as usize))?;
        shape::for_each_point(&self.sizes, |point| {
            let first = self.position(point).wrapping_mul(width);
            for lane in 0..width {
                lanes.push(self.read(m, first.wrapping_add(lane), element)?);
            }
            Ok(())
        })?;
        Ok(Array { shape: self.sizes.clone(), lanes })
    }

    pub(crate) fn write_all(&self, m: &Machine, element: Element, from: &Array) -> Step {
        shape::check_same(&from.shape, &self.sizes)?;
        m.spend(from.lanes.len())?;
        let width = from.lanes.len() / shape::count(&self.sizes).max(1);
        let mut elements = from.lanes.chunks(width.max(1));
        shape::for_each_point(&self.sizes, |point| {
            let first = self.position(point).wrapping_mul(width as i64);
            let mut lanes = (first..).zip(elements.next().unwrap_or_default());
            lanes.try_for_each(|(position, &lane)| self.write(m, position, element, lane))
        })
    }
}

impl Machine {
    #[inline(never)]
    fn read_marked(&self, storage: &Storage, at: usize, element: Element) -> Step<Lane> {
        storage.check(at, element.size)?;
        let used = at..at + element.bits.div_ceil(8) as usize;
        let mark = used.clone().map(|at| storage.mark(at)).max().unwrap_or_default();
        Ok(self.lane_of(&storage.bytes[used], element).marked(mark))
    }

    #[inline(never)]
    fn write_marked(&self, storage: &mut Storage, at: usize, element: Element, lane: Lane) -> Step {
        storage.check(at, element.size)?;
        require!(storage.owner != Owner::Constant, "a constant is written");
        let bytes = at..at + element.size;
        self.copy_bytes(lane, &mut storage.bytes[bytes.clone()]);
        storage.shadow[bytes.clone()].fill(lane.mark.0.min(Mark::FIRST_POISON) as u8 + 1);
        if lane.mark.is_poison() {
            if storage.origins.is_empty() {
                storage.origins = vec![0; storage.bytes.len()];
            }
            storage.origins[bytes].fill(lane.mark.0);
        }
        Ok(())
    }

    /// The scalar in these little-endian bytes.
    pub fn lane_of(&self, bytes: &[u8], element: Element) -> Lane {
        Lane::new(match element.bits {
            ..=64 => {
                bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)) & element.mask()
            }
            bits => self.pack(BigInt::from_bytes_le(Sign::Plus, bytes), bits),
        })
    }

    /// Writes a scalar, little-endian, to as many bytes as its [`Element`] has.
    pub fn copy_bytes(&self, lane: Lane, to: &mut [u8]) {
        if let Some(bytes) = lane.bits.to_le_bytes().get(..to.len()) {
            return to.copy_from_slice(bytes);
        }
        let bytes = self.unpack::<BigInt>(lane.bits, u32::MAX).to_bytes_le().1;
        to.fill(0);
        to[..bytes.len()].copy_from_slice(&bytes);
    }
}
