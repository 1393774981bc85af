//! Finds the products whose factors are bytes, however wide the program computes them.
//!
//! ```text
//! sum (s * float(a - za)) * (t * float(w - zw))    =>    s * t * float(sum (a - za) * (w - zw))
//! ```
//!
//! The new sum is of `i32`. For integers this is exact; for floats it needs `--fast-math`.

use super::{
    expr::{Id, Node},
    model::{Graph, TensorId},
    product::Product,
};
use polyhex_analysis::{Int, Range};
use polyhex_ir::{deeper, prelude::*};
use std::collections::HashMap;

/// `scale * (byte - zero)`
#[derive(Clone, Copy, PartialEq)]
pub struct Quantized {
    /// A load.
    pub byte: Id,
    pub signed: bool,
    /// An `i32`.
    pub zero: Id,
    zeros: Range,
    scale: Option<Id>,
}

impl Quantized {
    fn bytes(&self) -> Range {
        Int { bits: 8, signed: self.signed }.range()
    }

    pub fn with_byte(self, byte: Id) -> Self {
        Self { byte, ..self }
    }

    /// That of `byte - zero`.
    pub fn range(&self) -> Range {
        self.bytes() - self.zeros
    }

    /// `byte - zero`, as an `i32`.
    pub fn difference(&self, graph: &mut Graph) -> Id {
        let wide = graph.resize(self.byte, 32, self.signed);
        graph.subtract(wide, self.zero)
    }
}

/// Looks through the tensors that widen, shift, scale or pad bytes.
#[derive(Default)]
pub struct Reader {
    /// For a padded or concatenated tensor, one of bytes, and how to read those.
    assemblies: HashMap<TensorId, Option<(TensorId, Quantized)>>,
}

impl Reader {
    /// An integer that is too narrow for the difference has its low bits.
    pub fn read(&mut self, graph: &mut Graph, id: Id) -> Option<Quantized> {
        let (name, operands) = match graph.node(id).clone() {
            Node::Op(name, _, operands) => (name, operands),
            Node::Load(tensor, at) => {
                if let Some(element) = graph.expand(id) {
                    return deeper(|| self.read(graph, element));
                }
                let (bytes, model) = self.assembly(graph, tensor)?;
                return Some(model.with_byte(graph.load(bytes, at)));
            }
            _ => return None,
        };
        match (name, &operands[..]) {
            ("arith.extsi" | "arith.extui" | "arith.sitofp" | "arith.uitofp", &[from]) => {
                let (signed, bits) = (name.contains("si"), graph.ty(from).bits()?.min(64));
                if bits == 8 && graph.as_load(from).is_some() {
                    let zero = graph.int(graph.ctx.int_type(32), 0);
                    let zeros = Range::point(0);
                    return Some(Quantized { byte: from, signed, zero, zeros, scale: None });
                }
                self.read(graph, from).filter(|it| it.range().fits(Int { bits, signed }))
            }
            ("arith.subi" | "arith.subf" | "arith.addi", &[from, by]) => {
                let old = self.read(graph, from).filter(|it| it.scale.is_none())?;
                let (by, range) = small_integer(graph, by)?;
                let (zero, zeros) = match name {
                    "arith.addi" => (graph.subtract(old.zero, by), old.zeros - range),
                    _ => (graph.add(old.zero, by), old.zeros + range),
                };
                Some(Quantized { zero, zeros, ..old })
            }
            ("arith.mulf", &[a, b]) => [(a, b), (b, a)].into_iter().find_map(|(from, by)| {
                let is_larger = graph.free(from).len() > graph.free(by).len();
                let old = is_larger.then(|| self.read(graph, from))??;
                let scale = old.scale.map_or(by, |scale| graph.multiply(scale, by));
                Some(Quantized { scale: Some(scale), ..old })
            }),
            _ => None,
        }
    }

    fn assembly(&mut self, graph: &mut Graph, tensor: TensorId) -> Option<(TensorId, Quantized)> {
        if !self.assemblies.contains_key(&tensor) {
            let found = self.assemble(graph, tensor);
            self.assemblies.insert(tensor, found);
        }
        self.assemblies[&tensor]
    }

    fn assemble(&mut self, graph: &mut Graph, tensor: TensorId) -> Option<(TensorId, Quantized)> {
        let mut nests = graph[tensor].nests.clone();
        let model = nests.last().and_then(|nest| self.read(graph, nest.value()))?;
        if model.scale.into_iter().chain([model.zero]).any(|it| !graph.free(it).is_empty()) {
            return None;
        }
        for nest in &mut nests {
            let value = nest.value();
            let zero = graph.as_float(value).filter(|&it| it == 0.0).map(|_| 0);
            nest.stores[0].value = match graph.as_int(value).or(zero) {
                Some(fill) if (model.zeros + fill.into()).within(model.bytes()) => {
                    let fill = graph.int(graph.ty(model.zero), fill);
                    let byte = graph.add(model.zero, fill);
                    graph.resize(byte, 8, true)
                }
                _ => self.read(graph, value).filter(|&it| it.with_byte(model.byte) == model)?.byte,
            };
        }
        Some((graph.computed(graph[tensor].shape.clone(), nests), model))
    }
}

