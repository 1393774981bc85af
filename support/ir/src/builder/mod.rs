//! Builds and copies ops at an insertion point.

mod arith;
mod control;
mod memory;
mod vector;

pub use arith::{FloatTest, Predicate};
pub use memory::Layout;

use crate::{Block, Ctx, Op, Value, context::raw_types, sys::string_ref};
use melior::ir::{Attribute, Location, Type};
use mlir_sys::*;
use std::{collections::HashMap, iter};

#[derive(Clone, Copy)]
enum Point<'c> {
    Before(Op<'c>),
    End(Block<'c>),
}

/// An insertion point and a source location. Ops appear in the order in which they are built.
#[derive(Clone, Copy)]
pub struct Builder<'c> {
    point: Point<'c>,
    location: Location<'c>,
}

/// Which value stands for which in a copy.
#[derive(Clone, Debug, Default)]
pub struct Mapping<'c>(HashMap<Value<'c>, Value<'c>>);

impl<'c> Mapping<'c> {
    pub fn insert(&mut self, from: Value<'c>, to: Value<'c>) {
        self.0.insert(from, to);
    }

    pub fn insert_all(&mut self, from: &[Value<'c>], to: &[Value<'c>]) {
        self.0.extend(iter::zip(from.iter().copied(), to.iter().copied()));
    }

    pub fn contains(&self, value: Value<'c>) -> bool {
        self.0.contains_key(&value)
    }

    /// The value that stands for `value`: itself, if there is none.
    pub fn get(&self, value: Value<'c>) -> Value<'c> {
        self.0.get(&value).copied().unwrap_or(value)
    }

    pub fn get_all(&self, values: &[Value<'c>]) -> Vec<Value<'c>> {
        values.iter().map(|&value| self.get(value)).collect()
    }
}

impl<'c> Builder<'c> {
    /// Builds before `op`, with its location, for as long as `op` is not erased.
    pub fn before(op: Op<'c>) -> Self {
        Self { point: Point::Before(op), location: op.location() }
    }

    /// Builds before the op that now follows `op`, with `op`'s location.
    pub fn after(op: Op<'c>) -> Self {
        Self {
            point: op.next().map_or(Point::End(op.block()), Point::Before),
            location: op.location(),
        }
    }

    pub fn at_start(block: Block<'c>, location: Location<'c>) -> Self {
        Self { point: block.first().map_or(Point::End(block), Point::Before), location }
    }

    /// Builds after all ops of the block, even after a terminator.
    pub fn at_end(block: Block<'c>, location: Location<'c>) -> Self {
        Self { point: Point::End(block), location }
    }

    /// Builds at the earliest place where `value` is defined.
    pub fn after_value(value: Value<'c>) -> Self {
        value.definer().map_or_else(|| Self::at_start(value.block(), value.location()), Self::after)
    }

    /// The same point with another location.
    pub fn at(self, location: Location<'c>) -> Self {
        Self { location, ..self }
    }

    pub fn location(self) -> Location<'c> {
        self.location
    }

    pub fn ctx(self) -> Ctx<'c> {
        Ctx::wrap(unsafe { mlirLocationGetContext(self.location.to_raw()) })
    }

    pub fn block(self) -> Block<'c> {
        match self.point {
            Point::Before(op) => op.block(),
            Point::End(block) => block,
        }
    }

