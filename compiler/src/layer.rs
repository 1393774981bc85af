//! Names a piece of compiled code by the ops of the source that it came from.

use itertools::Itertools;
use polyhex_ir::{AffineExpr, Extent, ShapedExt, SourcePosition, indexing_maps, prelude::*};
use polyhex_target::ASSUMED_TRIP_COUNT;
use std::{collections::BTreeMap, fmt::Display, iter::zip};

/// A `linalg.generic` is told from others by so many of its ops.
const MOST_BODY_OPS: usize = 5;
const MOST_COMPANIONS: usize = 8;
const MOST_SHAPES: usize = 4;

/// An op on whole tensors or an outermost loop, with whatever was fused with it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layer {
    pub position: Option<SourcePosition>,
    /// Such as `linalg.matmul`, `linalg.generic (subf, exp)` or `affine.for`.
    pub op: String,
    /// Such as `8x16xf32, 16x4xf32 -> 8x4xf32`. A loop reads those before the arrow, and writes the rest.
    pub shapes: String,
    /// What a front end calls it, as in `loc("encoder/conv1")`.
    pub name: Option<String>,
    /// Of a product or convolution whose sizes are static.
    pub multiply_adds: Option<u64>,
    /// The other ops and loops that it computes, each spelled as `op` is.
    pub fused: BTreeMap<SourcePosition, String>,
}

impl Layer {
    pub fn is_loop(&self) -> bool {
        matches!(self.op.split_once('.'), Some(("affine" | "scf" | "ctl", _)))
    }

    /// What was fused with it, in a few words: `addf, erf, mulf`, or `line 12, line 20` for loops.
    pub fn companions(&self) -> Option<String> {
        let words = self.fused.iter().flat_map(|(at, op)| match op.split_once(" (") {
            _ if self.is_loop() => vec![format!("line {}", at.line)],
            Some((_, body)) => body.trim_end_matches(')').split(", ").map(String::from).collect(),
            None => vec![op.clone()],
        });
        let words = words.filter(|word| word != "...").unique().collect_vec();
        (!words.is_empty()).then(|| first_few(words, MOST_COMPANIONS))
    }
}

fn first_few(words: Vec<impl Display>, most: usize) -> String {
    words.iter().take(most).join(", ") + if words.len() > most { ", ..." } else { "" }
}

/// The layers of a source, before any is fused.
#[derive(Default)]
pub(crate) struct SourceLayers {
    /// Each with its iterations, if it is a `linalg` op, and else with 1.
    layers: Vec<(Layer, u64)>,
    owners: BTreeMap<SourcePosition, usize>,
}

impl SourceLayers {
    pub fn of(module: Op) -> Self {
        let (mut known, mut pending) = (Self::default(), Vec::from_iter(module.children().rev()));
        while let Some(op) = pending.pop() {
            if is_layer(op) { known.add(op) } else { pending.extend(op.children().rev()) }
        }
        known
    }

    fn add(&mut self, op: Op) {
        let (number, sizes) = (self.layers.len(), loop_sizes(op).unwrap_or_default());
        let iterations = |unknown| {
            let mut sizes = sizes.iter().map(|size| size.or(unknown));
            sizes.try_fold(1u64, |product, size| product.checked_mul(size? as u64))
        };
        let layer = Layer {
            position: op.location().position(),
            op: title(op),
            shapes: shapes(op),
            name: name(op.location()),
            multiply_adds: iterations(None)
                .filter(|_| !sizes.is_empty() && is_product(op))
                .or_else(|| tosa_multiply_adds(op)),
            fused: BTreeMap::new(),
        };
        self.layers.push((layer, iterations(Some(ASSUMED_TRIP_COUNT)).unwrap_or(u64::MAX)));
        for position in op.subtree().into_iter().filter_map(|op| op.location().position()) {
            // A front end may give one location to a product and to the fill before it.
            let owner = self.owners.entry(position).or_insert(number);
            if self.layers[*owner].1 < self.layers[number].1 {
                *owner = number;
            }
        }
    }

    /// The largest of the layers that a location, which may be fused, is in.
    pub fn at(&self, location: Location) -> Layer {
        let places = parts(location).into_iter().filter_map(LocationExt::position);
        let owners = places.filter_map(|at| self.owners.get(&at).copied()).unique().collect_vec();
        let Some(&main) = owners.iter().rev().max_by_key(|&&owner| self.layers[owner].1) else {
            let position = location.position();
            let op = if position.is_some() { "code that the compiler added" } else { "loops" };
            return Layer { position, op: op.to_owned(), ..Layer::default() };
        };
        let others = owners.iter().filter(|&&owner| owner != main).map(|&it| &self.layers[it].0);
        let fused = others.filter_map(|other| Some((other.position.clone()?, other.op.clone())));
        Layer { fused: fused.collect(), ..self.layers[main].0.clone() }
    }
}

fn parts(location: Location) -> Vec<Location> {
    match location.is_fused() {
        true => (0..location.fused_num_locations()).map(|it| location.fused_location(it)).collect(),
        false => vec![location],
    }
}

/// Adds up the costs of the pieces of each layer, and puts the costliest first.
pub(crate) fn rank<T>(
    pieces: impl IntoIterator<Item = (Layer, f64, T)>,
) -> Vec<(Layer, f64, Vec<T>)> {
    let mut whole = BTreeMap::<_, (Layer, f64, Vec<T>)>::new();
    for (mut layer, cost, more) in pieces {
        let fused = std::mem::take(&mut layer.fused);
        let entry = whole.entry(layer.clone()).or_insert((layer, 0.0, Vec::new()));
        entry.0.fused.extend(fused);
        entry.1 += cost;
        entry.2.push(more);
    }
    whole.into_values().sorted_by(|a, b| b.1.total_cmp(&a.1)).collect()
}

