//! Operations: their parts, their place in the IR, and their effects.

use crate::{
    AffineExpr, AttributeExt, Block, Ctx, Failed, LocationExt, Region, Value,
    attribute::named,
    context::nullable_attr,
    session,
    sys::{self, borrow_str, handle, position, printed, string_ref},
};
use melior::ir::{Attribute, Location, Type};
use mlir_sys::*;
use std::{
    ffi::{c_int, c_void},
    fmt, iter,
};

handle! {
    /// An operation.
    Op, MlirOperation
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectKind {
    Read,
    Write,
    Allocate,
    Free,
}

#[derive(Clone, Copy, Debug)]
pub struct Effect<'c> {
    pub kind: EffectKind,
    /// `None` if the op does not say what it touches.
    pub on: Option<Value<'c>>,
}

/// Parts.
impl<'c> Op<'c> {
    pub fn name(self) -> &'c str {
        unsafe { borrow_str(mlirIdentifierStr(mlirOperationGetName(self.raw))) }.unwrap_or("")
    }

    pub fn is(self, name: &str) -> bool {
        self.name() == name
    }

    pub fn dialect(self) -> &'c str {
        self.name().split('.').next().unwrap_or("")
    }

    pub fn ctx(self) -> Ctx<'c> {
        Ctx::wrap(unsafe { mlirOperationGetContext(self.raw) })
    }

    pub fn location(self) -> Location<'c> {
        unsafe { Location::from_raw(mlirOperationGetLocation(self.raw)) }
    }

    pub fn set_location(self, location: Location<'c>) {
        unsafe { mlirOperationSetLocation(self.raw, location.to_raw()) }
    }

    /// Emits an error that names the op, as MLIR's verifiers do.
    pub fn error(self, message: impl fmt::Display) -> Failed {
        self.location().error(format_args!("'{}' op {message}", self.name()))
    }

    pub fn operand_count(self) -> usize {
        unsafe { mlirOperationGetNumOperands(self.raw) as usize }
    }

    #[track_caller]
    pub fn operand(self, index: usize) -> Value<'c> {
        Value::wrap(unsafe {
            mlirOperationGetOperand(self.raw, position(index, self.operand_count()))
        })
    }

    pub fn operands(self) -> Vec<Value<'c>> {
        (0..self.operand_count()).map(|index| self.operand(index)).collect()
    }

    /// The operands, cut as `operandSegmentSizes` says.
    pub fn operand_groups(self) -> Vec<Vec<Value<'c>>> {
        let mut operands = self.operands().into_iter();
        let sizes = self.ints_attr("operandSegmentSizes").unwrap_or_default();
        sizes.into_iter().map(|size| operands.by_ref().take(size as usize).collect()).collect()
    }

    #[track_caller]
    pub fn set_operand(self, index: usize, value: Value<'c>) {
        unsafe {
            mlirOperationSetOperand(self.raw, position(index, self.operand_count()), value.raw)
        }
    }

    pub fn set_operands(self, values: &[Value<'c>]) {
        let values: Vec<_> = values.iter().map(|value| value.raw).collect();
        unsafe { mlirOperationSetOperands(self.raw, values.len() as isize, values.as_ptr()) }
    }

    pub fn result_count(self) -> usize {
        unsafe { mlirOperationGetNumResults(self.raw) as usize }
    }

    #[track_caller]
    pub fn result(self, index: usize) -> Value<'c> {
        Value::wrap(unsafe {
            mlirOperationGetResult(self.raw, position(index, self.result_count()))
        })
    }

    pub fn results(self) -> Vec<Value<'c>> {
        (0..self.result_count()).map(|index| self.result(index)).collect()
    }

    pub fn result_types(self) -> Vec<Type<'c>> {
        self.results().into_iter().map(Value::ty).collect()
    }

    pub fn region_count(self) -> usize {
        unsafe { mlirOperationGetNumRegions(self.raw) as usize }
    }

    #[track_caller]
    pub fn region(self, index: usize) -> Region<'c> {
        Region::wrap(unsafe {
            mlirOperationGetRegion(self.raw, position(index, self.region_count()))
        })
    }

    pub fn regions(self) -> impl DoubleEndedIterator<Item = Region<'c>> {
        (0..self.region_count()).map(move |index| self.region(index))
    }

    /// The first block of the first region.
    #[track_caller]
    pub fn body(self) -> Block<'c> {
        self.region(0).entry()
    }

    pub fn successors(self) -> Vec<Block<'c>> {
        unsafe {
            let successor = |index| Block::wrap(mlirOperationGetSuccessor(self.raw, index));
            (0..mlirOperationGetNumSuccessors(self.raw)).map(successor).collect()
        }
    }

    /// An inherent or discardable attribute.
    pub fn attr(self, name: &str) -> Option<Attribute<'c>> {
        nullable_attr(unsafe { mlirOperationGetAttributeByName(self.raw, string_ref(name)) })
    }

    pub fn has_attr(self, name: &str) -> bool {
        self.attr(name).is_some()
    }

    pub fn int_attr(self, name: &str) -> Option<i64> {
        self.attr(name)?.as_int()
    }

    pub fn ints_attr(self, name: &str) -> Option<Vec<i64>> {
        self.attr(name)?.as_ints()
    }

    pub fn str_attr(self, name: &str) -> Option<&'c str> {
        self.attr(name)?.as_str()
    }

    /// The inherent and discardable attributes.
    pub fn attrs(self) -> Vec<(&'c str, Attribute<'c>)> {
        unsafe {
            let positions = 0..mlirOperationGetNumAttributes(self.raw);
            positions.filter_map(|at| named(mlirOperationGetAttribute(self.raw, at))).collect()
        }
    }

    pub fn discardable_attrs(self) -> Vec<(&'c str, Attribute<'c>)> {
        unsafe {
            let positions = 0..mlirOperationGetNumDiscardableAttributes(self.raw);
            positions
                .filter_map(|at| named(mlirOperationGetDiscardableAttribute(self.raw, at)))
                .collect()
        }
    }

    pub fn set_attr(self, name: &str, value: Attribute<'c>) {
        unsafe { mlirOperationSetAttributeByName(self.raw, string_ref(name), value.raw()) }
    }

    /// Sets a unit attribute.
    pub fn set_flag(self, name: &str) {
        self.set_attr(name, self.ctx().unit_attr());
    }

    pub fn remove_attr(self, name: &str) {
        unsafe { mlirOperationRemoveAttributeByName(self.raw, string_ref(name)) };
    }
}

