//! Scalar expressions: what one element of a tensor is, in terms of loop variables.
//!
//! Equal expressions are one node, so whatever two fused ops have in common is computed once.

use super::{
    arithmetic::{Number, kernel},
    model::{Graph, TensorId},
};
use crate::shape::Size;
use polyhex_ir::{AttributeKey, deeper, prelude::*};
use std::{
    collections::{BTreeMap, HashMap, HashSet},
    hash::{Hash, Hasher},
    iter::zip,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(usize);

/// An attribute that can be hashed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Attr<'c>(pub Attribute<'c>);

impl Hash for Attr<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        AttributeKey::of(self.0).hash(state);
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Node<'c> {
    /// Counts from 0 up to the size. The number tells variables apart.
    Variable(usize, Size<'c>),
    /// The value that a reduction has so far.
    Accumulator(usize),
    Constant(Attr<'c>),
    /// A scalar of the program round the graph.
    Outer(Value<'c>),
    /// An `index`: a number plus multiples of other nodes.
    Linear(i64, Vec<(Id, i64)>),
    Load(TensorId, Vec<Id>),
    /// An op without effects, with the dictionary of its attributes.
    Op(&'c str, Attr<'c>, Vec<Id>),
    Reduce(Reduce),
}

/// `accumulator = initial; for loops { accumulator = step }`
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Reduce {
    pub loops: Vec<Id>,
    pub accumulator: Id,
    pub initial: Id,
    pub step: Id,
}

impl Node<'_> {
    pub fn children(&self) -> Vec<Id> {
        match self {
            Node::Linear(_, terms) => terms.iter().map(|term| term.0).collect(),
            Node::Load(_, children) | Node::Op(_, _, children) => children.clone(),
            Node::Reduce(reduce) => vec![reduce.initial, reduce.step],
            _ => Vec::new(),
        }
    }
}

struct Entry<'c> {
    node: Node<'c>,
    ty: Type<'c>,
    /// The variables and accumulators that it uses and does not bind, sorted.
    free: Vec<Id>,
}

#[derive(Default)]
pub struct Nodes<'c> {
    entries: Vec<Entry<'c>>,
    known: HashMap<(Node<'c>, Attr<'c>), Id>,
}

/// Making nodes.
impl<'c> Graph<'c> {
    pub fn intern(&mut self, node: Node<'c>, ty: Type<'c>) -> Id {
        let key = (node, Attr(self.ctx.type_attr(ty)));
        if let Some(&id) = self.nodes.known.get(&key) {
            return id;
        }
        let (id, node) = (Id(self.nodes.entries.len()), key.0.clone());
        let mut free: Vec<_> =
            node.children().into_iter().flat_map(|it| self.free(it)).copied().collect();
        match &node {
            Node::Variable(..) | Node::Accumulator(_) => free.push(id),
            Node::Reduce(it) => free.retain(|id| *id != it.accumulator && !it.loops.contains(id)),
            _ => {}
        }
        free.sort();
        free.dedup();
        self.nodes.entries.push(Entry { node, ty, free });
        self.nodes.known.insert(key, id);
        id
    }

    /// A new loop variable. One that runs once is the number 0.
    pub fn variable(&mut self, size: Size<'c>) -> Id {
        match size {
            Size::Static(1) => self.index(0),
            _ => self.intern(Node::Variable(self.nodes.entries.len(), size), self.ctx.index_type()),
        }
    }

    pub fn counter(&mut self, count: i64) -> Id {
        self.variable(Size::Static(count))
    }

    pub fn accumulator(&mut self, ty: Type<'c>) -> Id {
        self.intern(Node::Accumulator(self.nodes.entries.len()), ty)
    }

    pub fn index(&mut self, number: i64) -> Id {
        self.linear(number, &[])
    }

    pub fn linear(&mut self, mut number: i64, terms: &[(Id, i64)]) -> Id {
        let mut sum = BTreeMap::<Id, i64>::new();
        for &(term, factor) in terms {
            let (inner_number, inner) = self.terms(term);
            number = number.wrapping_add(inner_number.wrapping_mul(factor));
            for (id, times) in inner {
                let total = sum.entry(id).or_default();
                *total = total.wrapping_add(times.wrapping_mul(factor));
            }
        }
        let terms: Vec<_> = sum.into_iter().filter(|term| term.1 != 0).collect();
        match terms[..] {
            [(id, 1)] if number == 0 => id,
            _ => self.intern(Node::Linear(number, terms), self.ctx.index_type()),
        }
    }

