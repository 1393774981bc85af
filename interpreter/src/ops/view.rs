//! The ops of `memref` that make another view of a buffer, or ask about one.

use super::slice::{Slice, collapsed, kept_dims, reassociation};
use crate::{
    Machine,
    code::{Instruction, Slot, compute, instruction},
    fault::{Step, require},
    memory::MemRef,
    shape::{self, check_static, permuted, row_major_strides},
    translate::{Mixed, Translator},
    value::{Mark, Value},
};
use polyhex_ir::{AffineExpr, AttributeExt, Op, TypeExt};

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let (operands, results) = (t.operands(op), t.results(op));
    let (source, result) = (*operands.first()?, *results.first()?);
    let of = op.result(0).ty();
    match name {
        "dim" | "rank" => query(operands, result),
        "memory_space_cast" | "assume_alignment" | "distinct_objects" => instruction(move |m| {
            m.assign(&results, &operands);
            Ok(())
        }),
        "cast" => cast(op, source, result),
        "subview" => subview(t, op),
        "reinterpret_cast" => {
            let [_, offset, sizes, strides] = t.groups(op)?;
            let slice = Slice::new(t, op, [offset, sizes, strides])?;
            view(source, result, move |m, memref| {
                let sizes = slice.sizes.get(m)?;
                shape::check_sizes(&sizes)?;
                Ok(memref.view(slice.offsets.get(m)?[0], sizes, slice.strides.get(m)?))
            })
        }
        "view" => {
            let sizes = Mixed::shape(of, &operands[2..]);
            view(source, result, move |m, memref| {
                let (base, sizes) =
                    (memref.base.wrapping_add(m.index(operands[1])?), sizes.get(m)?);
                shape::check_sizes(&sizes)?;
                Ok(MemRef::new(&memref.buffer, base as usize, &sizes))
            })
        }
        "transpose" => {
            let map = op.attr("permutation")?.as_affine_map()?;
            let order = map.results.iter().map(dimension).collect::<Option<Vec<_>>>()?;
            view(source, result, move |_, memref| {
                let [sizes, strides] =
                    [&memref.sizes, &memref.strides].map(|all| permuted(all, &order));
                Ok(memref.view(memref.offset, sizes, strides))
            })
        }
        "reshape" => {
            let element = t.element(op.operand(1).ty()).filter(|element| element.bits <= 64)?;
            view(source, result, move |m, memref| {
                let sizes = m.memref(operands[1]).read_all(m, element, 1)?;
                let sizes = new_shape(m, &sizes.lanes, element.bits, &memref.sizes)?;
                Ok(memref.view(memref.offset, sizes.clone(), row_major_strides(&sizes)))
            })
        }
        "expand_shape" => {
            let (groups, sizes) =
                (reassociation(op)?, t.mixed(op, "static_output_shape", &operands[1..])?);
            view(source, result, move |m, memref| expand(memref, &groups, sizes.get(m)?))
        }
        "collapse_shape" => {
            let (groups, declared) = (reassociation(op)?, of.strides_and_offset()?.0);
            view(source, result, move |_, memref| collapse(memref, &groups, &declared))
        }
        "extract_aligned_pointer_as_index" => compute(result, move |m| {
            Ok(m.index_lane(m.address(m.memref(source)) as i64).marked(Mark::UNPREDICTABLE))
        }),
        "extract_strided_metadata" => instruction(move |m| {
            let memref = m.memref(source).clone();
            m.set(result, memref.view(0, Vec::new(), Vec::new()).into());
            m.set_indices(
                &results[1..],
                &[vec![memref.offset], memref.sizes, memref.strides].concat(),
            );
            Ok(())
        }),
        _ => None,
    }
}

fn view(
    source: Slot,
    result: Slot,
    make: impl Fn(&Machine, &MemRef) -> Step<MemRef> + 'static,
) -> Option<Instruction> {
    compute(result, move |m| make(m, m.memref(source)))
}

pub fn dimension(expr: &AffineExpr) -> Option<i64> {
    if let AffineExpr::Operand(dim) = expr { Some(*dim as i64) } else { None }
}

/// The size of the dimension that the second operand names, or else the rank.
pub fn query(operands: Vec<Slot>, result: Slot) -> Option<Instruction> {
    compute(result, move |m| {
        let shape = m.object(operands[0]).shape();
        let Some(&dim) = operands.get(1) else { return Ok(m.index_lane(shape.len() as i64)) };
        let dim = m.index(dim)?;
        require!((0..shape.len() as i64).contains(&dim), "there is no dimension {dim}");
        Ok(m.index_lane(shape[dim as usize]))
    })
}