    /// Starts any op.
    pub fn op<'n>(self, name: &'n str) -> NewOp<'c, 'n> {
        NewOp {
            builder: self,
            name,
            operands: Vec::new(),
            results: Vec::new(),
            attrs: Vec::new(),
            successors: Vec::new(),
            regions: 0,
        }
    }

    /// Starts an op with the name, attributes and number of regions of `model`.
    pub fn op_like(self, model: Op<'c>) -> NewOp<'c, 'c> {
        self.op(model.name()).attrs(&model.attrs()).regions(model.region_count())
    }

    /// Moves an existing op here.
    pub fn adopt(self, op: Op<'c>) {
        match self.point {
            Point::Before(next) => op.move_before(next),
            Point::End(block) => op.move_to_end(block),
        }
    }

    /// Copies `op` with its regions. Operands go through `mapping`, which gains all new values.
    pub fn copy(self, op: Op<'c>, mapping: &mut Mapping<'c>) -> Op<'c> {
        let copy = self.insert(unsafe { mlirOperationClone(op.raw) });
        let with_descendants = |op: Op<'c>| iter::once(op).chain(op.descendants());
        for (old, new) in iter::zip(with_descendants(op), with_descendants(copy)) {
            for (index, operand) in new.operands().into_iter().enumerate() {
                if mapping.contains(operand) {
                    new.set_operand(index, mapping.get(operand));
                }
            }
            mapping.insert_all(&old.results(), &new.results());
            let blocks = |op: Op<'c>| op.regions().flat_map(|region| region.blocks());
            for (old, new) in iter::zip(blocks(old), blocks(new)) {
                mapping.insert_all(&old.arguments(), &new.arguments());
            }
        }
        copy
    }

    /// Copies the ops of `block` but its terminator, and returns the copies of what that yields.
    pub fn copy_block(self, block: Block<'c>, mapping: &mut Mapping<'c>) -> Vec<Value<'c>> {
        for op in block.body_ops() {
            self.copy(op, mapping);
        }
        mapping.get_all(&block.yielded())
    }

    /// Moves the ops of `block` but its terminator here, with `arguments` for the block's own.
    /// Erases the terminator, and returns what it yielded.
    #[track_caller]
    pub fn inline(self, block: Block<'c>, arguments: &[Value<'c>]) -> Vec<Value<'c>> {
        assert_eq!(block.argument_count(), arguments.len(), "one value for each argument");
        iter::zip(block.arguments(), arguments).for_each(|(old, &new)| old.replace_uses(new));
        block.body_ops().for_each(|op| self.adopt(op));
        let yielded = block.yielded();
        block.terminator().into_iter().for_each(Op::erase);
        yielded
    }

    /// `detached` is an op that MLIR has just made, and that has no owner yet.
    fn insert(self, detached: MlirOperation) -> Op<'c> {
        let op = Op::wrap(detached);
        match self.point {
            Point::Before(next) => unsafe {
                mlirBlockInsertOwnedOperationBefore(next.block().raw, next.raw, detached)
            },
            Point::End(block) => unsafe { mlirBlockAppendOwnedOperation(block.raw, detached) },
        }
        op
    }
}

/// An op in the making.
#[must_use]
pub struct NewOp<'c, 'n> {
    builder: Builder<'c>,
    name: &'n str,
    operands: Vec<MlirValue>,
    results: Vec<Type<'c>>,
    attrs: Vec<(&'n str, Attribute<'c>)>,
    successors: Vec<MlirBlock>,
    regions: usize,
}

impl<'c, 'n> NewOp<'c, 'n> {
    /// Appends operands.
    pub fn operands(mut self, values: &[Value<'c>]) -> Self {
        self.operands.extend(values.iter().map(|value| value.raw));
        self
    }

    /// Sets the operands and `operandSegmentSizes`.
    pub fn operand_groups(self, groups: &[&[Value<'c>]]) -> Self {
        let sizes: Vec<_> = groups.iter().map(|group| group.len() as i32).collect();
        let sizes = self.builder.ctx().dense_i32_attr(&sizes);
        self.operands(&groups.concat()).attr("operandSegmentSizes", sizes)
    }

    pub fn results(mut self, types: &[Type<'c>]) -> Self {
        self.results.extend(types);
        self
    }

    pub fn attr(mut self, name: &'n str, value: Attribute<'c>) -> Self {
        self.attrs.retain(|&(other, _)| other != name);
        self.attrs.push((name, value));
        self
    }

    pub fn attrs(self, attrs: &[(&'n str, Attribute<'c>)]) -> Self {
        attrs.iter().fold(self, |op, &(name, value)| op.attr(name, value))
    }

    pub fn successors(mut self, blocks: &[Block<'c>]) -> Self {
        self.successors.extend(blocks.iter().map(|block| block.raw));
        self
    }

    /// Gives the op `count` empty regions.
    pub fn regions(mut self, count: usize) -> Self {
        self.regions = count;
        self
    }

    pub fn build(self) -> Op<'c> {
        let (results, attrs) = (raw_types(&self.results), self.builder.ctx().named(&self.attrs));
        // SAFETY: creating the op frees the state's lists, and takes over the regions.
        self.builder.insert(unsafe {
            let regions: Vec<_> = (0..self.regions).map(|_| mlirRegionCreate()).collect();
            let mut state =
                mlirOperationStateGet(string_ref(self.name), self.builder.location.to_raw());
            mlirOperationStateAddOperands(
                &mut state,
                self.operands.len() as isize,
                self.operands.as_ptr(),
            );
            mlirOperationStateAddResults(&mut state, results.len() as isize, results.as_ptr());
            mlirOperationStateAddAttributes(&mut state, attrs.len() as isize, attrs.as_ptr());
            mlirOperationStateAddSuccessors(
                &mut state,
                self.successors.len() as isize,
                self.successors.as_ptr(),
            );
            mlirOperationStateAddOwnedRegions(&mut state, regions.len() as isize, regions.as_ptr());
            mlirOperationCreate(&mut state)
        })
    }

    /// Builds the op with one result.
    pub fn value(self, of: Type<'c>) -> Value<'c> {
        self.results(&[of]).build().result(0)
    }
}