/// Place.
impl<'c> Op<'c> {
    /// The block of any op but the outermost.
    #[track_caller]
    pub fn block(self) -> Block<'c> {
        Block::wrap(unsafe { mlirOperationGetBlock(self.raw) })
    }

    pub(crate) fn block_if_any(self) -> Option<Block<'c>> {
        Block::nullable(unsafe { mlirOperationGetBlock(self.raw) })
    }

    pub fn parent(self) -> Option<Op<'c>> {
        Op::nullable(unsafe { mlirOperationGetParentOperation(self.raw) })
    }

    /// The op itself, then its parent, and so on outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Op<'c>> {
        iter::successors(Some(self), |op| op.parent())
    }

    /// Whether `other` is this op or lies in it.
    pub fn contains(self, other: Op<'c>) -> bool {
        other.ancestors().any(|ancestor| ancestor == self)
    }

    pub fn next(self) -> Option<Op<'c>> {
        self.block_if_any()?;
        Op::nullable(unsafe { mlirOperationGetNextInBlock(self.raw) })
    }

    pub fn previous(self) -> Option<Op<'c>> {
        self.block_if_any()?;
        Op::nullable(unsafe { sys::polyhexPreviousOp(self.raw) })
    }

    /// Whether this comes before `other` in one block.
    pub fn is_before(self, other: Op<'c>) -> bool {
        self.block() == other.block()
            && unsafe { mlirOperationIsBeforeInBlock(self.raw, other.raw) }
    }

    /// The ops directly in this op's regions.
    pub fn children(self) -> impl DoubleEndedIterator<Item = Op<'c>> {
        self.regions().flat_map(Region::blocks).flat_map(Block::ops)
    }

    /// All ops in this one as they are now, in source order, each before those that it holds.
    pub fn descendants(self) -> Vec<Op<'c>> {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(self.children().rev()));
        while let Some(op) = pending.pop() {
            found.push(op);
            pending.extend(op.children().rev());
        }
        found
    }

    /// This op, then its [descendants](Op::descendants).
    pub fn subtree(self) -> Vec<Op<'c>> {
        [vec![self], self.descendants()].concat()
    }

    /// Like [`Op::descendants`], each op after those that it holds.
    pub fn descendants_inside_out(self) -> Vec<Op<'c>> {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(self.children()));
        while let Some(op) = pending.pop() {
            found.push(op);
            pending.extend(op.children());
        }
        found.reverse();
        found
    }

    /// The symbol of the nearest symbol table. This searches the table's ops one by one.
    pub fn look_up_symbol(self, name: &str) -> Option<Op<'c>> {
        Op::nullable(unsafe { sys::polyhexLookUpSymbol(self.raw, string_ref(name)) })
    }

    pub fn move_before(self, other: Op<'c>) {
        session::assert_owns(self);
        assert!(other.block_if_any().is_some(), "no op stands beside the outermost");
        unsafe { mlirOperationMoveBefore(self.raw, other.raw) }
    }

    pub fn move_after(self, other: Op<'c>) {
        session::assert_owns(self);
        assert!(other.block_if_any().is_some(), "no op stands beside the outermost");
        unsafe { mlirOperationMoveAfter(self.raw, other.raw) }
    }

    pub fn move_to_end(self, block: Block<'c>) {
        session::assert_owns(self);
        unsafe {
            mlirOperationRemoveFromParent(self.raw);
            mlirBlockAppendOwnedOperation(block.raw, self.raw);
        }
    }

    /// Moves this op and all after it into a new block, right after the present one.
    pub fn split_block(self) -> Block<'c> {
        session::assert_owns(self);
        Block::wrap(unsafe { sys::polyhexSplitBlock(self.raw) })
    }

    /// Takes the op out of the IR, and drops its operands and those of the ops in it.
    /// Its results must have no use left when the pass ends.
    pub fn erase(self) {
        session::erase_op(self);
    }

    /// Whether this op, or one round it, has been erased.
    pub fn is_erased(self) -> bool {
        let outermost = self.ancestors().last().unwrap_or(self);
        outermost
            .block_if_any()
            .and_then(|block| Region::nullable(unsafe { mlirBlockGetParentRegion(block.raw) }))
            .is_some_and(session::holds_erased)
    }

    /// Replaces the uses of the results, and erases the op.
    #[track_caller]
    pub fn replace(self, with: &[Value<'c>]) {
        assert_eq!(self.result_count(), with.len(), "one value replaces each result");
        iter::zip(self.results(), with).for_each(|(old, &new)| old.replace_uses(new));
        self.erase();
    }

    /// Erases the ops in this one that have no use and no effect.
    pub fn erase_dead_ops(self) {
        for op in self.descendants().into_iter().rev() {
            if op.is_dead() {
                op.erase();
            }
        }
    }
}

