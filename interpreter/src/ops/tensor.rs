//! The `tensor` dialect.

use super::{
    arith::bitcast,
    slice::{Slice, Window, collapsed, kept_dims, reassociation},
    view,
};
use crate::{
    Machine,
    code::{Block, Instruction, Slot, compute},
    fault::{Step, require},
    kernel::elementwise,
    shape::{self, check_point, check_same, for_each_point},
    translate::{Mixed, Translator},
    value::{Array, Lane},
};
use itertools::izip;
use polyhex_ir::{DYNAMIC, Op, TypeExt};

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let (operands, result) = (t.operands(op), *t.results(op).first()?);
    let of = op.result(0).ty();
    match name {
        "dim" | "rank" => view::query(operands, result),
        "cast" => view::cast(op, operands[0], result),
        "bitcast" => elementwise(bitcast(op.operand(0).ty()), operands, result),
        "empty" => {
            let (sizes, uninitialized) = (Mixed::shape(of, &operands), Lane::poison(t.poison(op)));
            compute(result, move |m| m.splat(&sizes.get(m)?, uninitialized))
        }
        "splat" => {
            let sizes = Mixed::shape(of, &operands[1..]);
            compute(result, move |m| m.splat(&sizes.get(m)?, m.lane(operands[0])))
        }
        "from_elements" => from_elements(op, operands, result),
        "generate" => {
            let (sizes, body) = (Mixed::shape(of, &operands), t.block(op.body()));
            compute(result, move |m| generate(m, &body, sizes.get(m)?, |_| true))
        }
        "extract" => compute(result, move |m| {
            let tensor = m.object(operands[0]);
            Ok(tensor.lanes()[position(m, &operands[1..], tensor.shape())?])
        }),
        "insert" => compute(result, move |m| {
            let mut tensor = m.owned_array(operands[1])?;
            tensor.lanes[position(m, &operands[2..], &tensor.shape)?] = m.lane(operands[0]);
            Ok(tensor)
        }),
        "extract_slice" => {
            let [_, offsets, sizes, strides] = t.groups(op)?;
            let slice = Slice::new(t, op, [offsets, sizes, strides])?;
            let kept = kept_dims(op, &of.shape(), &|_, _| true)?;
            compute(result, move |m| {
                let source = m.array(operands[0]);
                let part = slice.of_array(m, &source)?.read(m, &source.lanes)?;
                Ok(Array { shape: kept.iter().map(|&dim| part.shape[dim]).collect(), ..part })
            })
        }
        "insert_slice" => {
            let [_, _, offsets, sizes, strides] = t.groups(op)?;
            let slice = Slice::new(t, op, [offsets, sizes, strides])?;
            compute(result, move |m| slice.insert(m, operands[0], operands[1]))
        }
        "collapse_shape" => {
            let groups = reassociation(op)?;
            reshape(operands[0], result, move |_, old| Ok(collapsed(old, &groups)))
        }
        "expand_shape" => {
            let (groups, sizes) =
                (reassociation(op)?, t.mixed(op, "static_output_shape", &operands[1..])?);
            reshape(operands[0], result, move |m, old| {
                let sizes = sizes.get(m)?;
                shape::check_sizes(&sizes)?;
                check_same(&collapsed(&sizes, &groups), old).map(|()| sizes)
            })
        }
        "reshape" => {
            let width = t.width(op.operand(1)).filter(|&width| width <= 64)?;
            reshape(operands[0], result, move |m, old| {
                view::new_shape(m, m.object(operands[1]).lanes(), width, old)
            })
        }
        "pad" => pad(t, op),
        "concat" => {
            let dim = op.int_attr("dim")? as usize;
            compute(result, move |m| concatenate(m, &operands, dim))
        }
        "gather" | "scatter" => gather_or_scatter(t, op, name, operands),
        _ => None,
    }
}

/// For a vector too.
pub fn from_elements(op: Op, operands: Vec<Slot>, result: Slot) -> Option<Instruction> {
    let shape = op.result(0).ty().static_shape()?;
    compute(result, move |m| {
        Ok(Array {
            shape: shape.clone(),
            lanes: operands.iter().map(|&slot| m.lane(slot)).collect(),
        })
    })
}

fn position(m: &Machine, subscripts: &[Slot], shape: &[i64]) -> Step<usize> {
    subscripts.iter().zip(shape).try_fold(0, |position, (&subscript, &size)| {
        let index = m.index(subscript)?;
        shape::check_index(index, size).map(|()| position * size as usize + index as usize)
    })
}

/// The same lanes in another shape.
pub fn reshape(
    source: Slot,
    result: Slot,
    new: impl Fn(&Machine, &[i64]) -> Step<Vec<i64>> + 'static,
) -> Option<Instruction> {
    compute(result, move |m| {
        let Array { shape, lanes } = m.owned_array(source)?;
        Ok(Array { shape: new(m, &shape)?, lanes })
    })
}

