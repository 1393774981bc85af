//! Gives each value a slot, and turns blocks into instructions.

use crate::{
    Machine,
    code::{Block, Frame, Function, Region, Slot, SlotKind, lacking},
    fault::Step,
    last_use::last_uses,
    memory::Element,
    ops,
    program::{Semantics, Site, Source},
    value::{Lane, Mark},
};
use polyhex_ir::{self as ir, DYNAMIC, LocationExt, Op, Type, TypeExt, deeper};
use std::{
    collections::{HashMap, HashSet},
    mem,
};

/// The numbers of the module's symbols.
pub struct Symbols {
    /// The functions that have no body.
    pub external: HashSet<usize>,
    pub functions: HashMap<String, usize>,
    pub globals: HashMap<String, usize>,
}

pub struct Translator<'c> {
    pub semantics: Semantics,
    pub symbols: Symbols,
    pub sources: Vec<Source>,
    /// The position in its region of each block.
    pub block_numbers: HashMap<ir::Block<'c>, usize>,
    /// The slots of the loop counters of the innermost `linalg` op.
    pub linalg_counters: Vec<Slot>,
    frame: Frame,
    slots: HashMap<ir::Value<'c>, Slot>,
    last_uses: HashSet<(Op<'c>, usize)>,
    sites: HashMap<Op<'c>, Site>,
}

impl<'c> Translator<'c> {
    pub fn new(semantics: Semantics, symbols: Symbols) -> Self {
        Self {
            semantics,
            symbols,
            sources: Vec::new(),
            block_numbers: HashMap::new(),
            linalg_counters: Vec::new(),
            frame: Frame::default(),
            slots: HashMap::new(),
            last_uses: HashSet::new(),
            sites: HashMap::new(),
        }
    }

    pub fn site(&mut self, op: Op<'c>) -> Site {
        *self.sites.entry(op).or_insert_with(|| {
            let position = op.location().position();
            self.sources.push(Source { name: op.name().into(), position });
            Site(self.sources.len() as u32 - 1)
        })
    }

    /// The mark of the poison that this op makes.
    pub fn poison(&mut self, op: Op<'c>) -> Mark {
        Mark::poison(self.site(op))
    }

    pub fn element(&self, of: Type) -> Option<Element> {
        Element::of(of, self.semantics.index_bits)
    }

    /// The width of the scalars in a value.
    pub fn width(&self, value: ir::Value) -> Option<u32> {
        Some(self.element(value.ty())?.bits)
    }

    /// A scalar slot that holds `bits` when the function starts.
    pub fn constant(&mut self, bits: u64) -> Slot {
        self.frame.scalars.push(Lane::new(bits));
        Slot { number: self.frame.scalars.len() as u32 - 1, kind: SlotKind::Scalar }
    }

    /// Gives a scalar its value once and for all.
    pub fn preset(&mut self, value: ir::Value<'c>, lane: Lane) {
        let slot = self.slot(value);
        self.frame.scalars[slot.number as usize] = lane;
    }

    pub fn new_slot(&mut self, of: Type) -> Slot {
        let is_scalar = of.is_int_or_index()
            || of.is_float()
            || of.signature().is_some()
            || of.element() == of && self.element(of).is_some();
        if is_scalar {
            return self.constant(0);
        }
        self.frame.objects.push(Default::default());
        Slot { number: self.frame.objects.len() as u32 - 1, kind: SlotKind::Object }
    }

    pub fn slot(&mut self, value: ir::Value<'c>) -> Slot {
        if let Some(&slot) = self.slots.get(&value) {
            return slot;
        }
        if value.ty().is_tensor() {
            self.last_uses.extend(last_uses(value).into_iter().map(|used| (used.user, used.index)));
        }
        let slot = self.new_slot(value.ty());
        self.slots.insert(value, slot);
        slot
    }

