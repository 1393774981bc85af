//! The state of a running program.

use crate::{
    code::{Frame, Slot, SlotKind},
    fault::{Fault, FaultKind, Halt, Step},
    memory::{Buffer, Element, MemRef, Owner},
    number::{Noise, Number},
    print::Printed,
    program::Program,
    shape,
    value::{Array, Lane, Mark, Value},
};
use indexmap::IndexSet;
use num_bigint::BigInt;
use std::{
    cell::{Cell, RefCell},
    io::Write,
    mem,
    rc::Rc,
};

const LARGEST_ARRAY: usize = 1 << 27;
const LARGEST_BUFFER: usize = 1 << 32;
const MOST_WIDE_NUMBERS: usize = 1 << 24;

/// Runs the functions of a program. Globals keep their contents from call to call.
pub struct Machine {
    pub(crate) program: Program,
    pub(crate) frame: Frame,
    /// The block that the last branch chose.
    pub(crate) successor: usize,
    pub(crate) depth: usize,
    /// Each is made when it is first used.
    pub(crate) globals: Vec<Option<Value>>,
    pub(crate) printed: Printed,
    pub(crate) sink: Option<Box<dyn Write>>,
    /// The allocations of the open scopes, the innermost last.
    stack: Vec<Vec<Buffer>>,
    steps: Cell<u64>,
    /// The numbers of more than 64 bits. The first is zero.
    wide: RefCell<IndexSet<BigInt>>,
    pub(crate) noise: Cell<Option<Noise>>,
    decided_by: Cell<Mark>,
    next_address: Cell<u64>,
    /// 64 less the width of `index`.
    index_shift: u32,
    /// Values on their way through [`Self::assign`].
    moving: Vec<Value>,
}

impl Machine {
    pub fn new(program: &Program) -> Self {
        Self {
            program: program.clone(),
            frame: Frame::default(),
            successor: 0,
            depth: 0,
            globals: vec![None; program.0.globals.len()],
            printed: Printed::default(),
            sink: None,
            stack: Vec::new(),
            steps: Cell::new(0),
            wide: RefCell::new(IndexSet::from([BigInt::ZERO])),
            noise: Cell::default(),
            decided_by: Cell::default(),
            next_address: Cell::new(1 << 20),
            index_shift: 64 - program.0.semantics.index_bits,
            moving: Vec::new(),
        }
    }

    /// Calls a function for at most `steps` steps. A step is an op, or a lane of one.
    /// Results and buffers may hold poison: see [`Self::defined`] and [`Self::defined_bytes`].
    ///
    /// # Panics
    ///
    /// If the arguments are not of the function's types.
    pub fn call(
        &mut self,
        name: &str,
        arguments: Vec<Value>,
        steps: u64,
    ) -> Result<Vec<Value>, Fault> {
        let program = self.program.clone();
        self.steps.set(steps);
        let results = match program.0.function_numbers.get(name) {
            Some(&number) => {
                let function = &program.0.functions[number];
                assert_eq!(arguments.len(), function.body.0[0].arguments.len(), "@{name}");
                function.call(self, arguments)
            }
            None => Err(Halt::new(FaultKind::Lacking, format_args!("@{name}"))),
        };
        let flushed = self.flush();
        results.and_then(|results| flushed.map(|()| results)).map_err(|h| h.describe(&program))
    }

    /// What the last call left of its budget.
    pub fn steps_left(&self) -> u64 {
        self.steps.get()
    }

    /// The greatest mark that has decided a branch or an address. Unless it is exact, a right
    /// compilation may take another path, and then the marks of results say too little.
    pub fn path_mark(&self) -> Mark {
        self.decided_by.get()
    }

    /// From now on, moves each inexact float result by one unit in its last place. How far the
    /// outputs then move shows how much a change of rounding may change them.
    pub fn perturb(&mut self, noise: Noise) {
        self.noise.set(Some(noise));
    }

    /// Whether this poison is data that the source leaves open, and not a broken promise.
    pub fn is_left_open(&self, mark: Mark) -> bool {
        mark.origin().is_some_and(|origin| self.program.source(origin).is_left_open())
    }

    /// The bits of a lane, unless it is poison. `harm` says what became of it: "it is returned".
    pub fn defined(&self, lane: Lane, harm: &str) -> Result<u64, Fault> {
        match lane.mark.is_poison() {
            true => Err(Halt::poison(lane.mark, harm).describe(&self.program)),
            false => Ok(lane.bits),
        }
    }

