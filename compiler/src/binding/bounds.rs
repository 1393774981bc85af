//! What a function needs of its run-time sizes, so that a binding can refuse a call that would leave a buffer.
//!
//! ```text
//! for %i = 0 to dim(%a, 0) { load %b[%i + 1] }     needs     dim(%a, 0) < dim(%b, 0), if 0 < dim(%a, 0)
//! ```
//!
//! Each requirement comes from an access that is sure to happen, so no valid call is refused. They are
//! not complete: an access under a condition or in a callee, or at a position that is not linear, gives none.

use super::requirement::{Form, Need, Requirement, Symbol};
use indexmap::{IndexMap, IndexSet};
use polyhex_analysis::{CountedLoop, ElementAccess, Linear, affine::Bound};
use polyhex_ir::{
    AffineExpr, AffineOperator, ShapedExt, SourcePosition, deeper, indexing_maps, prelude::*,
};
use std::collections::HashMap;

pub fn of(function: Function, index_bits: u32) -> Vec<Requirement> {
    let mut finder = Finder {
        entry: function.body(),
        index_bits,
        needs: IndexMap::new(),
        sizes: HashMap::new(),
    };
    // An early exit may come before any access.
    if function.descendants().iter().all(|op| op.dialect() != "ctl") {
        finder.visit(finder.entry, &mut Vec::new());
    }
    finder.needs.into_iter().map(|(need, position)| Requirement(need, position)).collect()
}

/// The first and the last value of an induction variable, in terms of the outer ones.
struct Loop<'c> {
    induction: Value<'c>,
    first: Linear<'c>,
    /// The first, if the last is unknown. In it, `induction` stands for `remainder`.
    last: Linear<'c>,
    /// The distance from the first value to the end.
    trips: Linear<'c>,
    step: i64,
    /// What the last step leaves of that distance, if this depends on the arguments.
    remainder: Option<Symbol>,
}

impl<'c> Loop<'c> {
    fn of(op: Op<'c>, index_bits: u32) -> Option<Self> {
        let found = CountedLoop::of(op).filter(|_| !op.has_attr("unsignedCmp"))?;
        let only = |bound: &Bound<'c>| match &bound.expressions[..] {
            [expression] => linear(expression, &bound.operands),
            _ => None,
        };
        let (first, end) = (only(&found.lower)?, only(&found.upper)?);
        let trips = end.clone() - first.clone();
        let last = match trips.as_constant() {
            _ if found.step == 1 => end - Linear::constant(1),
            Some(count @ 1..) => {
                first.clone() + Linear::constant((count - 1) / found.step * found.step)
            }
            _ => first.clone(),
        };
        let induction = found.induction();
        // Arithmetic on narrower bounds might wrap.
        let is_plain = |it: &Value| it.definer().is_none() || it.constant_int().is_some();
        let is_exact = induction.ty().is_index()
            || fits_index(induction, index_bits)
                && found.lower.operands.iter().chain(&found.upper.operands).all(is_plain);
        is_exact.then_some(Self {
            induction,
            first,
            last,
            trips,
            step: found.step,
            remainder: None,
        })
    }
}

/// Whether `arith.index_cast` keeps the value of this integer.
fn fits_index(integer: Value, index_bits: u32) -> bool {
    integer.ty().is_int()
        && integer.ty().bits().is_some_and(|bits| (8..=index_bits).contains(&bits))
}

/// Like [`Linear::of_expression`], through `affine.apply` and the cast of an induction variable too.
fn linear<'c>(expression: &AffineExpr, operands: &[Value<'c>]) -> Option<Linear<'c>> {
    let outer = Linear::of_expression(expression, operands)?;
    outer.terms.iter().try_fold(Linear::constant(outer.constant), |sum, (&value, &factor)| {
        let Some(apply) = value.defined_by("affine.apply") else {
            let cast = value.defined_by("arith.index_cast").map(|op| op.operand(0));
            let induction =
                cast.filter(|&it| it.ty().is_int() && CountedLoop::of_induction(it).is_some());
            return Some(sum + Linear::term(induction.unwrap_or(value)) * factor);
        };
        let inner = Bound::of(apply.attr("map"), apply.operands());
        Some(sum + deeper(|| linear(inner.expressions.first()?, &inner.operands))? * factor)
    })
}