    pub fn constant(&mut self, value: Attribute<'c>, ty: Type<'c>) -> Id {
        match value.as_int().filter(|_| ty.is_index()) {
            Some(number) => self.index(number),
            None => self.intern(Node::Constant(Attr(value)), ty),
        }
    }

    pub fn int(&mut self, ty: Type<'c>, value: i64) -> Id {
        self.constant(ty.int_attr(value), ty)
    }

    pub fn float(&mut self, ty: Type<'c>, value: f64) -> Id {
        self.constant(ty.float_attr(value), ty)
    }

    pub fn outer(&mut self, value: Value<'c>) -> Id {
        match value.constant() {
            Some(constant) => self.constant(constant, value.ty()),
            None => self.intern(Node::Outer(value), value.ty()),
        }
    }

    pub fn size(&mut self, size: Size<'c>) -> Id {
        match size {
            Size::Static(number) => self.index(number),
            Size::Dynamic(value) => self.outer(value),
        }
    }

    pub fn load(&mut self, tensor: TensorId, at: Vec<Id>) -> Id {
        let known = self.constant_element(tensor, &at);
        known.unwrap_or_else(|| self.intern(Node::Load(tensor, at), self[tensor].element))
    }

    pub fn reduce(&mut self, mut reduce: Reduce) -> Id {
        reduce.loops.retain(|&it| self.is_variable(it));
        if reduce.loops.is_empty() {
            return self.substitute(reduce.step, &[reduce.accumulator], &[reduce.initial]);
        }
        let ty = self.ty(reduce.initial);
        self.intern(Node::Reduce(reduce), ty)
    }

    /// `initial` plus the sum of `terms` over `loops`.
    pub fn sum_over(&mut self, loops: &[Id], initial: Id, terms: &[Id]) -> Id {
        let accumulator = self.accumulator(self.ty(initial));
        let step = terms.iter().fold(accumulator, |sum, &term| self.add(sum, term));
        self.reduce(Reduce { loops: loops.to_vec(), accumulator, initial, step })
    }

    /// An op, or its result if that is known.
    pub fn op(&mut self, name: &'c str, attrs: Attr<'c>, operands: &[Id], ty: Type<'c>) -> Id {
        let is = |at: usize, number| self.as_int(operands[at]) == Some(number);
        match name {
            "arith.addi" | "arith.subi" | "arith.shrui" if is(1, 0) => return operands[0],
            "arith.addi" if is(0, 0) => return operands[1],
            "arith.muli" if is(0, 0) || is(1, 1) => return operands[0],
            "arith.muli" if is(1, 0) || is(0, 1) => return operands[1],
            _ => {}
        }
        let folded = self.fold(name, attrs, operands, ty);
        folded.unwrap_or_else(|| self.intern(Node::Op(name, attrs, operands.to_vec()), ty))
    }

    fn fold(&mut self, name: &str, attrs: Attr, operands: &[Id], ty: Type<'c>) -> Option<Id> {
        let bits: Vec<_> = operands.iter().map(|&it| self.bits(it)).collect::<Option<_>>()?;
        let compute = kernel(name, attrs.0, self.ty(*operands.last()?), ty, &self.options)?;
        let mut result = [0];
        compute(&bits.chunks(1).collect::<Vec<_>>(), &mut result);
        self.of_bits(result[0], ty)
    }

    /// An op of `arith` or `math` with the flags that the options allow.
    pub fn apply(&mut self, name: &'c str, operands: &[Id], ty: Type<'c>) -> Id {
        let takes_flags = matches!(name, "arith.addf" | "arith.subf" | "arith.mulf" | "arith.divf");
        let attrs = if takes_flags { self.float_flags } else { self.attrs(&[]) };
        self.op(name, attrs, operands, ty)
    }

