//! Contractions, outer products, reductions and scans.
//!
//! All but the scan are one loop nest over a space of dimensions, of which the result keeps some:
//!
//! ```text
//! for each point of the space, in row-major order, unless its lane of the mask is off:
//!     total[kept dimensions] = combine(total[kept dimensions], the product of the factors there)
//! ```

use super::elementwise::{by_pieces, piece_type};
use super::pieces::{Lanes, Pieces, lanes_of, spread};
use super::values::{Lowered, Lowering, Site, sizes};
use crate::common::bits::{retype, signless};
use crate::common::lanes::count;
use polyhex_analysis::Combiner;
use polyhex_ir::{AffineExpr, prelude::*};

/// The loop nest.
struct Nest<'c> {
    /// Each with its dimensions of the space.
    factors: Vec<(Value<'c>, Vec<usize>)>,
    kept: Vec<usize>,
    start: Option<Value<'c>>,
}

impl<'c> Nest<'c> {
    fn of(op: Op<'c>) -> Option<Self> {
        let operands = op.operands();
        let all = |value: Value| Vec::from_iter(0..value.ty().rank());
        let (dimensions, kept) = match op.name() {
            "vector.reduction" => (vec![all(operands[0])], Vec::new()),
            "vector.multi_reduction" => {
                let (reduced, mut kept) = (op.ints_attr("reduction_dims")?, all(operands[0]));
                kept.retain(|&dimension| !reduced.contains(&(dimension as i64)));
                (vec![all(operands[0])], kept)
            }
            "vector.outerproduct" => {
                let kept = all(op.result(0));
                (vec![vec![0], kept[1..].to_vec()], kept)
            }
            "vector.contract" => {
                let maps = op.attr("indexing_maps")?.as_list()?.into_iter().map(dimensions_of);
                let mut maps: Vec<_> = maps.collect::<Option<_>>()?;
                let kept = maps.pop()?;
                (maps, kept)
            }
            _ => return None,
        };
        let start = operands.get(dimensions.len()).copied();
        Some(Self { factors: operands.into_iter().zip(dimensions).collect(), kept, start })
    }

    fn space(&self) -> Vec<usize> {
        let mut space = Vec::new();
        for (factor, dimensions) in &self.factors {
            for (&dimension, size) in dimensions.iter().zip(sizes(factor.ty())) {
                space.resize(space.len().max(dimension + 1), 1);
                space[dimension] = size;
            }
        }
        space
    }
}

fn dimensions_of(map: Attribute) -> Option<Vec<usize>> {
    let dimension = |result| if let AffineExpr::Operand(at) = result { Some(at) } else { None };
    map.as_affine_map()?.results.into_iter().map(dimension).collect()
}

/// Builds the arithmetic of one op.
#[derive(Clone, Copy)]
struct Arithmetic<'c> {
    site: Site<'c>,
    kind: Combiner,
    /// The type of the numbers that are combined.
    element: Type<'c>,
    fast_math: Option<Attribute<'c>>,
}

impl<'c> Arithmetic<'c> {
    fn build(self, name: &str, operands: &[Value<'c>], of: Type<'c>) -> Op<'c> {
        let flags = self.fast_math.map(|flags| ("fastmath", flags));
        self.site.b.op(name).operands(operands).attrs(flags.as_slice()).results(&[of]).build()
    }

