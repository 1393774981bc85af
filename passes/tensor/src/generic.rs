//! Reads and builds `linalg.generic`, on tensors and on memrefs.

use polyhex_ir::{AffineExpr, AffineMap, prelude::*};

/// A `linalg.generic`. Its operands are the inputs, then the outputs.
pub struct Generic<'c> {
    pub op: Op<'c>,
    pub inputs: usize,
    /// For each operand, its subscripts in terms of the loops.
    pub maps: Vec<AffineMap>,
}

impl<'c> Generic<'c> {
    pub fn of(op: Op<'c>) -> Option<Self> {
        let maps = op.is("linalg.generic").then(|| op.attr("indexing_maps"))??.as_list()?;
        let maps = maps.into_iter().map(AttributeExt::as_affine_map).collect::<Option<_>>()?;
        Some(Self { op, inputs: op.ints_attr("operandSegmentSizes")?[0] as usize, maps })
    }

    pub fn loops(&self) -> usize {
        self.maps.first().map_or(0, |map| map.dims)
    }

    /// The operands and dimensions whose size is the length of a loop.
    pub fn bounds_of(&self, level: usize) -> impl Iterator<Item = (usize, usize)> {
        self.maps.iter().enumerate().flat_map(move |(operand, map)| {
            let dimensions = 0..map.results.len();
            let plain = dimensions.filter(move |&at| map.results[at] == AffineExpr::Operand(level));
            plain.map(move |dimension| (operand, dimension))
        })
    }

    /// Whether iterations and elements of the operand correspond one to one.
    pub fn visits_each_once(&self, operand: usize) -> bool {
        let results = &self.maps[operand].results;
        results.len() == self.loops()
            && (0..self.loops()).all(|level| results.contains(&AffineExpr::Operand(level)))
    }

    pub fn reads(&self, operand: usize) -> bool {
        self.op.body().argument(operand).is_used()
    }

    /// Whether the result owes nothing to the old elements of this output.
    pub fn overwrites(&self, output: usize) -> bool {
        !self.reads(output) && self.visits_each_once(output)
    }
}

/// The map that subscripts with these of `loops` loops.
pub fn projection(loops: usize, levels: impl IntoIterator<Item = usize>) -> AffineMap {
    let results = levels.into_iter().map(AffineExpr::Operand).collect();
    AffineMap { dims: loops, symbols: 0, results }
}

/// A generic whose region is still empty. The last of `operands`, from `inputs` on, are outputs.
pub fn without_body<'c>(
    b: Builder<'c>,
    operands: &[(Value<'c>, AffineMap)],
    inputs: usize,
    iterators: Attribute<'c>,
) -> Op<'c> {
    let values: Vec<_> = operands.iter().map(|operand| operand.0).collect();
    let maps: Vec<_> = operands.iter().map(|(_, map)| b.ctx().affine_map_attr(map)).collect();
    let results = values[inputs..].iter().map(|output| output.ty()).filter(|of| of.is_tensor());
    b.op("linalg.generic")
        .operand_groups(&[&values[..inputs], &values[inputs..]])
        .attr("indexing_maps", b.ctx().array_attr(&maps))
        .attr("iterator_types", iterators)
        .results(&results.collect::<Vec<_>>())
        .regions(1)
        .build()
}

/// A generic whose last operand is its one output. `body` gets an element of each operand.
pub fn build<'c>(
    b: Builder<'c>,
    operands: &[(Value<'c>, AffineMap)],
    body: impl FnOnce(Builder<'c>, &[Value<'c>]) -> Value<'c>,
) -> Op<'c> {
    let inputs = operands.len() - 1;
    let written = &operands[inputs].1;
    let iterator = |level| match written.results.contains(&AffineExpr::Operand(level)) {
        true => b.ctx().parse_attr("#linalg.iterator_type<parallel>"),
        false => b.ctx().parse_attr("#linalg.iterator_type<reduction>"),
    };
    let iterators = b.ctx().array_attr(&(0..written.dims).map(iterator).collect::<Vec<_>>());
    let op = without_body(b, operands, inputs, iterators);
    let elements: Vec<_> = operands.iter().map(|(operand, _)| operand.ty().element()).collect();
    let block = op.region(0).add_block(&elements);
    let inside = Builder::at_end(block, b.location());
    let result = body(inside, &block.arguments());
    inside.op("linalg.yield").operands(&[result]).build();
    op
}

/// Like [`build`], for operands of one shape.
pub fn elementwise<'c>(
    b: Builder<'c>,
    operands: &[Value<'c>],
    body: impl FnOnce(Builder<'c>, &[Value<'c>]) -> Value<'c>,
) -> Op<'c> {
    let rank = operands[0].ty().rank();
    build(b, &operands.iter().map(|&it| (it, projection(rank, 0..rank))).collect::<Vec<_>>(), body)
}

/// Overwrites the tensor `output`. `element` gets the subscripts of each element.
pub fn generate<'c>(
    b: Builder<'c>,
    output: Value<'c>,
    element: impl FnOnce(Builder<'c>, &[Value<'c>]) -> Value<'c>,
) -> Value<'c> {
    let body = |b: Builder<'c>, _: &[Value<'c>]| {
        let index = |level| {
            let level = b.ctx().i64_attr(level as i64);
            b.op("linalg.index").attr("dim", level).value(b.ctx().index_type())
        };
        element(b, &(0..output.ty().rank()).map(index).collect::<Vec<_>>())
    };
    elementwise(b, &[output], body).result(0)
}