    /// The bytes of a buffer, unless one is poison.
    pub fn defined_bytes(&self, buffer: &Buffer) -> Result<Vec<u8>, Fault> {
        let worst = buffer.marks().into_iter().max().unwrap_or_default();
        self.defined(Lane::poison(worst), "it is left in a buffer of the caller")?;
        Ok(buffer.bytes())
    }

    /// The elements of a memref of scalars.
    pub fn elements(&self, memref: &MemRef, element: Element) -> Result<Array, Fault> {
        let left = self.steps.replace(u64::MAX);
        let elements = memref.read_all(self, element, 1);
        self.steps.set(left);
        elements.map_err(|halt| halt.describe(&self.program))
    }

    /// The `memref.global` of this name, if a call has used it.
    pub fn global(&self, name: &str) -> Option<&Value> {
        self.globals[*self.program.0.global_numbers.get(name)?].as_ref()
    }
}

/// Slots.
impl Machine {
    #[inline(always)]
    pub(crate) fn lane(&self, slot: Slot) -> Lane {
        self.frame.scalars[slot.number as usize]
    }

    #[inline(always)]
    pub(crate) fn set_lane(&mut self, slot: Slot, lane: Lane) {
        self.frame.scalars[slot.number as usize] = lane;
    }

    #[inline(always)]
    pub(crate) fn object(&self, slot: Slot) -> &Value {
        &self.frame.objects[slot.number as usize]
    }

    /// After this, a slot at its last use is empty.
    pub(crate) fn get(&mut self, slot: Slot) -> Value {
        match slot.kind {
            SlotKind::Scalar => self.lane(slot).into(),
            SlotKind::Object => self.object(slot).clone(),
            SlotKind::LastUse => mem::take(&mut self.frame.objects[slot.number as usize]),
        }
    }

    pub(crate) fn set(&mut self, slot: Slot, value: Value) {
        match slot.is_scalar() {
            true => self.set_lane(slot, value.lanes()[0]),
            false => self.frame.objects[slot.number as usize] = value,
        }
    }

    pub(crate) fn get_all(&mut self, slots: &[Slot]) -> Vec<Value> {
        slots.iter().map(|&slot| self.get(slot)).collect()
    }

    pub(crate) fn set_all(&mut self, slots: &[Slot], values: Vec<Value>) {
        slots.iter().zip(values).for_each(|(&slot, value)| self.set(slot, value));
    }

    /// Reads all of `from` before it writes any of `to`.
    #[inline]
    pub(crate) fn assign(&mut self, to: &[Slot], from: &[Slot]) {
        match (to, from) {
            ([], _) => {}
            (&[to], &[from]) if to.is_scalar() => self.set_lane(to, self.lane(from)),
            _ => {
                let mut moving = mem::take(&mut self.moving);
                moving.extend(from.iter().map(|&slot| self.get(slot)));
                to.iter().zip(moving.drain(..)).for_each(|(&slot, value)| self.set(slot, value));
                self.moving = moving;
            }
        }
    }

    /// A vector or tensor. A scalar becomes one of rank 0.
    pub(crate) fn array(&mut self, slot: Slot) -> Rc<Array> {
        match self.get(slot) {
            Value::Array(array) => array,
            other => Rc::new(Array { shape: Vec::new(), lanes: other.lanes().to_vec() }),
        }
    }

    /// An array that only the caller holds, so that writing to it copies nothing more.
    pub(crate) fn owned_array(&mut self, slot: Slot) -> Step<Array> {
        Rc::try_unwrap(self.array(slot))
            .or_else(|shared| self.spend(shared.lanes.len() / 4).map(|()| (*shared).clone()))
    }

    #[inline(always)]
    pub(crate) fn memref(&self, slot: Slot) -> &MemRef {
        match self.object(slot) {
            Value::MemRef(memref) => memref,
            _ => panic!("a memref was expected"),
        }
    }

    /// The bits of a value that decides what the program does.
    #[inline(always)]
    pub(crate) fn decide(&self, lane: Lane, harm: &str) -> Step<u64> {
        if lane.mark != Mark::EXACT {
            if lane.mark.is_poison() {
                return Err(Halt::poison(lane.mark, harm));
            }
            self.decided_by.set(self.decided_by.get().max(lane.mark));
        }
        Ok(lane.bits)
    }

    #[inline(always)]
    pub(crate) fn condition(&self, slot: Slot) -> Step<bool> {
        Ok(self.decide(self.lane(slot), "it decides a branch")? != 0)
    }

    #[inline(always)]
    pub(crate) fn signed_index(&self, bits: u64) -> i64 {
        (bits << self.index_shift) as i64 >> self.index_shift
    }

    #[inline(always)]
    pub(crate) fn index_lane(&self, value: i64) -> Lane {
        Lane::new(value as u64 & u64::MAX >> self.index_shift)
    }