/// A subscript of a `linalg` op in its last iteration, given the sizes of its loops.
fn last_position(subscript: &AffineExpr, sizes: &IndexMap<usize, Form>) -> Option<Form> {
    let of = |side: &AffineExpr| deeper(|| last_position(side, sizes));
    match subscript {
        AffineExpr::Constant(constant) => Some((*constant).into()),
        AffineExpr::Operand(number) => Form::from(-1).plus(sizes.get(number)?, 1),
        AffineExpr::Binary(AffineOperator::Add, left, right) => of(left)?.plus(&of(right)?, 1),
        AffineExpr::Binary(AffineOperator::Mul, left, right) => {
            let factor = of(right).filter(|it| it.terms.is_empty())?.constant;
            Form::from(0).plus(&of(left)?, factor)
        }
        AffineExpr::Binary(..) => None,
    }
}

fn is_ranked(value: Value) -> bool {
    (value.ty().is_tensor() || value.ty().is_memref()) && !value.ty().is_unranked()
}

struct Finder<'c> {
    entry: Block<'c>,
    index_bits: u32,
    needs: IndexMap<Need, Option<SourcePosition>>,
    sizes: HashMap<(Value<'c>, usize), Option<Form>>,
}

impl<'c> Finder<'c> {
    fn visit(&mut self, block: Block<'c>, loops: &mut Vec<Loop<'c>>) {
        for op in block.ops() {
            if let Some(access) = ElementAccess::of(op) {
                self.add_access(op, &access, loops);
            } else if let Some(mut found) = Loop::of(op, self.index_bits) {
                self.find_last_step(&mut found);
                loops.push(found);
                deeper(|| self.visit(op.body(), loops));
                loops.pop();
            } else if op.dialect() == "linalg" {
                self.add_structured(op, loops);
            } else if op.is_elementwise() || op.is("memref.copy") {
                self.add_elementwise(op, loops);
            }
        }
    }

    /// The last value is `end - 1 - (end - 1 - first) mod step`.
    fn find_last_step(&mut self, found: &mut Loop<'c>) {
        let reach = found.trips.clone() - Linear::constant(1);
        if found.step > 1
            && let Some(form) = self.form(&reach).filter(|it| !it.terms.is_empty())
        {
            found.last = found.first.clone() + reach - Linear::term(found.induction);
            found.remainder = Some(Symbol::Remainder(form, found.step));
        }
    }

    fn add(&mut self, need: Need, op: Op) {
        self.needs.entry(need).or_insert_with(|| op.location().position());
    }

