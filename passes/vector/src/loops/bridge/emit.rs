//! Writes a block of the model as MLIR.
//!
//! A pure value is built when it is first needed, outside every loop that it does not change in,
//! but inside the branch that needs it.

use std::collections::HashMap;

use polyhex_analysis::attributes::{INDEPENDENT, RANGE};
use polyhex_ir::{Layout, prelude::*};

use super::{Tables, names::binary_name};
use crate::legalize::IN_BOUNDS;
use crate::loops::model::{
    self as model, Combiner, Facts, Graph, Id, Linear, MemoryId, Node, Opcode, Scalar, Stmt, Ty,
};

/// Builds `block` before `op`, and returns what it yields. Alignments are stated up to `vector_bytes`.
pub fn emit<'c>(
    graph: &mut Graph,
    tables: &Tables<'c>,
    block: &model::Block,
    op: Op<'c>,
    vector_bytes: i64,
) -> Vec<Value<'c>> {
    let scopes = vec![Scope { builder: Builder::before(op), floor: 0, built: Vec::new() }];
    let values = tables.outer_counters.iter().map(|(&id, &value)| (id, (value, 0))).collect();
    Emitter { graph, tables, vector_bytes, scopes, values, flat_views: HashMap::new() }.block(block)
}

/// LLVM's vectorizer takes a loop of unknown length to be long, and would gather what this one leaves scalar.
pub fn keep_scalar(nest: For) {
    let is_indirect = |op: Op| {
        let subscripts = Access::of(op).map(|access| access.indices).unwrap_or_default();
        subscripts.iter().any(|&it| {
            it != nest.induction()
                && it.defined_by("arith.index_cast").is_some_and(|cast| nest.contains(cast))
        })
    };
    if nest.descendants().into_iter().any(is_indirect) {
        nest.set_attr(
            "loop_annotation",
            nest.ctx().parse_attr("#llvm.loop_annotation<vectorize = <disable = true>>"),
        );
    }
}

struct Scope<'c> {
    builder: Builder<'c>,
    /// The outermost scope that values needed here may move to.
    floor: usize,
    built: Vec<Id>,
}