    fn combine(self, total: Value<'c>, term: Value<'c>) -> Value<'c> {
        self.build(self.kind.name(), &[total, term], total.ty()).result(0)
    }

    fn product(self, factors: &[Value<'c>]) -> Value<'c> {
        let name = if self.element.is_float() { "arith.mulf" } else { "arith.muli" };
        match *factors {
            [only] => only,
            _ => self.build(name, factors, factors[0].ty()).result(0),
        }
    }

    fn step(self, total: Option<Value<'c>>, factors: &[Value<'c>]) -> Value<'c> {
        let is_fused = self.site.op.is("vector.outerproduct") && self.kind == Combiner::AddF;
        match total {
            None => self.product(factors),
            Some(total) if is_fused => {
                self.build("math.fma", &[factors[0], factors[1], total], total.ty()).result(0)
            }
            Some(total) => self.combine(total, self.product(factors)),
        }
    }

    /// Combines `total` with each lane of `terms` that is on.
    fn reduce(
        self,
        total: Option<Value<'c>>,
        terms: Value<'c>,
        mask: Option<Value<'c>>,
    ) -> Value<'c> {
        let b = self.site.b;
        let terms = mask.map_or(terms, |on| b.select(on, terms, self.kind.neutral(b, terms.ty())));
        // A neutral value that is infinite or NaN may be what the flags rule out.
        let keeps_flags = mask.is_none() || self.kind.neutral_float().is_finite();
        let operands = Vec::from_iter([terms].into_iter().chain(total));
        let reduction = Self { fast_math: self.fast_math.filter(|_| keeps_flags), ..self }.build(
            "vector.reduction",
            &operands,
            self.element,
        );
        self.site.op.attr("kind").into_iter().for_each(|kind| reduction.set_attr("kind", kind));
        reduction.result(0)
    }
}

/// The same number with another element type. Integers are extended by sign.
fn convert<'c>(b: Builder<'c>, value: Value<'c>, element: Type<'c>) -> Value<'c> {
    let value = retype(b, value, signless(value.ty().element()));
    let (from, to) = (value.ty(), value.ty().with_element(signless(element)));
    let converted = match (from.element().is_float(), element.is_float()) {
        _ if from == to => value,
        (false, false) => b.resize(value, to, true),
        (false, true) if from.element().is_index() => {
            b.cast("arith.sitofp", b.resize(value, from.with_bits(64), true), to)
        }
        (false, true) => b.cast("arith.sitofp", value, to),
        (true, false) if element.is_index() => {
            b.resize(b.cast("arith.fptosi", value, from.with_bits(64)), to, true)
        }
        (true, false) => b.cast("arith.fptosi", value, to),
        (true, true) if from.bits() < to.bits() => b.cast("arith.extf", value, to),
        (true, true) if from.bits() > to.bits() => b.cast("arith.truncf", value, to),
        (true, true) => {
            let wide = b.cast("arith.extf", value, from.with_element(b.ctx().parse_type("f32")));
            b.cast("arith.truncf", wide, to)
        }
    };
    retype(b, converted, element)
}

