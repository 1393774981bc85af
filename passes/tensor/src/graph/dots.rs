//! Gives the products of bytes with constant weights the form of the target's dot instructions.
//!
//! ```text
//! sum over k of (a[k] - za) * w[k, n]
//!     =>    -za * column[n] + sum over q of a[4q] * byte0(words[q, n]) + ... + a[4q + 3] * byte3(words[q, n])
//! ```
//!
//! A depthwise product has no such run of bytes. It is computed in floats, if they hold it exactly.

use super::{
    expr::{Id, Reduce},
    fuse::users,
    layout::{convert, permuted, with_last},
    model::{Graph, Nest, TensorId},
    product::Product,
    quantized::{Quantized, Reader, bound, factors},
};
use crate::shape::Size;
use polyhex_analysis::Int;
use polyhex_ir::prelude::*;
use std::collections::HashMap;

/// The copies of data that have been made: by tensor, last dimension, sign and zero point.
type Copies = HashMap<(TensorId, usize, bool, Id), TensorId>;

pub fn form(graph: &mut Graph) {
    let (users, mut copies) = (users(graph), Copies::new());
    for layer in graph.layers() {
        let Some(nest) = graph.formula(layer).filter(|_| !graph[layer].is_result).cloned() else {
            continue;
        };
        let is_wanted = |it: &Product| {
            it.is_plain && it.has_weights && graph.as_int(it.reduce.initial) == Some(0)
        };
        let product = graph
            .product(nest.value())
            .filter(is_wanted)
            .filter(|it| graph.ty(it.id).bits() == Some(32));
        let Some((product, &column)) = product.zip(nest.loops.last()) else { continue };
        let Some(both) = factors(graph, &mut Reader::default(), &product) else { continue };
        if !graph.uses(both[1].byte, column) {
            continue;
        } else if !graph.uses(both[0].byte, column) {
            let new = in_words(graph, &nest, &product, both, &mut copies);
            graph[layer].nests[0].stores[0].value = new.unwrap_or(nest.value());
        } else if graph.options.target.packed_operand_bytes > 0 {
            graph[layer].nests[0].stores[0].value = in_bytes(graph, &nest, &product, both[0]);
        } else if let Some(floats) = in_floats(graph, &nest, &product, both) {
            users[&layer].iter().for_each(|&user| read_floats(graph, user, layer, floats));
        }
    }
}

/// `-zero * (the sum of the weights)`, which makes up for the data's zero point.
fn correction<'c>(graph: &mut Graph<'c>, nest: &Nest<'c>, product: &Product, zero: Id) -> Id {
    let nothing = product.reduce.initial;
    let negated = graph.subtract(nothing, product.factors[1]);
    let sums = graph.sum_over(&product.reduce.loops, nothing, &[negated]);
    let sums = graph.stored(&nest.loops, sums, nest.location);
    graph.multiply(sums, zero)
}

/// The same sum, with the data's zero point taken out of its terms.
fn in_bytes<'c>(graph: &mut Graph<'c>, nest: &Nest<'c>, product: &Product, data: Quantized) -> Id {
    let initial = correction(graph, nest, product, data.zero);
    let wide = graph.resize(data.byte, 32, data.signed);
    let term = graph.multiply(wide, product.factors[1]);
    graph.sum_over(&product.reduce.loops, initial, &[term])
}

fn in_floats<'c>(
    graph: &mut Graph<'c>,
    nest: &Nest<'c>,
    product: &Product,
    [data, weights]: [Quantized; 2],
) -> Option<TensorId> {
    // The partial sums lack the zero point at first, and have it in the end.
    let ranges =
        [data.range() + Int::unsigned(8).range() + Int::signed(8).range(), weights.range()];
    if !graph.options.target.has_fma || bound(graph, product, ranges)? > 1 << f32::MANTISSA_DIGITS {
        return None;
    }
    let float = graph.ctx.parse_type("f32");
    let initial = correction(graph, nest, product, data.zero);
    let wide = graph.resize(data.byte, 32, data.signed);
    let [initial, data, weights] =
        [initial, wide, product.factors[1]].map(|it| graph.apply("arith.sitofp", &[it], float));
    let weights =
        graph.stored(&[&product.reduce.loops[..], &nest.loops].concat(), weights, nest.location);
    // Nothing is rounded, so these may be fused whatever the options.
    let flags = graph.attrs(&[("fastmath", graph.ctx.parse_attr("#arith.fastmath<contract>"))]);
    let (term, accumulator) =
        (graph.op("arith.mulf", flags, &[data, weights], float), graph.accumulator(float));
    let step = graph.op("arith.addf", flags, &[accumulator, term], float);
    let sum =
        graph.reduce(Reduce { loops: product.reduce.loops.clone(), accumulator, initial, step });
    Some(graph.tabulated(&nest.loops, sum, nest.location))
}