    pub fn slots(&mut self, values: &[ir::Value<'c>]) -> Vec<Slot> {
        values.iter().map(|&value| self.slot(value)).collect()
    }

    /// Unlike [`Self::slot`], this knows last uses, so the op must get the value only once.
    pub fn operand(&mut self, op: Op<'c>, index: usize) -> Slot {
        let slot = self.slot(op.operand(index));
        if self.last_uses.contains(&(op, index)) { slot.last_use() } else { slot }
    }

    pub fn operands(&mut self, op: Op<'c>) -> Vec<Slot> {
        (0..op.operand_count()).map(|index| self.operand(op, index)).collect()
    }

    /// The operands in the groups that `operandSegmentSizes` gives.
    pub fn groups<const N: usize>(&mut self, op: Op<'c>) -> Option<[Vec<Slot>; N]> {
        let mut operands = self.operands(op).into_iter();
        let sizes: [i64; N] = op.ints_attr("operandSegmentSizes")?.try_into().ok()?;
        Some(sizes.map(|size| operands.by_ref().take(size as usize).collect()))
    }

    pub fn result(&mut self, op: Op<'c>) -> Slot {
        self.slot(op.result(0))
    }

    pub fn results(&mut self, op: Op<'c>) -> Vec<Slot> {
        self.slots(&op.results())
    }

    /// A list of constants, in which `dynamic` gives the entries that are known at run time.
    pub fn mixed(&mut self, op: Op, name: &str, dynamic: &[Slot]) -> Option<Mixed> {
        Some(Mixed { constants: op.ints_attr(name)?, dynamic: dynamic.to_vec() })
    }

    pub fn block(&mut self, block: ir::Block<'c>) -> Block {
        let arguments = self.slots(&block.arguments());
        let (mut code, mut yields, mut branches) = (Vec::new(), Vec::new(), false);
        for op in block.ops() {
            if ops::only_yields(op) {
                yields = self.operands(op);
            } else if !ops::preset_constant(self, op) {
                branches = !op.successors().is_empty();
                let instruction = deeper(|| ops::translate(self, op));
                let lacks = || lacking(format!("this `{}`", op.name()));
                code.push((instruction.unwrap_or_else(lacks), self.site(op)));
            }
        }
        Block { arguments, code, yields, branches }
    }

    pub fn region(&mut self, region: ir::Region<'c>) -> Region {
        self.block_numbers.extend(region.blocks().zip(0..));
        Region(region.blocks().map(|block| self.block(block)).collect())
    }

    /// Ends a function, whose slots are all that were made since the last one.
    pub fn finish(&mut self, body: Region) -> Function {
        (self.slots, self.last_uses, self.block_numbers) = Default::default();
        Function { body, frame: mem::take(&mut self.frame) }
    }
}

/// Sizes, offsets or strides, of which some are constants.
pub struct Mixed {
    constants: Vec<i64>,
    dynamic: Vec<Slot>,
}

impl Mixed {
    /// The shape of a type.
    pub fn shape(of: Type, dynamic: &[Slot]) -> Self {
        let constants = of.shape().into_iter().map(|size| size.unwrap_or(DYNAMIC)).collect();
        Self { constants, dynamic: dynamic.to_vec() }
    }

    pub fn mark(&self, m: &Machine) -> Mark {
        self.dynamic.iter().map(|&slot| m.lane(slot).mark).max().unwrap_or_default()
    }

    pub fn get(&self, m: &Machine) -> Step<Vec<i64>> {
        let mut values = self.constants.clone();
        for (value, &slot) in values.iter_mut().filter(|v| **v == DYNAMIC).zip(&self.dynamic) {
            *value = m.index(slot)?;
        }
        Ok(values)
    }
}

/// The words in an attribute such as `#arith.overflow<nsw, nuw>`.
pub fn keywords(op: Op, name: &str) -> Vec<String> {
    let text = op.attr(name).map(|attr| attr.to_string()).unwrap_or_default();
    let inside = text.rsplit('<').next().unwrap_or("").trim_end_matches('>');
    inside.split(',').map(|word| word.trim().to_owned()).collect()
}