    pub fn attrs(&self, entries: &[(&str, Attribute<'c>)]) -> Attr<'c> {
        Attr(self.ctx.dictionary_attr(entries))
    }

    fn binary(&mut self, [of_ints, of_floats]: [&'c str; 2], left: Id, right: Id) -> Id {
        let ty = self.ty(left);
        self.apply(if ty.is_float() { of_floats } else { of_ints }, &[left, right], ty)
    }

    pub fn add(&mut self, left: Id, right: Id) -> Id {
        self.binary(["arith.addi", "arith.addf"], left, right)
    }

    pub fn subtract(&mut self, left: Id, right: Id) -> Id {
        self.binary(["arith.subi", "arith.subf"], left, right)
    }

    pub fn multiply(&mut self, left: Id, right: Id) -> Id {
        self.binary(["arith.muli", "arith.mulf"], left, right)
    }

    pub fn compare(&mut self, test: FloatTest, left: Id, right: Id) -> Id {
        let attrs = self.attrs(&[("predicate", self.ctx.i64_attr(test as i64))]);
        self.op("arith.cmpf", attrs, &[left, right], self.ctx.int_type(1))
    }

    /// Extends or truncates an integer.
    pub fn resize(&mut self, id: Id, bits: u32, signed: bool) -> Id {
        let name = match self.ty(id).bits().unwrap_or(bits) {
            own if own == bits => return id,
            own if own > bits => "arith.trunci",
            _ if signed => "arith.extsi",
            _ => "arith.extui",
        };
        self.apply(name, &[id], self.ctx.int_type(bits))
    }

    pub fn of_bits(&mut self, bits: u64, ty: Type<'c>) -> Option<Id> {
        match Number::of(ty, &self.options)? {
            Number::Int(_) => Some(self.int(ty, bits as i64)),
            // An attribute cannot be given a NaN's payload.
            float => {
                Some(float.decode(bits)).filter(|it| !it.is_nan()).map(|it| self.float(ty, it))
            }
        }
    }
}

/// Reading nodes.
impl<'c> Graph<'c> {
    pub fn node(&self, id: Id) -> &Node<'c> {
        &self.nodes.entries[id.0].node
    }

    pub fn ty(&self, id: Id) -> Type<'c> {
        self.nodes.entries[id.0].ty
    }

    pub fn free(&self, id: Id) -> &[Id] {
        &self.nodes.entries[id.0].free
    }

    pub fn uses(&self, id: Id, variable: Id) -> bool {
        self.free(id).contains(&variable)
    }

    pub fn uses_any(&self, id: Id, variables: &[Id]) -> bool {
        variables.iter().any(|&variable| self.uses(id, variable))
    }

    /// Those of `variables` that `id` uses.
    pub fn used(&self, id: Id, variables: &[Id]) -> Vec<Id> {
        variables.iter().copied().filter(|&variable| self.uses(id, variable)).collect()
    }

    pub fn is_variable(&self, id: Id) -> bool {
        matches!(self.node(id), Node::Variable(..))
    }

    pub fn extent(&self, variable: Id) -> Size<'c> {
        if let Node::Variable(_, size) = self.node(variable) { *size } else { Size::Static(1) }
    }

    /// An `index` as a number and multiples of nodes.
    pub fn terms(&self, id: Id) -> (i64, Vec<(Id, i64)>) {
        match self.node(id) {
            Node::Linear(number, terms) => (*number, terms.clone()),
            _ => (0, vec![(id, 1)]),
        }
    }

    pub fn coefficient(&self, id: Id, variable: Id) -> i64 {
        self.terms(id).1.into_iter().find(|term| term.0 == variable).map_or(0, |term| term.1)
    }

    pub fn as_int(&self, id: Id) -> Option<i64> {
        match self.node(id) {
            Node::Constant(value) => value.0.as_int(),
            Node::Linear(number, terms) if terms.is_empty() => Some(*number),
            _ => None,
        }
    }

    pub fn as_float(&self, id: Id) -> Option<f64> {
        if let Node::Constant(value) = self.node(id) { value.0.as_float() } else { None }
    }

    /// A constant as a lane of the evaluator.
    pub fn bits(&self, id: Id) -> Option<u64> {
        match Number::of(self.ty(id), &self.options)? {
            int @ Number::Int(_) => Some(int.wrap(self.as_int(id)? as u64)),
            float => self.as_float(id).filter(|it| !it.is_nan()).map(|it| float.encode(it)),
        }
    }

    /// The operands, if `id` is the op `name`.
    pub fn as_op<const N: usize>(&self, id: Id, name: &str) -> Option<[Id; N]> {
        match self.node(id) {
            Node::Op(own, _, operands) if *own == name => operands[..].try_into().ok(),
            _ => None,
        }
    }

    pub fn as_load(&self, id: Id) -> Option<(TensorId, Vec<Id>)> {
        if let Node::Load(tensor, at) = self.node(id) { Some((*tensor, at.clone())) } else { None }
    }

    pub fn as_reduce(&self, id: Id) -> Option<&Reduce> {
        if let Node::Reduce(reduce) = self.node(id) { Some(reduce) } else { None }
    }

    /// All nodes in these, each after its children.
    pub fn subtrees(&self, roots: &[Id]) -> Vec<Id> {
        let (mut found, mut seen) = (Vec::new(), HashSet::new());
        let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((id, is_done)) = pending.pop() {
            if is_done {
                found.push(id);
            } else if seen.insert(id) {
                pending.push((id, true));
                pending.extend(self.node(id).children().into_iter().rev().map(|it| (it, false)));
            }
        }
        found
    }
}

/// Says what a node becomes, or `None` to keep it.
pub type Rule<'r, 'c> = &'r mut dyn FnMut(&mut Graph<'c>, Id) -> Option<Id>;