/// Runs the body at the chosen points.
fn generate(
    m: &mut Machine,
    body: &Block,
    shape: Vec<i64>,
    chosen: impl Fn(&[i64]) -> bool,
) -> Step<Array> {
    let mut tensor = m.splat(&shape, Lane::default())?;
    for_each_point(&shape, |point| {
        if chosen(point) {
            m.set_indices(&body.arguments, point);
            tensor.lanes[shape::position(point, &shape)] = body.evaluate(m)?;
        }
        Ok(())
    })?;
    Ok(tensor)
}

fn pad<'c>(t: &mut Translator<'c>, op: Op<'c>) -> Option<Instruction> {
    let [source, low, high] = t.groups(op)?;
    let (low, high) = (t.mixed(op, "static_low", &low)?, t.mixed(op, "static_high", &high)?);
    let (body, declared) = (t.block(op.body()), op.result(0).ty().shape());
    let written = [op.ints_attr("static_low")?, op.ints_attr("static_high")?].concat();
    let constants = op.operands().into_iter().skip(1).filter_map(|it| it.constant_int());
    let crops = written.into_iter().chain(constants).any(|pad| pad < 0 && pad != DYNAMIC);
    compute(t.result(op), move |m| {
        let (source, low, high) = (m.array(source[0]), low.get(m)?, high.get(m)?);
        require!(crops || low.iter().chain(&high).all(|&pad| pad >= 0), "a padding is negative");
        let shape: Vec<_> = izip!(&low, &source.shape, &high)
            .map(|(l, s, h)| l.saturating_add(*s).saturating_add(*h))
            .collect();
        shape::check_static("a size", &shape, &declared)?;
        let is_padding = |point: &[i64]| {
            izip!(point, &low, &source.shape)
                .any(|(at, &low, size)| !(low..low + size).contains(at))
        };
        let mut padded = generate(m, &body, shape, is_padding)?;
        let [from, to] = [-1, 1].map(|sign| Vec::from_iter(low.iter().map(|l| (sign * l).max(0))));
        let kept: Vec<_> = izip!(&from, &source.shape, &high)
            .map(|(first, size, high)| (size + high.min(&0) - first).max(0))
            .collect();
        let part = Window::within(&source.shape, &from, &kept).read(m, &source.lanes)?;
        Window::within(&padded.shape, &to, &kept).write(m, &part.lanes, &mut padded)?;
        Ok(padded)
    })
}

fn concatenate(m: &mut Machine, operands: &[Slot], dim: usize) -> Step<Array> {
    let parts = m.get_all(operands);
    let mut shape = parts[0].shape().to_vec();
    shape[dim] = parts.iter().map(|part| part.shape()[dim]).sum();
    let (mut whole, mut offsets) = (m.splat(&shape, Lane::default())?, vec![0; shape.len()]);
    for part in &parts {
        shape[dim] = part.shape()[dim];
        check_same(part.shape(), &shape)?;
        Window::within(&whole.shape, &offsets, &shape).write(m, part.lanes(), &mut whole)?;
        offsets[dim] += shape[dim];
    }
    Ok(whole)
}

/// Each row of the last operand names a slice of the one before it.
fn gather_or_scatter<'c>(
    t: &mut Translator<'c>,
    op: Op<'c>,
    name: &str,
    operands: Vec<Slot>,
) -> Option<Instruction> {
    let (dims, last) = (op.ints_attr(&format!("{name}_dims"))?, operands.len() - 1);
    let width = t.width(op.operand(last)).filter(|&width| width <= 64)?;
    let (is_gather, rank) = (name == "gather", op.result(0).ty().rank());
    compute(t.result(op), move |m| {
        let (indices, whole) = (m.array(operands[last]), m.array(operands[last - 1]));
        let (mut sizes, mut windows) = (whole.shape.clone(), Vec::new());
        dims.iter().for_each(|&dim| sizes[dim as usize] = 1);
        for row in indices.lanes.chunks(dims.len()) {
            let mut offsets = vec![0; sizes.len()];
            for (&dim, &index) in dims.iter().zip(row) {
                offsets[dim as usize] = m.subscript(index, width)?;
                check_point(&[offsets[dim as usize]], &[whole.shape[dim as usize]])?;
            }
            windows.push(Window::within(&whole.shape, &offsets, &sizes));
        }
        let length = shape::count(&sizes);
        if !is_gather {
            let (source, mut whole) = (m.array(operands[0]), std::rc::Rc::unwrap_or_clone(whole));
            require!(
                source.lanes.len() == windows.len() * length,
                "the shapes of a scatter differ"
            );
            for (window, part) in windows.iter().zip(source.lanes.chunks(length.max(1))) {
                window.write(m, part, &mut whole)?;
            }
            return Ok(whole);
        }
        let mut shape = indices.shape[..indices.shape.len() - 1].to_vec();
        let keeps_all = shape.len() + sizes.len() == rank;
        shape.extend(
            (0..)
                .zip(&sizes)
                .filter(|(dim, _)| keeps_all || !dims.contains(dim))
                .map(|(_, size)| size),
        );
        let mut lanes = m.reserve(shape::count(&shape))?;
        for window in windows {
            lanes.extend(window.read(m, &whole.lanes)?.lanes);
        }
        Ok(Array { shape, lanes })
    })
}