    /// Takes the iterations in which each subscript is least and greatest.
    fn add_access(&mut self, op: Op, access: &ElementAccess<'c>, loops: &[Loop<'c>]) {
        let Some(argument) = self.argument(access.memref) else { return };
        for (dimension, expression) in access.subscripts.expressions.iter().enumerate() {
            let Some(subscript) = linear(expression, &access.subscripts.operands) else { continue };
            for direction in [-1, 1] {
                let Some((index, trips)) = self.extreme(&subscript, direction, loops) else {
                    continue;
                };
                let size = access.memref.ty().shape()[dimension].filter(|_| index.terms.is_empty());
                if !size.is_some_and(|size| (0..size).contains(&index.constant)) {
                    self.add(Need::Holds { argument, dimension, index, trips }, op);
                }
            }
        }
    }

    /// The subscript at one corner of the loops, and the trip counts on the way to that corner.
    fn extreme(
        &mut self,
        subscript: &Linear<'c>,
        direction: i64,
        loops: &[Loop<'c>],
    ) -> Option<(Form, Vec<Form>)> {
        let mut forms = vec![subscript.clone()];
        for Loop { induction, first, last, trips, .. } in loops.iter().rev() {
            let end = if forms[0].factor(*induction).signum() == direction { last } else { first };
            for form in &mut forms {
                *form = form.clone().without(*induction) + end.clone() * form.factor(*induction);
            }
            forms.push(trips.clone());
        }
        let mut at_corner = |sum: &Linear<'c>| {
            let rest = loops.iter().fold(sum.clone(), |rest, it| rest.without(it.induction));
            loops.iter().try_fold(self.form(&rest)?, |form, it| match sum.factor(it.induction) {
                0 => Some(form),
                factor => form.plus(&it.remainder.clone()?.into(), factor),
            })
        };
        let index = at_corner(&forms[0])?;
        let trips: IndexSet<_> = forms[1..].iter().map(at_corner).collect::<Option<_>>()?;
        let is_open = |trips: &Form| !trips.terms.is_empty() || trips.constant <= 0;
        Some((index, trips.into_iter().filter(is_open).collect()))
    }

    /// The trip counts that are positive if the body of the loops is sure to run.
    fn trips(&mut self, loops: &[Loop<'c>]) -> Option<Vec<Form>> {
        Some(self.extreme(&Linear::constant(0), 1, loops)?.1)
    }

    fn add_equal(&mut self, one: &Form, other: Form, op: Op, loops: &[Loop<'c>]) {
        if *one != other
            && let Some(trips) = self.trips(loops)
        {
            self.add(Need::Equal { one: one.clone(), other, trips }, op);
        }
    }

    fn add_elementwise(&mut self, op: Op<'c>, loops: &[Loop<'c>]) {
        let mut sizes = HashMap::new();
        for operand in op.operands().into_iter().filter(|&it| is_ranked(it)) {
            for dimension in 0..operand.ty().rank() {
                let Some(size) = self.size(operand, dimension) else { continue };
                let first = sizes.entry(dimension).or_insert_with(|| size.clone());
                self.add_equal(first, size, op, loops);
            }
        }
    }

    /// The operands of a `linalg` op must agree on the size of each of its loops, and hold a sliding window.
    fn add_structured(&mut self, op: Op<'c>, loops: &[Loop<'c>]) {
        let maps = indexing_maps(op).unwrap_or_default();
        let (mut sizes, mut windows) = (IndexMap::new(), Vec::new());
        for (operand, map) in op.operands().into_iter().zip(&maps) {
            for (dimension, expression) in map.results.iter().enumerate() {
                let AffineExpr::Operand(number) = expression else {
                    windows.extend(self.argument(operand).map(|it| (it, dimension, expression)));
                    continue;
                };
                let Some(size) = self.size(operand, dimension) else { continue };
                let first = sizes.entry(*number).or_insert_with(|| size.clone());
                self.add_equal(first, size, op, loops);
            }
        }
        // A loop of unknown size may be empty.
        let are_known = maps.first().is_some_and(|map| map.dims == sizes.len());
        let Some(mut trips) = self.trips(loops).filter(|_| are_known) else { return };
        trips.extend(sizes.values().cloned());
        for (argument, dimension, expression) in windows {
            if let Some(index) = last_position(expression, &sizes) {
                self.add(Need::Holds { argument, dimension, index, trips: trips.clone() }, op);
            }
        }
    }

    fn argument(&self, value: Value<'c>) -> Option<usize> {
        match value.defined_by("memref.assume_alignment") {
            Some(assumption) => self.argument(assumption.operand(0)),
            None => {
                (value.definer().is_none() && value.block() == self.entry).then(|| value.number())
            }
        }
    }

    fn form(&mut self, sum: &Linear<'c>) -> Option<Form> {
        let mut form = Form::from(sum.constant);
        for (&value, &factor) in &sum.terms {
            form = form.plus(&self.term(value)?, factor)?;
        }
        Some(form)
    }

    fn term(&mut self, value: Value<'c>) -> Option<Form> {
        let argument = match value.definer() {
            Some(op) if op.is("memref.dim") || op.is("tensor.dim") => {
                return self.size(op.operand(0), op.operand(1).constant_int()?.try_into().ok()?);
            }
            Some(op) if op.is("arith.index_cast") && fits_index(op.operand(0), self.index_bits) => {
                op.operand(0)
            }
            _ => value,
        };
        Some(Symbol::Value(self.argument(argument)?).into())
    }

    fn size(&mut self, shaped: Value<'c>, dimension: usize) -> Option<Form> {
        if let Some(known) = self.sizes.get(&(shaped, dimension)) {
            return known.clone();
        }
        let found = deeper(|| self.find_size(shaped, dimension));
        self.sizes.insert((shaped, dimension), found.clone());
        found
    }

    fn find_size(&mut self, shaped: Value<'c>, dimension: usize) -> Option<Form> {
        let shape = shaped.ty().shape();
        if let Some(constant) = *shape.get(dimension)? {
            return Some(constant.into());
        }
        if let Some(argument) = self.argument(shaped) {
            return Some(Symbol::Size(argument, dimension).into());
        }
        let op = shaped.definer()?;
        match op.name() {
            "tensor.empty" | "memref.alloc" | "memref.alloca" => {
                let earlier = shape[..dimension].iter().filter(|size| size.is_none()).count();
                self.form(&Linear::of(op.operand(earlier)))
            }
            _ if op.is_elementwise() => {
                self.size(op.operands().into_iter().find(|&it| is_ranked(it))?, dimension)
            }
            // The last operands are the results' first values.
            _ if op.dialect() == "linalg" && indexing_maps(op).is_some() => {
                let first = op.operands().len() - op.results().len();
                self.size(op.operand(first + shaped.number()), dimension)
            }
            _ => None,
        }
    }
}
