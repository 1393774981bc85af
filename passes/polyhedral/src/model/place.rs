//! Which memory an op touches.

use crate::index::{Affine, Indices, Widths, optional};
use polyhex_analysis::{ElementAccess, memory};
use polyhex_ir::{DYNAMIC, Effect, prelude::*};
use polyhex_isl::{self as isl, PwAff, Val};

/// The array that `op` touches through `memref`, and those subscripts in it that are exactly affine.
/// `always` says that `op` runs at each point of the domain.
pub fn locate<'c>(
    op: Op<'c>,
    memref: Value<'c>,
    always: bool,
    indices: &mut Indices<'_, 'c>,
) -> isl::Result<(Value<'c>, Vec<Option<PwAff>>)> {
    let subscripts = match ElementAccess::of(op) {
        Some(ElementAccess { subscripts, .. }) => {
            let read = |expression| optional(indices.expression(expression, &subscripts.operands));
            subscripts.expressions.iter().map(read).collect::<isl::Result<_>>()?
        }
        None => vec![None; memref.ty().rank()],
    };
    let (array, mut subscripts) = resolve(memref, subscripts, indices)?;
    for subscript in &mut subscripts {
        if let Some(form) = subscript
            && !indices.is_exact_subscript(form, always)?
        {
            *subscript = None;
        }
    }
    Ok((array, subscripts))
}

/// Follows views to the array behind `memref`, and rewrites the subscripts for it. A view that
/// reshapes is itself the array, unless the scop makes it.
fn resolve<'c>(
    mut memref: Value<'c>,
    mut subscripts: Vec<Option<PwAff>>,
    indices: &mut Indices<'_, 'c>,
) -> isl::Result<(Value<'c>, Vec<Option<PwAff>>)> {
    while let (Some(view), Some(source)) = (memref.definer(), memory::view_source(memref)) {
        subscripts = match view.name() {
            "memref.subview" => through_subview(view, subscripts, indices)?,
            "memref.cast" | "memref.assume_alignment"
                if source.ty().is_memref() && memref.ty().is_memref() =>
            {
                subscripts
            }
            _ if indices.is_inside(memref) && memory::ignores_source_bounds(memref) => {
                let root = memory::root(memref);
                return Ok((root, vec![None; root.ty().rank()]));
            }
            _ if indices.is_inside(memref) => vec![None; source.ty().rank()],
            _ => break,
        };
        memref = source;
    }
    Ok((memref, subscripts))
}

fn through_subview<'c>(
    view: Op<'c>,
    subscripts: Vec<Option<PwAff>>,
    indices: &mut Indices<'_, 'c>,
) -> isl::Result<Vec<Option<PwAff>>> {
    let [offsets, sizes, strides] = ["static_offsets", "static_sizes", "static_strides"]
        .map(|name| view.ints_attr(name).unwrap_or_default());
    let mut dynamic_offsets = view.operand_groups().swap_remove(1).into_iter();
    let mut kept = std::iter::zip(view.result(0).ty().shape(), subscripts).peekable();
    let mut outer = Vec::new();
    for ((offset, size), stride) in offsets.into_iter().zip(sizes).zip(strides) {
        // Only a dimension of size one can be dropped, and there every subscript is zero.
        let inner = kept.next_if(|(extent, _)| size != 1 || *extent == Some(1));
        let offset: Affine<PwAff> =
            match (offset == DYNAMIC).then(|| dynamic_offsets.next()).flatten() {
                Some(value) => indices.value(value),
                None => Ok(indices.constant(offset)?),
            };
        outer.push(match (optional(offset)?, inner) {
            (offset, None) => offset,
            (Some(offset), Some((_, Some(inner)))) if stride != DYNAMIC => {
                Some(offset.add(&inner.scale_val(&Val::int_from_si(inner.ctx(), stride)?)?)?)
            }
            _ => None,
        });
    }
    Ok(outer)
}

/// The effects of `op` itself; `None` if they are unknown. Those of the ops in a loop or a branch
/// are left to these ops.
pub(super) fn own_effects(op: Op) -> Option<Vec<Effect>> {
    let is_control = matches!(
        op.name(),
        "scf.for"
            | "scf.forall"
            | "scf.if"
            | "scf.while"
            | "scf.index_switch"
            | "scf.execute_region"
            | "affine.for"
            | "affine.if"
    );
    if is_control || calls_plain_function(op) { Some(Vec::new()) } else { op.effects() }
}

/// Whether `op` calls a function that only computes.
fn calls_plain_function(op: Op) -> bool {
    let callee = op.is("func.call").then(|| op.look_up_symbol(op.str_attr("callee")?)).flatten();
    callee.and_then(Function::of).is_some_and(|function| {
        !function.is_declaration()
            && function.children().all(|op| op.is_effect_free() || op.is("func.return"))
    })
}

/// The effects of `op` itself, if it touches nothing but memrefs that it names.
pub fn known_effects(op: Op) -> Option<Vec<Effect>> {
    own_effects(op).filter(|effects| {
        effects.iter().all(|effect| effect.on.is_some_and(|on| on.ty().is_memref()))
    })
}

/// Whether generated code can tell if `memref` overlaps another, or need not.
pub fn is_measurable(memref: Value, widths: Widths) -> bool {
    let of = memref.ty();
    let is_private = matches!(
        memory::origin(memory::root(memref)),
        memory::Origin::Allocation | memory::Origin::Argument { noalias: true }
    );
    of.is_memref()
        && of.strides_and_offset().is_some()
        && (is_private || element_bytes(of.element(), widths).is_some())
}

/// The distance between neighbouring elements in memory, as LLVM lays them out.
pub fn element_bytes(of: Type, widths: Widths) -> Option<i64> {
    let scalar = of.element();
    let bits = match scalar.to_string().as_str() {
        "complex<f32>" => 64,
        "complex<f64>" => 128,
        "index" => widths.index_bits,
        _ if of.is_memref() || of.is_scalable() => return None,
        // The padding of other wide integers depends on the target.
        _ => {
            scalar.bits().filter(|bits| of.is_vector() || *bits <= 128 || bits.is_power_of_two())?
        }
    };
    let shape = if of.is_vector() { of.static_shape()? } else { Vec::new() };
    let (&lanes, outer) = shape.split_last().unwrap_or((&1, &[]));
    let bytes = (u64::from(bits) * lanes as u64).div_ceil(8).next_power_of_two();
    Some(bytes as i64 * outer.iter().product::<i64>())
}