/// Traits and effects.
impl<'c> Op<'c> {
    /// Has no effect and cannot trap, so it may run where the source does not run it.
    pub fn is_pure(self) -> bool {
        let is_pure_upstream = unsafe { sys::polyhexIsPure(self.raw) };
        is_pure_upstream
            && !self.may_divide_by_zero()
            && !self.descendants().into_iter().any(Op::may_divide_by_zero)
    }

    /// A quotient or remainder of integers. The second operand is the divisor.
    pub fn is_integer_division(self) -> bool {
        matches!(
            self.name().split_once('.'),
            Some(
                ("arith", "divsi" | "divui" | "ceildivsi" | "ceildivui" | "floordivsi")
                    | ("arith", "remsi" | "remui")
                    | ("index", "divs" | "divu" | "ceildivs" | "ceildivu" | "floordivs")
                    | ("index", "rems" | "remu")
                    | ("llvm", "sdiv" | "udiv" | "srem" | "urem")
            )
        )
    }

    /// Upstream calls some of these pure, whatever the divisor. -1 overflows the most negative number.
    fn may_divide_by_zero(self) -> bool {
        let by_variable =
            |expressions: &[AffineExpr]| expressions.iter().any(AffineExpr::divides_by_variable);
        match self.dialect() {
            _ if self.is_integer_division() => {
                matches!(self.operand(1).constant_int(), None | Some(0 | -1))
            }
            "affine" if self.is("affine.delinearize_index") => self.operand_count() > 1,
            "affine" => self.attrs().into_iter().any(|(_, attribute)| {
                attribute.as_affine_map().is_some_and(|map| by_variable(&map.results))
                    || attribute.as_integer_set().is_some_and(|set| {
                        by_variable(&set.equalities) || by_variable(&set.inequalities)
                    })
            }),
            // Zero to a negative power.
            _ => self.is("math.ipowi"),
        }
    }

    /// Touches no memory, but may trap, as a division does.
    pub fn is_effect_free(self) -> bool {
        unsafe { sys::polyhexIsEffectFree(self.raw) }
    }

    /// Has no use, and no effect but reading or allocating.
    pub fn is_dead(self) -> bool {
        unsafe { sys::polyhexIsDead(self.raw) }
    }

    pub fn is_terminator(self) -> bool {
        unsafe { sys::polyhexIsTerminator(self.raw) }
    }

    /// Like [`Op::is_terminator`], and true for an op of an unregistered dialect.
    pub fn might_be_terminator(self) -> bool {
        self.is_terminator() || unsafe { mlirOperationGetTypeID(self.raw) }.ptr.is_null()
    }

    pub fn is_elementwise(self) -> bool {
        unsafe { sys::polyhexIsElementwise(self.raw) }
    }

    pub fn is_isolated_from_above(self) -> bool {
        unsafe { sys::polyhexIsIsolated(self.raw) }
    }

    pub fn requires_single_block(self) -> bool {
        unsafe { sys::polyhexRequiresSingleBlock(self.raw) }
    }

    /// The memory effects of the op and of those in it; `None` if any are unknown, as a call's are.
    pub fn effects(self) -> Option<Vec<Effect<'c>>> {
        /// # Safety
        ///
        /// `list` must be a `Vec<Effect>` that nothing else uses meanwhile, and `on` null or live.
        unsafe extern "C" fn report(list: *mut c_void, kind: c_int, on: MlirValue) {
            use EffectKind::*;
            let effect = Effect {
                kind: [Read, Write, Allocate, Free][kind as usize],
                on: Value::nullable(on),
            };
            unsafe { &mut *list.cast::<Vec<Effect>>() }.push(effect);
        }
        let mut list = Vec::<Effect>::new();
        unsafe { sys::polyhexEffects(self.raw, report, (&raw mut list).cast()) }.then_some(list)
    }
}

impl fmt::Debug for Op<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&printed(|callback, data| unsafe {
            mlirOperationPrint(self.raw, callback, data)
        }))
    }
}