/// Whether `op` works on whole tensors or buffers, and so stands for loops.
pub(crate) fn is_array_op(op: Op) -> bool {
    match op.dialect() {
        "linalg" => op.region_count() > 0 || op.is("linalg.softmax"),
        "tosa" => op.region_count() == 0 && op.operand_count() > 0 && op.result_count() > 0,
        _ => false,
    }
}

fn is_loop(op: Op) -> bool {
    op.is_loop() || matches!(op.name(), "ctl.for" | "ctl.while")
}

fn is_layer(op: Op) -> bool {
    if is_loop(op) {
        // A solver's or a decoder's loop only repeats layers.
        let is_nest = |op: Op| is_loop(op) && op.descendants().into_iter().any(is_loop);
        let may_end_early = op.dialect() == "ctl" || op.is("scf.while");
        let inside = op.descendants();
        return !inside.into_iter().any(|op| is_array_op(op) || may_end_early && is_nest(op));
    }
    let has_array = || op.operands().into_iter().any(|it| is_array(it.ty()));
    let is_plain = op.region_count() == 0 || op.dialect() == "tensor";
    is_array_op(op) || op.is("func.call") || is_plain && !op.is_terminator() && has_array()
}

fn is_array(of: Type) -> bool {
    of.is_tensor() || of.is_memref()
}

fn title(op: Op) -> String {
    if let Some(callee) = op.str_attr("callee") {
        return format!("call @{callee}");
    }
    if !matches!(op.name(), "linalg.generic" | "linalg.map" | "linalg.reduce") {
        return op.name().to_owned();
    }
    let body =
        op.descendants().into_iter().filter(|op| op.operand_count() > 0 && !op.is_terminator());
    let mut names = body.filter_map(|op| Some(op.name().split_once('.')?.1)).unique().collect_vec();
    if names.is_empty() {
        names.push("copy");
    }
    format!("{} ({})", op.name(), first_few(names, MOST_BODY_OPS))
}

fn shapes(op: Op) -> String {
    let (mut read, mut written) = (op.operands(), op.results());
    if is_loop(op) {
        let accesses = op.descendants().into_iter().filter_map(polyhex_analysis::ElementAccess::of);
        let arrays = accesses.map(|it| (it.memref, it.stored.is_some())).unique();
        let (stores, loads): (Vec<_>, Vec<_>) = arrays.partition(|access| access.1);
        written =
            stores.into_iter().map(|access| access.0).filter(|it| it.ty().rank() > 0).collect();
        read = loads.into_iter().map(|access| access.0).filter(|it| it.ty().rank() > 0).collect();
        read.retain(|array| !written.contains(array));
    } else if op.dialect() == "linalg" || op.is("memref.copy") {
        written = read.split_off(read.len().saturating_sub(written.len().max(1)));
    }
    let [read, written] = [read, written].map(|values| {
        let types = values.into_iter().map(Value::ty).filter(|&of| is_array(of));
        first_few(types.map(shape).collect(), MOST_SHAPES)
    });
    if written.is_empty() { read } else { format!("{read} -> {written}").trim_start().to_owned() }
}

fn shape(of: Type) -> String {
    let size = |size: Option<i64>| size.map_or("?x".to_owned(), |size| format!("{size}x"));
    let sizes = match of.is_unranked() {
        true => "*x".to_owned(),
        false => of.shape().into_iter().map(size).collect(),
    };
    let element = of.element().to_string();
    // A quantized type lists a scale for each channel.
    sizes
        + element.split([':', ',']).next().unwrap_or_default().trim_start_matches("!quant.uniform<")
}

fn name(location: Location) -> Option<String> {
    let named = parts(location).into_iter().find(Location::is_name)?;
    Some(named.name_value().as_string_ref().as_str().ok()?.to_owned())
}

/// Of a `linalg` op.
fn loop_sizes(op: Op) -> Option<Vec<Extent>> {
    let maps = indexing_maps(op).filter(|_| op.dialect() == "linalg")?;
    let mut sizes = vec![None; maps.first()?.dims];
    for (map, operand) in zip(&maps, op.operands()).filter(|it| is_array(it.1.ty())) {
        for (subscript, size) in zip(&map.results, operand.ty().shape()) {
            if let AffineExpr::Operand(dimension) = *subscript
                && let Some(known) = sizes.get_mut(dimension)
            {
                *known = known.or(size);
            }
        }
    }
    Some(sizes)
}

/// Whether `op` adds products to its result.
fn is_product(op: Op) -> bool {
    let is_sum = |op: Op| matches!(op.name(), "arith.addf" | "arith.addi");
    let multiplies =
        |it: Value| it.defined_by("arith.mulf").or(it.defined_by("arith.muli")).is_some();
    let result = op.regions().flat_map(Region::blocks).flat_map(Block::arguments).last();
    let users = result.map(Value::users).unwrap_or_default();
    users.into_iter().any(|sum| is_sum(sum) && sum.operands().into_iter().any(multiplies))
}

fn tosa_multiply_adds(op: Op) -> Option<u64> {
    // The dimensions of the second operand that are summed over.
    let summed = match op.name() {
        "tosa.conv2d" => 1..4,
        "tosa.conv3d" => 1..5,
        "tosa.depthwise_conv2d" => 0..2,
        "tosa.matmul" => 1..2,
        _ => return None,
    };
    let sizes = |of: Type| (!of.is_unranked()).then(|| of.static_shape())?;
    let (result, weights) = (sizes(op.result(0).ty())?, sizes(op.operand(1).ty())?);
    let mut all = result.iter().chain(weights.get(summed)?);
    all.try_fold(1u64, |product, &size| product.checked_mul(size as u64))
}