/// An integer, or a float that holds one, as an `i32` with its range.
pub fn small_integer(graph: &mut Graph, id: Id) -> Option<(Id, Range)> {
    let word = graph.ctx.int_type(32);
    let whole = graph.as_float(id).filter(|it| it.fract() == 0.0 && it.abs() <= 256.0);
    if let Some(number) = graph.as_int(id).or(whole.map(|it| it as i64)) {
        return i32::try_from(number).is_ok().then(|| (graph.int(word, number), number.into()));
    }
    let (name, from) = match graph.node(id).clone() {
        Node::Op(name, _, operands) => (name, operands.first().copied()),
        Node::Outer(value) => match value.definer().filter(|op| op.operand_count() == 1) {
            Some(op) => (op.name(), Some(graph.outer(op.operand(0)))),
            None => ("", None),
        },
        _ => ("", None),
    };
    let widened = match (name, from) {
        ("arith.extui" | "arith.uitofp", Some(from)) if graph.ty(from).bits()? <= 16 => {
            Some((graph.resize(from, 32, false), Int::unsigned(graph.ty(from).bits()?).range()))
        }
        ("arith.extsi" | "arith.sitofp", Some(from)) => small_integer(graph, from),
        _ => graph.expand(id).and_then(|element| deeper(|| small_integer(graph, element))),
    };
    let ty = graph.ty(id);
    if ty.is_float() {
        return widened.filter(|it| ty.bits() >= Some(32) && it.1.magnitude() <= 1 << 16);
    }
    let bits = ty.bits().filter(|&bits| ty.is_int() && bits <= 32);
    let own = bits.map(|bits| (graph.resize(id, 32, true), Range::signed(bits)));
    // Only a widening is worth computing again.
    widened.filter(|it| own.is_none_or(|own| it.1.magnitude() < own.1.magnitude())).or(own)
}

pub fn narrow_products(graph: &mut Graph) {
    let mut reader = Reader::default();
    graph.replace_nests(|graph, mut nest| {
        let product = graph.product(nest.value()).filter(|it| it.is_plain);
        let new =
            product.and_then(|it| narrow(graph, &mut reader, &it, &nest.loops, nest.location));
        nest.stores[0].value = new.unwrap_or(nest.value());
        vec![nest]
    });
}

/// Both factors, if their zero points and scales are the same for all terms.
pub fn factors(
    graph: &mut Graph,
    reader: &mut Reader,
    product: &Product,
) -> Option<[Quantized; 2]> {
    let [a, b] = product.factors.map(|it| reader.read(graph, it));
    let parts = [a?, b?].into_iter().flat_map(|it| it.scale.into_iter().chain([it.zero]));
    parts.into_iter().all(|it| !graph.uses_any(it, &product.reduce.loops)).then_some([a?, b?])
}

/// The greatest magnitude that the sum can have.
pub fn bound(graph: &Graph, product: &Product, [a, b]: [Range; 2]) -> Option<i128> {
    let mut lengths = product.reduce.loops.iter().map(|&it| graph.extent(it).extent());
    lengths.try_fold((a * b).magnitude(), |bound, length| bound.checked_mul(length?.into()))
}

fn narrow<'c>(
    graph: &mut Graph<'c>,
    reader: &mut Reader,
    product: &Product,
    loops: &[Id],
    location: Location<'c>,
) -> Option<Id> {
    let (ty, initial) = (graph.ty(product.id), product.reduce.initial);
    let bits = ty.bits().filter(|&bits| bits == 32 || bits == 64)?;
    if ty.is_float() && !(graph.options.fast_math && product.has_weights) {
        return None;
    }
    let both = factors(graph, reader, product)?;
    let wraps = ty.is_int() && bits == 32;
    if !wraps && bound(graph, product, both.map(|it| it.range()))? > i32::MAX.into() {
        return None;
    }
    let [a, b] = both.map(|it| it.difference(graph));
    let term = graph.multiply(a, b);
    if wraps && !product.has_weights {
        return Some(graph.sum_over(&product.reduce.loops, initial, &[term]));
    }
    let zero = graph.int(graph.ty(term), 0);
    let sum = graph.sum_over(&product.reduce.loops, zero, &[term]);
    let sum = graph.stored(loops, sum, location);
    let wide = if ty.is_float() {
        let scale = both.iter().filter_map(|it| it.scale).reduce(|a, b| graph.multiply(a, b));
        let sum = graph.apply("arith.sitofp", &[sum], ty);
        scale.map_or(sum, |scale| graph.multiply(sum, scale))
    } else {
        graph.resize(sum, bits, true)
    };
    Some(graph.add(wide, initial))
}