/// Checks a memref or a tensor against what its new type says.
pub fn cast(op: Op, source: Slot, result: Slot) -> Option<Instruction> {
    let of = op.result(0).ty();
    let is_ranked = !of.to_string().split_once('<')?.1.starts_with('*');
    let (sizes, layout) = (of.shape(), of.strides_and_offset());
    compute(result, move |m| {
        let value = m.get(source);
        if is_ranked {
            check_static("a size", value.shape(), &sizes)?;
        }
        if let (Value::MemRef(memref), Some((strides, offset))) = (&value, &layout)
            && shape::count(&memref.sizes) > 0
        {
            check_static("the offset", &[memref.offset], &[*offset])?;
            for dim in (0..strides.len()).filter(|&dim| memref.sizes[dim] > 1) {
                check_static("a stride", &[memref.strides[dim]], &[strides[dim]])?;
            }
        }
        Ok(value)
    })
}

/// The sizes that a `reshape` is given.
pub fn new_shape(m: &Machine, lanes: &[crate::Lane], width: u32, old: &[i64]) -> Step<Vec<i64>> {
    let sizes = lanes.iter().map(|&lane| m.subscript(lane, width)).collect::<Step<Vec<_>>>()?;
    shape::check_sizes(&sizes)?;
    require!(shape::count(&sizes) == shape::count(old), "{old:?} is reshaped to {sizes:?}");
    Ok(sizes)
}

fn subview<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let ([source, offsets, sizes, strides], of) = (t.groups(op)?, op.result(0).ty());
    let slice = Slice::new(t, op, [offsets, sizes, strides])?;
    // Among dimensions of size 1, the strides tell which ones are kept.
    let (outer, inner) = (op.operand(0).ty().strides_and_offset()?.0, of.strides_and_offset()?.0);
    let steps = op.ints_attr("static_strides")?;
    let stride = |dim: usize| {
        outer[dim]?.checked_mul(Some(steps[dim]).filter(|&s| s != polyhex_ir::DYNAMIC)?)
    };
    let kept = kept_dims(op, &of.shape(), &|dim, result| stride(dim) == inner[result])
        .or_else(|| kept_dims(op, &of.shape(), &|_, _| true))?;
    view(source[0], t.result(op), move |m, memref| {
        let window = slice.window(m, Some(&memref.sizes), &memref.strides)?;
        let [sizes, strides] =
            [window.sizes, window.strides].map(|all| kept.iter().map(|&dim| all[dim]).collect());
        Ok(memref.view(memref.offset.wrapping_add(window.start), sizes, strides))
    })
}

fn expand(memref: &MemRef, groups: &[Vec<i64>], sizes: Vec<i64>) -> Step<MemRef> {
    shape::check_sizes(&sizes)?;
    shape::check_same(&collapsed(&sizes, groups), &memref.sizes)?;
    let mut strides = Vec::new();
    for (group, stride) in groups.iter().zip(&memref.strides) {
        let inner = row_major_strides(&permuted(&sizes, group));
        strides.extend(inner.iter().map(|inner| inner.wrapping_mul(*stride)));
    }
    strides.resize(sizes.len(), 1);
    Ok(memref.view(memref.offset, sizes, strides))
}

fn collapse(memref: &MemRef, groups: &[Vec<i64>], declared: &[Option<i64>]) -> Step<MemRef> {
    let mut strides = Vec::new();
    for (group, declared) in groups.iter().zip(declared) {
        // The stride of a dimension of size 1 means nothing.
        let mut dims =
            group.iter().map(|&dim| (memref.sizes[dim as usize], memref.strides[dim as usize]));
        let long: Vec<_> = dims.clone().filter(|&(size, _)| size != 1).collect();
        let is_contiguous =
            long.windows(2).all(|pair| pair[0].1 == pair[1].0.wrapping_mul(pair[1].1));
        require!(
            is_contiguous || shape::count(&memref.sizes) == 0,
            "collapsed dimensions are not contiguous"
        );
        let stride = |(_, stride)| stride;
        strides.extend(
            long.last().copied().map(stride).or(*declared).or(dims.next_back().map(stride)),
        );
    }
    Ok(memref.view(memref.offset, collapsed(&memref.sizes, groups), strides))
}
