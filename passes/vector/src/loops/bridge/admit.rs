//! Which loop nests the model can hold, and what keeps out the others.

use polyhex_analysis::{attributes, layout::has_distinct_elements};
use polyhex_ir::prelude::*;
use std::fmt;

/// Deeper nests are lifted from this far above their innermost loops.
const DEEPEST: usize = 14;
const LONGEST_STEP: i64 = (1 << 20) - 1;

pub enum Obstacle<'c> {
    Op(Op<'c>),
    Type(Type<'c>),
    Depth,
    Step,
    Induction,
    InnerMemref,
    BackwardStride,
    SharedElements,
    /// An attribute that another pass is to act on.
    Reserved,
}

impl fmt::Display for Obstacle<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Op(op) => return write!(f, "the body has a {}", op.name()),
            Self::Type(of) => return write!(f, "it computes in {of}, which has no lanes"),
            Self::Depth => "its loops and branches are nested too deeply",
            Self::Step => "its step is not a small constant",
            Self::Induction => "its induction variable is unsigned, or of a width that index lacks",
            Self::InnerMemref => "it accesses a buffer or a view that is made in its body",
            Self::BackwardStride => "it accesses a memref with a negative or zero stride",
            Self::SharedElements => {
                "it stores through strides that may give two elements one address"
            }
            Self::Reserved => "it runs on threads, has an annotation, or holds an overlap check",
        })
    }
}

type Admitted<'c> = Result<(), Obstacle<'c>>;

/// The first thing in the nest that the model cannot hold.
pub fn admit(nest: For<'_>, index_bits: u32) -> Admitted<'_> {
    admit_op(nest.op(), nest.op(), index_bits, DEEPEST)
}

fn admit_op<'c>(op: Op<'c>, root: Op<'c>, index_bits: u32, depth: usize) -> Admitted<'c> {
    let children = || {
        require(depth > 0, Obstacle::Depth)?;
        op.children().try_for_each(|child| admit_op(child, root, index_bits, depth - 1))
    };
    let outer = |memref: Value<'c>| {
        require(memref.ty().is_memref() && !memref.is_defined_in(root), Obstacle::InnerMemref)
    };
    scalars(op.results())?;
    if let Some(nest) = For::of(op) {
        let known = [attributes::INDEPENDENT, attributes::INTERLEAVE, attributes::VECTORIZE];
        let (attrs, bits) = (op.discardable_attrs(), nest.induction().ty().bits());
        require(attrs.iter().all(|(name, _)| known.contains(name)), Obstacle::Reserved)?;
        let counts =
            !nest.is_unsigned() && bits.is_none_or(|bits| (8..=index_bits).contains(&bits));
        require(counts, Obstacle::Induction)?;
        let step = nest.step().constant_int();
        require(step.is_some_and(|step| (1..=LONGEST_STEP).contains(&step)), Obstacle::Step)?;
        return children();
    }
    match op.name() {
        "scf.if" if op.has_attr(attributes::DISJOINT) => Err(Obstacle::Reserved),
        "scf.if" => children(),
        // Its first region is read twice, so loops that end on data do not nest.
        "scf.while"
            if op.discardable_attrs().is_empty()
                && op.descendants().iter().all(|it| !it.is("scf.while")) =>
        {
            scalars(op.operands()).and_then(|()| children())
        }
        "scf.yield" | "scf.condition" => Ok(()),
        "memref.dim" => outer(op.operand(0)).and(require(axis_of(op).is_some(), Obstacle::Op(op))),
        "memref.load" | "memref.store" => {
            let Access { memref, value, is_store, .. } = Access::of(op).ok_or(Obstacle::Op(op))?;
            outer(memref)?;
            scalars(vec![value])?;
            require(has_forward_strides(memref.ty()), Obstacle::BackwardStride)?;
            require(!is_store || has_distinct_elements(root, memref), Obstacle::SharedElements)
        }
        _ => {
            let may_only_trap = || {
                op.is_effect_free()
                    && op.operand_count() == 2
                    && op.operand(0).ty() == op.result(0).ty()
            };
            let is_value = op.region_count() == 0 && op.result_count() == 1;
            require(is_value && (op.is_pure() || may_only_trap()), Obstacle::Op(op))?;
            scalars(op.operands())
        }
    }
}

fn require(holds: bool, otherwise: Obstacle<'_>) -> Admitted<'_> {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn scalars(values: Vec<Value<'_>>) -> Admitted<'_> {
    match values.into_iter().map(Value::ty).find(|&of| !is_scalar(of)) {
        Some(of) if of.is_memref() => Err(Obstacle::InnerMemref),
        Some(of) => Err(Obstacle::Type(of)),
        None => Ok(()),
    }
}

pub(super) fn is_scalar(ty: Type) -> bool {
    ty.is_index()
        || ty.is_float()
        || matches!(ty.bits(), Some(bits @ 1..=64) if ty == ty.ctx().int_type(bits))
}

pub(super) fn axis_of(dim: Op) -> Option<usize> {
    let axis = usize::try_from(dim.operand(1).constant_int()?).ok()?;
    (axis < dim.operand(0).ty().rank()).then_some(axis)
}

fn has_forward_strides(memref: Type) -> bool {
    memref.strides_and_offset().is_some_and(|(strides, _)| {
        let mut axes = strides.into_iter().zip(memref.shape());
        axes.all(|(stride, size)| size == Some(1) || stride.is_none_or(|stride| stride > 0))
    })
}