    /// An `index` that is a subscript or a size.
    #[inline(always)]
    pub(crate) fn index(&self, slot: Slot) -> Step<i64> {
        Ok(self.signed_index(self.decide(self.lane(slot), "it decides an address or a size")?))
    }

    /// A signed integer of at most 64 bits that is a subscript or a size.
    pub(crate) fn subscript(&self, lane: Lane, width: u32) -> Step<i64> {
        Ok(i128::from(self.decide(lane, "it decides an address or a size")?).signed(width) as i64)
    }

    pub(crate) fn indices(&self, slots: &[Slot]) -> Step<Vec<i64>> {
        slots.iter().map(|&slot| self.index(slot)).collect()
    }

    #[inline(always)]
    pub(crate) fn set_index(&mut self, slot: Slot, value: i64) {
        self.set_lane(slot, self.index_lane(value));
    }

    pub(crate) fn set_indices(&mut self, slots: &[Slot], values: &[i64]) {
        slots.iter().zip(values).for_each(|(&slot, &value)| self.set_index(slot, value));
    }
}

/// Resources.
impl Machine {
    #[inline(always)]
    pub(crate) fn spend(&self, steps: usize) -> Step {
        let left = self.steps.get().checked_sub(steps as u64);
        self.steps.set(left.unwrap_or(0));
        left.map(drop).ok_or_else(|| Halt::new(FaultKind::OutOfSteps, "the steps are spent"))
    }

    fn afford(fits: bool) -> Step {
        let message = "the program needs more memory than the interpreter allows";
        fits.then_some(()).ok_or_else(|| Halt::new(FaultKind::OutOfSteps, message))
    }

    /// Pays for an array of `count` lanes, and gives room for them.
    pub(crate) fn reserve(&self, count: usize) -> Step<Vec<Lane>> {
        self.spend(count)?;
        Self::afford(count <= LARGEST_ARRAY).map(|()| Vec::with_capacity(count))
    }

    pub(crate) fn splat(&self, shape: &[i64], lane: Lane) -> Step<Array> {
        shape::check_sizes(shape)?;
        let mut lanes = self.reserve(shape::count(shape))?;
        lanes.resize(shape::count(shape), lane);
        Ok(Array { shape: shape.to_vec(), lanes })
    }

    pub(crate) fn allocate(&mut self, size: usize, unwritten: Mark, owner: Owner) -> Step<Buffer> {
        Self::afford(size <= LARGEST_BUFFER)?;
        self.spend(size.min(1 << 17) / 256)?;
        let buffer = Buffer::uninitialized(size, unwritten, owner);
        if let Some(scope) = self.stack.last_mut().filter(|_| owner == Owner::Stack) {
            // A loop may allocate without end, so forget what nothing points to.
            if scope.len() == scope.capacity() {
                scope.retain(|buffer| Rc::strong_count(&buffer.0) > 1);
                scope.reserve(scope.len());
            }
            scope.push(buffer.clone());
        }
        Ok(buffer)
    }

    /// Frees what `work` allocates on the stack.
    pub(crate) fn allocation_scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.stack.push(Vec::new());
        let done = work(self);
        self.stack.pop().iter().flatten().for_each(Buffer::release);
        done
    }

    /// The aligned pointer. Buffers lie apart, each at the start of a page.
    pub(crate) fn address(&self, memref: &MemRef) -> u64 {
        let pages = (memref.buffer.size() as u64 + 1).next_multiple_of(4096);
        let address = &mut memref.buffer.0.borrow_mut().address;
        if *address == 0 {
            *address = self.next_address.replace(self.next_address.get() + pages);
        }
        address.wrapping_add_signed(memref.base)
    }

    /// The unsigned number in a lane of this width.
    pub(crate) fn unpack<N: Number>(&self, bits: u64, width: u32) -> N {
        match width {
            ..=64 => N::from(bits),
            _ => N::from_big(&self.wide.borrow()[bits as usize]),
        }
    }

    /// The lane of this width that holds the low bits of a number.
    pub(crate) fn pack<N: Number>(&self, number: N, width: u32) -> u64 {
        if width <= 64 {
            return number.low_word() & u64::MAX >> (64 - width);
        }
        let mut wide = self.wide.borrow_mut();
        // The table never shrinks, so a full one ends the run at the next step.
        if wide.len() > MOST_WIDE_NUMBERS {
            self.steps.set(0);
        }
        self.steps.set(self.steps.get().saturating_sub(32));
        wide.insert_full(number.into().unsigned(width)).0 as u64
    }
}