/// Lets `user` read `floats` in place of `integers`.
fn read_floats(graph: &mut Graph, user: TensorId, integers: TensorId, floats: TensorId) {
    graph.map_nests(user, |graph, root| {
        graph.replace(root, &mut |graph, id| {
            let converted =
                graph.as_op(id, "arith.sitofp").filter(|_| graph.ty(id) == graph[floats].element);
            let (_, at) =
                graph.as_load(converted.map_or(id, |[it]| it)).filter(|it| it.0 == integers)?;
            let float = graph.load(floats, at);
            Some(
                converted
                    .map_or_else(|| graph.apply("arith.fptosi", &[float], graph.ty(id)), |_| float),
            )
        })
    });
}

fn in_words<'c>(
    graph: &mut Graph<'c>,
    nest: &Nest<'c>,
    product: &Product,
    [data, weights]: [Quantized; 2],
    copies: &mut Copies,
) -> Option<Id> {
    let (dots, word) = (graph.options.target.dot_products, graph.ty(product.id));
    // The weights are signed. The data is as it comes, if the target allows that.
    let by_scalars = graph.options.target.packed_operand_bytes > 0;
    let signed =
        [data.signed, !data.signed].into_iter().find(|&it| by_scalars || dots.of_bytes(it, true));
    // But the lanes that a scalar word multiplies are unsigned.
    let signs_weights = !by_scalars;
    let fits = |it: &Quantized| it.range().fits(Int::signed(16));
    let has_pairs = dots.pairs && fits(&data) && fits(&weights) && graph.free(data.zero).is_empty();
    let field =
        signed.map(|signed| Int { bits: 8, signed }).or(has_pairs.then_some(Int::signed(16)))?;
    let fields = i64::from(32 / field.bits);
    let (along, element, zero) = prepare_data(graph, nest, product, data, field, copies)?;
    let length = graph.extent(along).extent()?;
    // A byte's own zero point is left for the sums of the data to make up for.
    let (weight, weight_zero) = if field.bits == 8 {
        let shift = graph.int(word, 128 * (i64::from(signs_weights) - i64::from(weights.signed)));
        let wide = graph.resize(weights.byte, 32, weights.signed);
        (graph.subtract(wide, shift), graph.subtract(weights.zero, shift))
    } else {
        (product.factors[1], product.reduce.initial)
    };
    let quad = graph.counter((length + fields - 1) / fields);
    let mut loops = product.reduce.loops.clone();
    loops.retain(|&it| it != along);
    loops.push(quad);
    let positions: Vec<_> = (0..fields).map(|at| graph.linear(at, &[(quad, fields)])).collect();
    let words = join_fields(graph, weight, along, &positions, field.bits);
    let (&column, rows) = nest.loops.split_last()?;
    let words = graph.stored(&[rows, &loops, &[column]].concat(), words, nest.location);
    if !graph.is_constant(words) {
        return None;
    }
    // Each row of words then starts a register.
    if by_scalars && let Some((table, _)) = graph.as_load(words) {
        let columns = graph.extent(column).extent()?;
        let spare = (-columns).rem_euclid(graph.options.target.lanes(32) as i64);
        (spare > 0).then(|| pad_last(graph, table, columns, spare));
    }
    let wide = graph.resize(element, 32, field.signed);
    let term = |(at, &position): (i64, &Id)| {
        let shift = graph.int(word, at * i64::from(field.bits));
        let shifted = graph.apply("arith.shrui", &[words, shift], word);
        let narrow = graph.resize(shifted, field.bits, true);
        let (data, weight) = (
            graph.substitute(wide, &[along], &[position]),
            graph.resize(narrow, 32, signs_weights),
        );
        // The word is loaded first, so that nothing comes between the bytes that LLVM is to load as one.
        if by_scalars { graph.multiply(data, weight) } else { graph.multiply(weight, data) }
    };
    let terms: Vec<_> = (0..).zip(&positions).map(term).collect();
    let mut initial = correction(graph, nest, product, zero);
    if graph.lanes_of(weight_zero, nest.location).is_none_or(|all| all.iter().any(|&it| it != 0)) {
        let sums = graph.sum_over(&product.reduce.loops, product.reduce.initial, &[wide]);
        let sums = graph.stored(&nest.loops, sums, nest.location);
        let excess = graph.multiply(sums, weight_zero);
        initial = graph.subtract(initial, excess);
    }
    Some(graph.sum_over(&loops, initial, &terms))
}