/// Rewriting nodes.
impl<'c> Graph<'c> {
    /// Asks `rule` from the root down. Below a node that it replaces, nothing is visited.
    pub fn replace(&mut self, id: Id, rule: Rule<'_, 'c>) -> Id {
        self.rebuild(id, rule, &mut |_, _| None, &mut HashMap::new())
    }

    /// Asks `rule` from the leaves up, of nodes whose children are new already.
    pub fn rewrite(&mut self, id: Id, rule: Rule<'_, 'c>) -> Id {
        self.rebuild(id, &mut |_, _| None, rule, &mut HashMap::new())
    }

    pub fn substitute(&mut self, id: Id, from: &[Id], to: &[Id]) -> Id {
        let mut done = zip(from, to).map(|(&from, &to)| (from, to)).collect();
        self.rebuild(id, &mut |_, _| None, &mut |_, _| None, &mut done)
    }

    fn rebuild(
        &mut self,
        id: Id,
        before: Rule<'_, 'c>,
        after: Rule<'_, 'c>,
        done: &mut HashMap<Id, Id>,
    ) -> Id {
        if let Some(&new) = done.get(&id) {
            return new;
        }
        let new = before(self, id).unwrap_or_else(|| {
            let old = self.node(id).children();
            let new: Vec<_> =
                old.iter().map(|&it| deeper(|| self.rebuild(it, before, after, done))).collect();
            let rebuilt = if new == old { id } else { self.with_children(id, new) };
            after(self, rebuilt).unwrap_or(rebuilt)
        });
        done.insert(id, new);
        new
    }

    pub fn with_children(&mut self, id: Id, new: Vec<Id>) -> Id {
        match self.node(id).clone() {
            Node::Linear(number, terms) => {
                self.linear(number, &zip(new, terms).map(|(id, it)| (id, it.1)).collect::<Vec<_>>())
            }
            Node::Load(tensor, _) => self.load(tensor, new),
            Node::Op(name, attrs, _) => self.op(name, attrs, &new, self.ty(id)),
            Node::Reduce(it) => self.reduce(Reduce { initial: new[0], step: new[1], ..it }),
            _ => id,
        }
    }

    /// One variable for two that `roots` only use as `outer * extent(inner) + inner`.
    pub fn merged_variable(&mut self, roots: &[Id], outer: Id, inner: Id) -> Option<Id> {
        let (count, length) = (self.extent(outer).extent()?, self.extent(inner).extent()?);
        let is_alone = |id: &Id| *id == outer || *id == inner;
        let is_in_step = |id| match self.node(id) {
            Node::Linear(..) => {
                self.coefficient(id, outer) == length.wrapping_mul(self.coefficient(id, inner))
            }
            node => !node.children().iter().any(is_alone),
        };
        let can_merge =
            !roots.iter().any(is_alone) && self.subtrees(roots).into_iter().all(is_in_step);
        can_merge.then_some(self.counter(count.checked_mul(length)?))
    }

    /// `loops`, with neighbours merged where `roots` allow it. Rewrites `roots` for the new ones.
    pub fn merge_loops(&mut self, loops: &[Id], roots: &mut [Id]) -> Vec<Id> {
        let mut merged: Vec<Id> = Vec::new();
        for &inner in loops {
            let outer = merged.last().copied();
            match outer.and_then(|outer| Some((outer, self.merged_variable(roots, outer, inner)?)))
            {
                Some((outer, both)) => {
                    let new = [self.index(0), both];
                    roots
                        .iter_mut()
                        .for_each(|it| *it = self.substitute(*it, &[outer, inner], &new));
                    merged.pop();
                    merged.push(both);
                }
                None => merged.push(inner),
            }
        }
        merged
    }
}
