//! The ops that build vectors, or move their lanes.

use crate::{
    Machine,
    code::{Instruction, compute, instruction},
    fault::Step,
    ops::{arith, slice::Window, tensor},
    shape::{self, permuted, row_major_strides},
    translate::{Mixed, Translator},
    value::{Array, Lane},
};
use num_bigint::BigInt;
use polyhex_ir::{Op, TypeExt};
use std::ops::Range;

pub fn translate<'c>(t: &mut Translator<'c>, op: Op<'c>, name: &str) -> Option<Instruction> {
    let (operands, results) = (t.operands(op), t.results(op));
    let (result, shape) = (*results.first()?, op.result(0).ty().static_shape()?);
    let (count, poison) = (shape::count(&shape), Lane::poison(t.poison(op)));
    let source_shape = || op.operand(0).ty().static_shape();
    // Most of these ops are a strided reading of their first operand.
    let read = |window: Window| {
        let source = operands[0];
        compute(result, move |m| {
            let source = m.array(source);
            window.read(m, &source.lanes)
        })
    };
    match name {
        "from_elements" => tensor::from_elements(op, operands, result),
        "shape_cast" => tensor::reshape(operands[0], result, move |_, _| Ok(shape.clone())),
        "to_elements" => instruction(move |m| {
            let source = m.array(operands[0]);
            results.iter().zip(&source.lanes).for_each(|(&slot, &lane)| m.set_lane(slot, lane));
            Ok(())
        }),
        "step" => compute(result, move |m| m.tabulate(&shape, |point| Ok(m.index_lane(point[0])))),
        "broadcast" => {
            let from = source_shape()?;
            let mut strides = vec![0; shape.len() - from.len()];
            strides.extend(
                row_major_strides(&from)
                    .into_iter()
                    .zip(from)
                    .map(|(by, size)| if size == 1 { 0 } else { by }),
            );
            read(Window { start: 0, sizes: shape, strides })
        }
        "transpose" => {
            let strides =
                permuted(&row_major_strides(&source_shape()?), &op.ints_attr("permutation")?);
            read(Window { start: 0, sizes: shape, strides })
        }
        "extract_strided_slice" => {
            read(Window::within(&source_shape()?, &op.ints_attr("offsets")?, &shape))
        }
        "insert_strided_slice" => {
            let window = Window::within(&shape, &op.ints_attr("offsets")?, &source_shape()?);
            compute(result, move |m| {
                let mut whole = m.owned_array(operands[1])?;
                window.write(m, m.object(operands[0]).lanes(), &mut whole).map(|()| whole)
            })
        }
        "extract" => {
            let (position, from) =
                (t.mixed(op, "static_position", &operands[1..])?, source_shape()?);
            compute(result, move |m| match locate(m, &position, &from, poison)? {
                Ok(part) => Ok(Array {
                    shape: shape.clone(),
                    lanes: m.object(operands[0]).lanes()[part].to_vec(),
                }),
                Err(poison) => m.splat(&shape, poison),
            })
        }
        "insert" => {
            let position = t.mixed(op, "static_position", &operands[2..])?;
            compute(result, move |m| match locate(m, &position, &shape, poison)? {
                Ok(part) => {
                    let mut whole = m.owned_array(operands[1])?;
                    whole.lanes[part].copy_from_slice(&m.array(operands[0]).lanes);
                    Ok(whole)
                }
                Err(poison) => m.splat(&shape, poison),
            })
        }
        "shuffle" => {
            let (mask, row) = (op.ints_attr("mask")?, shape::count(&shape[1..]));
            compute(result, move |m| {
                let both = [m.object(operands[0]).lanes(), m.object(operands[1]).lanes()].concat();
                let mut lanes = m.reserve(count)?;
                for &chosen in &mask {
                    lanes.extend((0..row).map(|at| {
                        if chosen < 0 { poison } else { both[chosen as usize * row + at] }
                    }));
                }
                Ok(Array { shape: shape.clone(), lanes })
            })
        }
        "interleave" => compute(result, move |m| {
            let mut lanes = m.reserve(count)?;
            lanes.extend(itertools::interleave(
                m.object(operands[0]).lanes(),
                m.object(operands[1]).lanes(),
            ));
            Ok(Array { shape: shape.clone(), lanes })
        }),
        "deinterleave" => instruction(move |m| {
            let source = m.array(operands[0]);
            for (first, &result) in results.iter().enumerate() {
                let lanes = source.lanes[first..].iter().step_by(2).copied().collect();
                m.set(result, Array { shape: shape.clone(), lanes }.into());
            }
            Ok(())
        }),
        "create_mask" | "constant_mask" => {
            let given = op.ints_attr("mask_dim_sizes").unwrap_or_default();
            let bounds: Vec<_> = operands
                .into_iter()
                .chain(given.iter().map(|&size| t.constant(size as u64)))
                .collect();
            compute(result, move |m| {
                let bounds: Vec<_> = bounds.iter().map(|&slot| m.lane(slot)).collect();
                m.tabulate(&shape, |point| {
                    let point = if point.is_empty() { &[0] } else { point };
                    let is_on = point
                        .iter()
                        .zip(&bounds)
                        .all(|(&at, bound)| at < m.signed_index(bound.bits));
                    Ok(Lane::derived(is_on.into(), &bounds))
                })
            })
        }
        "bitcast" => {
            let (from, to) = (t.width(op.operand(0))?, t.width(op.result(0))?);
            let look_at = arith::bitcast(op.operand(0).ty());
            compute(result, move |m| {
                let source = m.object(operands[0]).lanes().iter();
                let source =
                    source.map(|&lane| look_at.apply(m, &[lane])).collect::<Step<Vec<_>>>()?;
                let mut lanes = m.reserve(count)?;
                lanes.extend((0..count).map(|at| bit_field(m, &source, from, at, to)));
                Ok(Array { shape: shape.clone(), lanes })
            })
        }
        _ => None,
    }
}

/// The lanes that a position names, or the poison that a bad position gives.
fn locate(
    m: &Machine,
    position: &Mixed,
    shape: &[i64],
    poison: Lane,
) -> Step<Result<Range<usize>, Lane>> {
    let mark = position.mark(m);
    if mark.is_poison() {
        return Ok(Err(Lane::poison(mark)));
    }
    let point = position.get(m)?;
    let length = shape::count(&shape[point.len()..]);
    Ok(match point.iter().zip(shape).all(|(at, &size)| (0..size).contains(at)) {
        true => Ok(shape::position(&point, shape) * length).map(|start| start..start + length),
        false => Err(poison),
    })
}

/// Field number `at` of `to` bits, in the little-endian string of lanes of `from` bits.
fn bit_field(m: &Machine, lanes: &[Lane], from: u32, at: usize, to: u32) -> Lane {
    let (start, width) = (at * to as usize, from as usize);
    let (parts, skipped) =
        (&lanes[start / width..(start + to as usize).div_ceil(width)], start % width);
    let bits = match parts.len() * width {
        ..=64 => m.pack(
            parts.iter().rfold(0i128, |all, part| all << from | i128::from(part.bits)) >> skipped,
            to,
        ),
        _ => m.pack(
            parts
                .iter()
                .rfold(BigInt::ZERO, |all, part| all << from | m.unpack::<BigInt>(part.bits, from))
                >> skipped,
            to,
        ),
    };
    Lane::derived(bits, parts)
}