struct Emitter<'a, 'c> {
    graph: &'a mut Graph,
    tables: &'a Tables<'c>,
    vector_bytes: i64,
    scopes: Vec<Scope<'c>>,
    /// Each value in reach, and its scope.
    values: HashMap<Id, (Value<'c>, usize)>,
    flat_views: HashMap<usize, Value<'c>>,
}

impl<'c> Emitter<'_, 'c> {
    fn ty(&self, ty: Ty) -> Type<'c> {
        let ctx = self.scopes[0].builder.ctx();
        let scalar = match ty.scalar {
            Scalar::Index => ctx.index_type(),
            Scalar::Int(bits) => ctx.int_type(bits),
            Scalar::Float { kind, .. } => self.tables.float_types[kind],
        };
        if ty.is_vector() { scalar.with_lanes(ty.lanes as usize) } else { scalar }
    }

    fn here(&self, source: model::Source) -> Builder<'c> {
        self.scopes[self.scopes.len() - 1].builder.at(self.tables.sources[source.0])
    }

    fn define(&mut self, ids: &[Id], values: &[Value<'c>], scope: usize) {
        self.scopes[scope].built.extend(ids);
        self.values.extend(ids.iter().zip(values).map(|(&id, &value)| (id, (value, scope))));
    }

    fn block(&mut self, block: &model::Block) -> Vec<Value<'c>> {
        for stmt in &block.stmts {
            let operands = match stmt.access() {
                Some(_) => Vec::new(),
                None => self.all(&stmt.operands()),
            };
            let results = match stmt {
                Stmt::Load { access, .. } => self.access(access, None).results(),
                Stmt::Store { value, access } => {
                    let value = self.value(*value);
                    self.access(access, Some(value)).results()
                }
                Stmt::Divide { result, opcode, operands: ids } => {
                    let builder = self.here(self.graph.source_of(*result));
                    vec![self.op(builder, opcode, ids, &operands, operands[0].ty())]
                }
                Stmt::For(nest) if nest.is_open(self.graph) => self.open_loop(nest, &operands[2..]),
                Stmt::For(nest) => {
                    let step = self.graph.index(nest.step);
                    let step = self.value(step);
                    let built = self.here(nest.source).empty_for(
                        operands[0],
                        operands[1],
                        step,
                        &operands[2..],
                    );
                    if nest.marks.independent
                        && nest.body.accesses().iter().any(|it| it.0.spread.is_some())
                    {
                        built.set_flag(INDEPENDENT);
                    }
                    let variables = [&[nest.induction], &nest.arguments[..]].concat();
                    self.region(built.op(), built.body(), &variables, &nest.body);
                    if nest.marks.is_ragged {
                        keep_scalar(built);
                    }
                    built.results()
                }
                Stmt::If(branch) => {
                    let types: Vec<_> =
                        branch.results.iter().map(|&id| self.ty(self.graph.ty(id))).collect();
                    let built = self
                        .here(branch.source)
                        .op("scf.if")
                        .operands(&operands)
                        .results(&types)
                        .regions(2)
                        .build();
                    self.region(built, built.region(0).add_block(&[]), &[], &branch.then);
                    if !types.is_empty() || !branch.otherwise.stmts.is_empty() {
                        self.region(built, built.region(1).add_block(&[]), &[], &branch.otherwise);
                    }
                    built.results()
                }
            };
            self.define(stmt.results(), &results, self.scopes.len() - 1);
        }
        self.all(&block.yields)
    }

    fn open_loop(&mut self, nest: &model::Loop, initial: &[Value<'c>]) -> Vec<Value<'c>> {
        let built = self.here(nest.source).empty_while(initial);
        let (b, carried) =
            (Builder::at_end(built.before(), built.location()), built.before().arguments());
        let flags = nest.flags(self.graph).into_iter().map(|at| carried[at]);
        let any_lane = |flag: Value<'c>| match flag.ty().is_vector() {
            true => b
                .op("vector.reduction")
                .operands(&[flag])
                .attr("kind", Combiner::Or.kind(b.ctx()))
                .value(flag.ty().element()),
            false => flag,
        };
        let goes_on = flags
            .map(any_lane)
            .reduce(|any, flag| b.ori(any, flag))
            .unwrap_or_else(|| b.bool(false));
        b.op("scf.condition").operands(&[goes_on]).operands(&carried).build();
        self.region(built.op(), built.after(), &nest.arguments, &nest.body);
        built.results()
    }

    fn region(&mut self, owner: Op<'c>, into: Block<'c>, variables: &[Id], body: &model::Block) {
        let outer = self.scopes.len() - 1;
        let resume = std::mem::replace(&mut self.scopes[outer].builder, Builder::before(owner));
        let floor = if owner.is("scf.if") { outer + 1 } else { self.scopes[outer].floor };
        let builder = Builder::at_end(into, owner.location());
        self.scopes.push(Scope { builder, floor, built: Vec::new() });
        self.define(variables, &into.arguments(), outer + 1);
        builder.scf_yield(&self.block(body));
        for id in self.scopes.pop().into_iter().flat_map(|scope| scope.built) {
            self.values.remove(&id);
        }
        self.scopes[outer].builder = resume;
    }

    fn all(&mut self, ids: &[Id]) -> Vec<Value<'c>> {
        ids.iter().map(|&id| self.value(id)).collect()
    }

    fn value(&mut self, root: Id) -> Value<'c> {
        for id in self.graph.postorder(&[root], |id| self.values.contains_key(&id)) {
            let (operands, scopes): (Vec<Value<'c>>, Vec<usize>) =
                self.graph.operands(id).iter().map(|id| self.values[id]).unzip();
            let floor = self.scopes[self.scopes.len() - 1].floor;
            let scope = scopes.into_iter().max().map_or(0, |scope| scope.max(floor));
            let builder =
                self.scopes[scope].builder.at(self.tables.sources[self.graph.source_of(id).0]);
            let ty = self.ty(self.graph.ty(id));
            let value = match self.graph.node(id) {
                Node::Outer(position) => self.tables.values[*position],
                Node::Dim { memref, axis } => builder.dim(self.tables.values[*memref], *axis),
                Node::Stride { memref, axis } => {
                    Layout::of(builder, self.tables.values[*memref]).strides[*axis]
                }
                Node::Base { memref } => base(builder, self.tables.values[*memref]),
                Node::Int(value) => builder.int(ty, *value),
                Node::Ints(values) => builder.ints(ty, values),
                Node::Float(bits) => builder.float(ty, f64::from_bits(*bits)),
                Node::Linear(linear) => sum(builder, linear, &operands),
                Node::Op(opcode, ids) => self.op(builder, opcode, ids, &operands, ty),
                Node::Var(_) => unreachable!("a statement binds each variable before its uses"),
            };
            self.define(&[id], &[value], scope);
        }
        self.values[&root].0
    }

    fn op(
        &self,
        b: Builder<'c>,
        opcode: &Opcode,
        ids: &[Id],
        operands: &[Value<'c>],
        ty: Type<'c>,
    ) -> Value<'c> {
        let ctx = b.ctx();
        match opcode {
            Opcode::Foreign(op) => {
                b.op_like(self.tables.templates[op.template]).operands(operands).value(ty)
            }
            Opcode::Cmp(predicate) => b.cmpi(mlir_predicate(*predicate), operands[0], operands[1]),
            Opcode::CmpF(test) => b.cmpf(*test, operands[0], operands[1]),
            Opcode::Never => b.index(i64::MAX >> (64 - self.graph.index_bits)),
            Opcode::GoesOn => operands[0],
            Opcode::Abs => b.cast("math.absi", operands[0], ty),
            Opcode::Select => b.select(operands[0], operands[1], operands[2]),
            Opcode::CastS => b.resize(operands[0], ty, true),
            Opcode::CastU => b.resize(operands[0], ty, false),
            Opcode::Broadcast => b.cast("vector.broadcast", operands[0], ty),
            Opcode::Prefix => b.cast("vector.create_mask", operands[0], ty),
            Opcode::Shuffle(picks) => b.shuffle(operands[0], operands[1], picks),
            Opcode::Extract => match self.graph.as_int(ids[1]) {
                Some(lane) => b.extract(operands[0], lane as usize),
                None => {
                    let dynamic = ctx.dense_i64_attr(&[i64::MIN]);
                    b.op("vector.extract")
                        .operands(operands)
                        .attr("static_position", dynamic)
                        .value(ty)
                }
            },
            Opcode::Reduce(combiner) => {
                let flags =
                    ty.is_float().then(|| ("fastmath", ctx.parse_attr("#arith.fastmath<reassoc>")));
                b.op("vector.reduction")
                    .operands(operands)
                    .attr("kind", combiner.kind(ctx))
                    .attrs(flags.as_slice())
                    .value(ty)
            }
            Opcode::FloorDiv => {
                match self.graph.as_int(ids[1]).filter(|divisor| divisor.count_ones() == 1) {
                    Some(power) => b.shrsi(operands[0], b.int(ty, power.trailing_zeros().into())),
                    None if self.graph.facts(ids[0]).min >= 0 => b.divui(operands[0], operands[1]),
                    None => {
                        // For a negative dividend, !(!a / b) rounds down.
                        let sign = b.shrsi(
                            operands[0],
                            b.int(ty, i64::from(self.graph.bits(self.graph.ty(ids[0]))) - 1),
                        );
                        b.xori(b.divui(b.xori(operands[0], sign), operands[1]), sign)
                    }
                }
            }
            _ => {
                let name = binary_name(opcode);
                b.binary(name, operands[0], operands[1])
            }
        }
    }

    /// A dense memory as one row, in which a vector may cross from one of its rows to the next.
    fn flat_view(&mut self, id: MemoryId) -> Value<'c> {
        if let Some((flat, _)) = self.graph.memory(id).flat {
            return self.tables.values[flat];
        }
        let position = self.graph.memory(id).memref;
        let (memref, b) = (self.tables.values[position], self.scopes[0].builder);
        *self.flat_views.entry(position).or_insert_with(|| {
            let ty = memref.ty();
            let size = ty.static_shape().map(|shape| shape.iter().product());
            let sizes = (0..ty.rank()).filter(|_| size.is_none()).map(|axis| b.dim(memref, axis));
            let dynamic = sizes.reduce(|all, size| b.muli(all, size));
            b.reinterpret_cast(
                memref,
                ty.element().memref_of(&[size]),
                &[],
                dynamic.as_slice(),
                &[],
            )
        })
    }

    fn access(&mut self, access: &model::Access, stored: Option<Value<'c>>) -> Op<'c> {
        self.graph.source = access.source;
        let memory = self.graph.memory(access.memory);
        let flat = memory.is_flat()
            && memory.sizes.len() > 1
            && (memory.collapsed || access.spread.is_some());
        let address = if flat {
            let offset = self.graph.flat_offset(access);
            let offset = self.graph.sum(offset);
            vec![self.flat_view(access.memory), self.value(offset)]
        } else {
            [vec![self.tables.values[memory.memref]], self.all(&access.subscripts)].concat()
        };
        let ty = self.graph.accessed_type(access);
        let results: Vec<Type<'c>> = stored.is_none().then(|| self.ty(ty)).into_iter().collect();
        let (before, b) = (stored.as_slice(), self.here(access.source));
        let contents = self.graph.memory(access.memory).contents;
        let is_bounded = stored.is_none() && contents != Facts::any(self.graph.bits(ty));
        let range =
            is_bounded.then(|| (RANGE, b.ctx().dense_i64_attr(&[contents.min, contents.max])));
        let Some(spread) = access.spread else {
            let name = if stored.is_some() { "memref.store" } else { "memref.load" };
            return b
                .op(name)
                .attrs(range.as_slice())
                .operands(before)
                .operands(&address)
                .results(&results)
                .build();
        };

        let all_lanes = spread.offsets.map(|_| self.graph.int(-1, Ty::BOOL.with_lanes(ty.lanes)));
        let mask = spread.active(self.graph).or(all_lanes);
        let extra: Vec<Id> = spread.offsets.into_iter().chain(mask).collect();
        let mut extra = self.all(&extra);
        if mask.is_some() {
            extra.push(stored.unwrap_or_else(|| b.poison(self.ty(ty))));
        }
        let name = match (spread.offsets, mask, stored) {
            (Some(_), _, None) => "vector.gather",
            (Some(_), _, Some(_)) => "vector.scatter",
            (None, Some(_), None) => "vector.maskedload",
            (None, Some(_), Some(_)) => "vector.maskedstore",
            (None, None, None) => "vector.load",
            (None, None, Some(_)) => "vector.store",
        };
        let powers = std::iter::successors(Some(self.vector_bytes), |&power| {
            (power > 8).then_some(power / 2)
        });
        let mut powers = powers.filter(|_| spread.offsets.is_none());
        let alignment = powers.find(|&power| self.graph.misalignment(access, power) == Some(0));
        let alignment = alignment.map(|bytes| ("alignment", b.ctx().i64_attr(bytes)));
        let inside = spread.mask.is_some()
            && spread.offsets.is_none()
            && (access.inside && spread.live.mask(self.graph, spread.lanes).is_none()
                || self.graph.in_bounds(access, spread.lanes.into()));
        let inside = inside.then(|| (IN_BOUNDS, b.ctx().unit_attr()));
        let op = b
            .op(name)
            .attrs(inside.as_slice())
            .attrs(range.as_slice())
            .operands(if mask.is_none() { before } else { &[] });
        op.operands(&address).operands(&extra).attrs(alignment.as_slice()).results(&results).build()
    }
}