impl<'c> Lowering<'c, '_> {
    pub(super) fn lower_reduction(&mut self, site: Site<'c>) -> Lowered<'c> {
        let op = site.op;
        let nest = if op.is("vector.scan") { None } else { Some(Nest::of(op)?) };
        let element = signless(op.result(0).ty().element());
        let is_core = op.is("vector.reduction")
            && site.mask.is_none()
            && op.operand(0).ty().lanes() > Some(1)
            && element == op.result(0).ty();
        (!is_core).then_some(())?;
        let fast = || op.ctx().parse_attr("#arith.fastmath<reassoc,contract,nsz,arcp>");
        let fast_math = op.attr("fastmath").or_else(|| self.options.fast_math.then(fast));
        let fast_math = fast_math.filter(|_| element.is_float());
        let arithmetic =
            Arithmetic { site, kind: Combiner::of_kind(op, element)?, element, fast_math };
        let results = match nest {
            Some(nest) => vec![self.reduce(arithmetic, &nest)],
            None => self.scan(arithmetic)?,
        };
        let typed = results.into_iter().zip(op.result_types()).map(|(lanes, of)| {
            self.converted(site.b, lanes, of.with_element(element), of.element())
        });
        Some(typed.collect())
    }

    /// The lanes of a vector or scalar of type `of`, as numbers of type `element`.
    fn converted(
        &self,
        b: Builder<'c>,
        lanes: Lanes<'c>,
        of: Type<'c>,
        element: Type<'c>,
    ) -> Lanes<'c> {
        if of.element() == element {
            return lanes;
        }
        let operands = [(of, lanes)];
        let length = self.common_length(&operands);
        lanes_of(&by_pieces(b, &operands, length, |pieces| convert(b, pieces[0], element)))
    }

    fn numbers(&mut self, arithmetic: Arithmetic<'c>, value: Value<'c>) -> Lanes<'c> {
        let lanes = self.lanes(value);
        self.converted(arithmetic.site.b, lanes, value.ty(), arithmetic.element)
    }

    /// The lanes of a vector hold either many totals, each of which takes one term in each step, or
    /// all the terms of one total. The order of the terms is the same.
    fn reduce(&mut self, arithmetic: Arithmetic<'c>, nest: &Nest<'c>) -> Lanes<'c> {
        let (Site { op, b, mask }, space) = (arithmetic.site, nest.space());
        let (of, all) = (op.result(0).ty(), Vec::from_iter(0..space.len()));
        let reduced: Vec<_> = all.iter().copied().filter(|at| !nest.kept.contains(at)).collect();
        let terms: usize = reduced.iter().map(|&dimension| space[dimension]).product();
        let length = self.piece_length(of.with_element(arithmetic.element));
        let has_terms_in_rows =
            nest.factors.iter().all(|(_, own)| own.last().is_some_and(|at| reduced.contains(at)));
        let is_across = terms > 1 && (length == 1 || has_terms_in_rows && terms >= 2 * length);
        let (order, length) = match is_across {
            true => ([&nest.kept[..], &reduced].concat(), terms),
            false => ([&reduced[..], &nest.kept].concat(), length),
        };
        let mut operands = Vec::new();
        for (factor, own) in &nest.factors {
            let lanes = spread(&self.numbers(arithmetic, *factor), own, &space, &order);
            operands.push((arithmetic.element, lanes));
        }
        operands
            .extend(mask.map(|mask| (mask.ty(), spread(&self.lanes(mask), &all, &space, &order))));
        let width = if is_across { 1 } else { length };
        let mut totals = match nest.start {
            Some(start) => {
                let start = (arithmetic.element, self.numbers(arithmetic, start));
                by_pieces(b, &[start], width, |pieces| Some(pieces[0]))
            }
            // A sum of floats starts from +0, as upstream has it.
            None if op.is("vector.reduction") && arithmetic.kind == Combiner::AddF => {
                vec![Some(b.zero(arithmetic.element))]
            }
            None => vec![None; count(of) / width],
        };
        let mut turns = (0..totals.len()).cycle();
        by_pieces(b, &operands, length, |pieces| {
            let (factors, on) = (&pieces[..nest.factors.len()], pieces.get(nest.factors.len()));
            let total = &mut totals[turns.next().unwrap_or(0)];
            *total = Some(match on {
                _ if is_across => {
                    arithmetic.reduce(*total, arithmetic.product(factors), on.copied())
                }
                None => arithmetic.step(*total, factors),
                Some(&on) => {
                    let neutral =
                        || arithmetic.kind.neutral(b, piece_type(arithmetic.element, width));
                    b.select(on, arithmetic.step(*total, factors), total.unwrap_or_else(neutral))
                }
            });
        });
        lanes_of(&Vec::from_iter(totals.into_iter().flatten()))
    }

    /// An inclusive scan ignores its initial value. The second result is the last slice of the first.
    fn scan(&mut self, arithmetic: Arithmetic<'c>) -> Lowered<'c> {
        let Site { op, b, .. } = arithmetic.site;
        let (source, initial) = (op.operand(0), op.operand(1));
        let (space, along) = (sizes(source.ty()), op.int_attr("reduction_dim")? as usize);
        let all = Vec::from_iter(0..space.len());
        let mut order = all.clone();
        order[..=along].rotate_right(1);
        let (slice, total) = (count(initial.ty()), count(source.ty()));
        let mut terms = spread(&self.numbers(arithmetic, source), &all, &space, &order);
        if !op.attr("inclusive")?.as_bool()? {
            terms.splice(..0, self.numbers(arithmetic, initial));
        }
        let length = self.piece_length(initial.ty().with_element(arithmetic.element));
        let (mut pieces, mut sums) = (Pieces::new(b, arithmetic.element), Vec::new());
        for lanes in terms[..total].chunks(length) {
            let (before, term) = (sums.len().checked_sub(slice / length), pieces.piece(lanes));
            sums.push(before.map_or(term, |before| arithmetic.combine(sums[before], term)));
        }
        let sums = lanes_of(&sums);
        Some(vec![spread(&sums, &order, &space, &all), sums[total - slice..].to_vec()])
    }
}