/// The word whose fields are the constant `weight` at these positions, and 0 beyond the last.
fn join_fields(graph: &mut Graph, weight: Id, along: Id, positions: &[Id], bits: u32) -> Id {
    let (word, length) = (graph.ty(weight), graph.iterations(&[along]) as i64);
    let (nothing, mask) = (graph.int(word, 0), graph.int(word, (1 << bits) - 1));
    let mut field = graph.apply("arith.andi", &[weight, mask], word);
    if length % positions.len() as i64 != 0 {
        let below = graph.attrs(&[("predicate", graph.ctx.i64_attr(Predicate::Slt as i64))]);
        let end = graph.index(length);
        let is_inside = graph.op("arith.cmpi", below, &[along, end], graph.ctx.int_type(1));
        field = graph.apply("arith.select", &[is_inside, field, nothing], word);
    }
    (0..).zip(positions).fold(nothing, |sum, (at, &position)| {
        let (field, shift) =
            (graph.substitute(field, &[along], &[position]), graph.int(word, at * i64::from(bits)));
        let shifted = graph.apply("arith.shli", &[field, shift], word);
        graph.add(sum, shifted)
    })
}

/// The loop that the fields of a word run along, a load of data that is contiguous along it, in
/// whole words and of the type `field`, and that data's zero point.
fn prepare_data<'c>(
    graph: &mut Graph<'c>,
    nest: &Nest<'c>,
    product: &Product,
    data: Quantized,
    field: Int,
    copies: &mut Copies,
) -> Option<(Id, Id, Id)> {
    let ((tensor, at), fields) = (graph.as_load(data.byte)?, i64::from(32 / field.bits));
    let length = |variable| graph.extent(variable).extent().unwrap_or(1);
    let is_ready = |&&it: &&Id| graph.load_stride(data.byte, it) == 1.0 && length(it) % fields == 0;
    let ready = product.reduce.loops.iter().find(is_ready).copied();
    if let Some(along) = ready.filter(|_| field == Int { bits: 8, signed: data.signed }) {
        return Some((along, data.byte, data.zero));
    }
    let is_whole = |&dimension: &usize| {
        let subscript = at[dimension];
        product.reduce.loops.contains(&subscript)
            && at.iter().filter(|&&it| graph.uses(it, subscript)).count() == 1
            && graph[tensor].shape[dimension] == Size::Static(length(subscript))
    };
    let (along, last) = match ready {
        Some(along) => (along, at.iter().rposition(|&it| graph.uses(it, along))?),
        None => {
            (0..at.len()).filter(is_whole).map(|it| (at[it], it)).max_by_key(|it| length(it.0))?
        }
    };
    let (length, order) = (length(along), with_last(at.len(), last));
    let flip = i64::from(data.signed) - i64::from(field.signed);
    let copy = *copies.entry((tensor, last, data.signed, data.zero)).or_insert_with(|| {
        convert(graph, tensor, &order, nest.location, |graph, byte| match field.bits {
            16 => {
                let difference = Quantized::with_byte(data, byte).difference(graph);
                graph.resize(difference, 16, true)
            }
            _ if flip == 0 => byte,
            _ => {
                let sign = graph.int(graph.ty(byte), -128);
                graph.apply("arith.xori", &[byte, sign], graph.ty(byte))
            }
        })
    });
    if length % fields != 0 && graph[copy].shape[at.len() - 1] == Size::Static(length) {
        pad_last(graph, copy, length, fields - length % fields);
    }
    let shift = graph.int(graph.ty(data.zero), 128 * flip);
    let zero = if field.bits == 16 { product.reduce.initial } else { graph.add(data.zero, shift) };
    Some((along, graph.load(copy, permuted(&at, &order)), zero))
}

/// Appends zeros to each row of `length` elements.
fn pad_last(graph: &mut Graph, tensor: TensorId, length: i64, extra: i64) {
    let (mut shape, location) = (graph[tensor].shape.clone(), graph[tensor].nests[0].location);
    shape.pop();
    shape.push(Size::Static(length + extra));
    // One contiguous fill is faster than one that skips.
    let at: Vec<_> = shape.iter().map(|&size| graph.variable(size)).collect();
    let loops = at.iter().copied().filter(|&it| graph.is_variable(it)).collect();
    let fill = Nest::new(loops, at, graph.int(graph[tensor].element, 0), location);
    graph[tensor].shape = shape;
    graph[tensor].nests.insert(0, fill);
}