fn sum<'c>(b: Builder<'c>, linear: &Linear, terms: &[Value<'c>]) -> Value<'c> {
    let products = linear.terms.iter().zip(terms).map(|(&(_, factor), &term)| match factor {
        1 => term,
        _ => b.muli(term, b.index(factor)),
    });
    let constant = (linear.constant != 0).then(|| b.index(linear.constant));
    products.chain(constant).reduce(|sum, term| b.addi(sum, term)).unwrap_or_else(|| b.index(0))
}

fn base<'c>(b: Builder<'c>, memref: Value<'c>) -> Value<'c> {
    let bytes = b.cast("memref.extract_aligned_pointer_as_index", memref, b.ctx().index_type());
    let start =
        b.divui(bytes, b.index(memref.ty().bits().map_or(1, |bits| bits.div_ceil(8)).into()));
    match memref.ty().has_identity_layout() {
        true => start,
        false => b.addi(start, Layout::of(b, memref).offset),
    }
}

fn mlir_predicate(predicate: model::Predicate) -> Predicate {
    match predicate {
        model::Predicate::Eq => Predicate::Eq,
        model::Predicate::Ne => Predicate::Ne,
        model::Predicate::Slt => Predicate::Slt,
        model::Predicate::Sle => Predicate::Sle,
        model::Predicate::Ult => Predicate::Ult,
        model::Predicate::Ule => Predicate::Ule,
    }
}
