//! Blocks and regions.

use crate::{
    Op, TypeExt, Value, session,
    sys::{self, handle, position},
};
use melior::ir::{Location, Type};
use mlir_sys::*;
use std::{fmt, iter, ptr};

handle! {
    /// A list of ops, with arguments.
    Block, MlirBlock
}

handle! {
    /// A list of blocks that an op holds.
    Region, MlirRegion
}

impl<'c> Block<'c> {
    pub fn region(self) -> Region<'c> {
        Region::wrap(unsafe { mlirBlockGetParentRegion(self.raw) })
    }

    pub fn parent(self) -> Option<Op<'c>> {
        Op::nullable(unsafe { mlirBlockGetParentOperation(self.raw) })
    }

    pub fn next(self) -> Option<Block<'c>> {
        Block::nullable(unsafe { mlirBlockGetNextInRegion(self.raw) })
    }

    /// The block of each branch to this one.
    pub(crate) fn predecessors(self) -> impl Iterator<Item = Block<'c>> {
        let positions = 0..unsafe { mlirBlockGetNumPredecessors(self.raw) };
        positions.map(move |at| Block::wrap(unsafe { mlirBlockGetPredecessor(self.raw, at) }))
    }

    pub fn first(self) -> Option<Op<'c>> {
        Op::nullable(unsafe { mlirBlockGetFirstOperation(self.raw) })
    }

    pub fn last(self) -> Option<Op<'c>> {
        Op::nullable(unsafe { sys::polyhexLastOp(self.raw) })
    }

    pub fn terminator(self) -> Option<Op<'c>> {
        self.last().filter(|op| op.is_terminator())
    }

    /// The ops as they are now: the block may change while they are visited.
    pub fn ops(self) -> std::vec::IntoIter<Op<'c>> {
        iter::successors(self.first(), |op| op.next()).collect::<Vec<_>>().into_iter()
    }

    /// Like [`Block::ops`], without the terminator.
    pub fn body_ops(self) -> std::vec::IntoIter<Op<'c>> {
        let mut ops = self.ops();
        if self.terminator().is_some() {
            ops.next_back();
        }
        ops
    }

    /// The operands of its terminator.
    pub fn yielded(self) -> Vec<Value<'c>> {
        self.terminator().map(Op::operands).unwrap_or_default()
    }

    pub fn argument_count(self) -> usize {
        unsafe { mlirBlockGetNumArguments(self.raw) as usize }
    }

    #[track_caller]
    pub fn argument(self, index: usize) -> Value<'c> {
        Value::wrap(unsafe {
            mlirBlockGetArgument(self.raw, position(index, self.argument_count()))
        })
    }

    pub fn arguments(self) -> Vec<Value<'c>> {
        (0..self.argument_count()).map(|index| self.argument(index)).collect()
    }

    pub fn add_argument(self, of: Type<'c>, location: Location<'c>) -> Value<'c> {
        Value::wrap(unsafe { mlirBlockAddArgument(self.raw, of.raw(), location.to_raw()) })
    }

    /// A new block right after this one. To drop arguments, inline a block into a new one.
    pub fn add_block_after(self, arguments: &[Type<'c>]) -> Block<'c> {
        let block = self.region().add_block(arguments);
        block.move_after(self);
        block
    }

    pub fn move_before(self, other: Block<'c>) {
        assert!(self != other);
        session::assert_owns_block(self);
        unsafe {
            mlirBlockDetach(self.raw);
            mlirRegionInsertOwnedBlockBefore(other.region().raw, other.raw, self.raw);
        }
    }

    pub fn move_after(self, other: Block<'c>) {
        assert!(self != other);
        session::assert_owns_block(self);
        unsafe {
            mlirBlockDetach(self.raw);
            mlirRegionInsertOwnedBlockAfter(other.region().raw, other.raw, self.raw);
        }
    }

    pub fn move_to_end(self, region: Region<'c>) {
        session::assert_owns_block(self);
        unsafe {
            mlirBlockDetach(self.raw);
            mlirRegionAppendOwnedBlock(region.raw, self.raw);
        }
    }

    /// Nothing may still branch to the block, or use its values, when the pass ends.
    pub fn erase(self) {
        session::erase_block(self);
    }
}

impl fmt::Debug for Block<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(self.ops()).finish()
    }
}

impl<'c> Region<'c> {
    pub fn first(self) -> Option<Block<'c>> {
        Block::nullable(unsafe { mlirRegionGetFirstBlock(self.raw) })
    }

    /// The first block of a region that is known to have one.
    #[track_caller]
    pub fn entry(self) -> Block<'c> {
        self.first().expect("the region is empty")
    }

    /// The region's block, if it has exactly one.
    pub fn only_block(self) -> Option<Block<'c>> {
        self.first().filter(|block| block.next().is_none())
    }

    /// The blocks as they are now.
    pub fn blocks(self) -> std::vec::IntoIter<Block<'c>> {
        iter::successors(self.first(), |block| block.next()).collect::<Vec<_>>().into_iter()
    }

    /// Appends an empty block.
    pub fn add_block(self, arguments: &[Type<'c>]) -> Block<'c> {
        let block = Block::wrap(unsafe { mlirBlockCreate(0, ptr::null(), ptr::null()) });
        unsafe { mlirRegionAppendOwnedBlock(self.raw, block.raw) };
        for &of in arguments {
            let location = block.parent().map_or(of.ctx().unknown_location(), Op::location);
            block.add_argument(of, location);
        }
        block
    }

    /// Appends all blocks of `other`, which is left empty.
    pub fn take_blocks(self, other: Region<'c>) {
        other.blocks().for_each(|block| block.move_to_end(self));
    }
}
