//! Reads loop nests into the model.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use polyhex_analysis::{
    Options, attributes, lifetime, limits::MOST_INTERLEAVED, memory, memory::Origin,
};
use polyhex_ir::prelude::*;
use polyhex_target::DATA_DEPENDENT_TRIP_COUNT;

use super::{Paddings, Tables};
use crate::loops::model::{
    self as model, Facts, Graph, Id, Loop, Marks, Memory, MemoryId, Node, Opcode, Source, Stmt, Ty,
};

pub struct Lifter<'c> {
    pub graph: Graph,
    pub tables: Tables<'c>,
    /// The local buffers that the model takes as aligned to a vector, which they must then be made.
    pub to_align: Vec<Op<'c>>,
    /// The loops whose lengths are data.
    pub ragged: Vec<For<'c>>,
    pub(super) ids: HashMap<Value<'c>, Id>,
    pub(super) template_keys: HashMap<String, usize>,
    /// By memref, in the order of the graph's memories.
    buffers: IndexMap<Value<'c>, memory::Buffer<'c>>,
    nests: Vec<For<'c>>,
    paddings: Paddings<'c>,
    vector_bytes: i64,
    pub(super) options: Options,
}

impl<'c> Lifter<'c> {
    /// The `nests` follow each other in one block, with nothing between them that touches memory.
    pub fn new(options: &Options, nests: &[For<'c>], paddings: &Paddings<'c>) -> Lifter<'c> {
        let used = nests.iter().flat_map(|nest| nest.descendants()).flat_map(Op::operands);
        let paddings = used.filter_map(|value| Some((value, *paddings.get(&value)?))).collect();
        Lifter {
            graph: Graph::new(options.target.index_bits),
            tables: Tables::default(),
            to_align: Vec::new(),
            ragged: Vec::new(),
            ids: HashMap::new(),
            template_keys: HashMap::new(),
            buffers: IndexMap::new(),
            nests: nests.to_vec(),
            paddings,
            vector_bytes: options.target.vector_bytes as i64,
            options: options.clone(),
        }
    }

    pub fn nest(&mut self, nest: For<'c>) -> model::Block {
        let mut block = model::Block::default();
        self.op(nest.op(), &mut block);
        // To the next nest, the results are outer values.
        block.yields = nest.results().iter().filter_map(|result| self.ids.remove(result)).collect();
        block
    }

    pub(super) fn note_source(&mut self, op: Op<'c>) -> Source {
        self.tables.sources.push(op.location());
        self.graph.source = Source(self.tables.sources.len() - 1);
        self.graph.source
    }

    pub(super) fn values(&mut self, values: &[Value<'c>]) -> Vec<Id> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub(super) fn block(&mut self, block: Block<'c>) -> model::Block {
        let mut out = model::Block::default();
        block.body_ops().for_each(|op| self.op(op, &mut out));
        out.yields = self.values(&block.terminator().map(Op::operands).unwrap_or_default());
        out
    }

    fn op(&mut self, op: Op<'c>, out: &mut model::Block) {
        let source = self.note_source(op);
        let results = if let Some(nest) = For::of(op) {
            out.push_loop(self.for_loop(nest, source))
        } else if let Some(nest) = While::of(op) {
            self.while_loop(nest, source, out)
        } else if let Some(branch) = If::of(op) {
            let condition = self.value(branch.condition());
            let then = self.block(branch.then_block());
            let otherwise = branch.else_block().map(|block| self.block(block)).unwrap_or_default();
            out.branch(&mut self.graph, condition, then, otherwise)
        } else if let Some(found) = Access::of(op) {
            let (memory, subscripts) = (self.memory(found.memref), self.values(&found.indices));
            let accumulator = op.has_attr(attributes::ACCUMULATOR);
            let access = model::Access {
                memory,
                subscripts,
                spread: None,
                accumulator,
                inside: false,
                source,
            };
            if found.is_store {
                return out.store(self.value(found.value), access);
            }
            vec![out.load(&mut self.graph, access)]
        } else if op.is_pure() || op.is("memref.dim") {
            vec![self.pure(op, 0)]
        } else {
            let operands = [0, 1].map(|n| self.value(op.operand(n)));
            let result = self.graph.variable(self.graph.ty(operands[0]));
            out.stmts.push(Stmt::Divide { result, opcode: self.opcode(op), operands });
            vec![result]
        };
        self.ids.extend(op.results().into_iter().zip(results));
    }

    fn for_loop(&mut self, nest: For<'c>, source: Source) -> Loop {
        let [lower, upper] = [nest.lower(), nest.upper()].map(|bound| {
            let bound = self.value(bound);
            self.graph.cast(bound, Ty::INDEX)
        });
        let (step, inits) = (nest.step().constant_int().unwrap_or(1), self.values(&nest.initial()));
        let mut lifted = Loop::new(&mut self.graph, lower, upper, step, inits, source);
        lifted.marks = Marks {
            independent: nest.has_attr(attributes::INDEPENDENT),
            vectorize: nest
                .int_attr(attributes::VECTORIZE)
                .map(|lanes| lanes.clamp(0, 1024) as u32),
            interleave: nest
                .int_attr(attributes::INTERLEAVE)
                .map(|copies| copies.clamp(1, MOST_INTERLEAVED) as u32),
            is_nested: nest.ancestors().skip(1).any(Op::is_loop),
            ..Marks::default()
        };
        if self.is_ragged(nest, [lower, upper]) {
            self.ragged.push(nest);
            (lifted.marks.is_ragged, lifted.marks.derived_trips) =
                (true, Some(DATA_DEPENDENT_TRIP_COUNT as f64));
        }
        let induction_type = self.ty(nest.induction().ty());
        self.ids.insert(nest.induction(), self.graph.cast(lifted.induction, induction_type));
        self.ids.extend(nest.carried().into_iter().zip(lifted.arguments.iter().copied()));
        lifted.body = self.block(nest.body());
        lifted
    }

    /// Whether a bound of `nest` is loaded in the loop round it, as the end of a sparse row is.
    fn is_ragged(&self, nest: For<'c>, bounds: [Id; 2]) -> bool {
        let is_loaded = |op: Op<'c>| {
            op.is("memref.load")
                && self
                    .ids
                    .get(&op.result(0))
                    .is_some_and(|&id| self.graph.depends(&bounds, &[id].into()))
        };
        self.graph.as_int(bounds[1]).is_none()
            && nest.parent().is_some_and(Op::is_loop)
            && nest.block().ops().any(is_loaded)
    }

    pub(super) fn size(&mut self, memref: Value<'c>, axis: usize, depth: u32) -> Id {
        let shape = memref.ty().shape();
        if let Some(size) = shape[axis] {
            return self.graph.index(size);
        }
        if let Some(allocation) =
            memref.definer().filter(|_| memory::origin(memref) == Origin::Allocation)
        {
            let position = shape[..axis].iter().filter(|size| size.is_none()).count();
            return self.outer_value(allocation.operand(position), depth + 1);
        }
        let memref = self.tables.values.insert_full(memref).0;
        self.graph.intern(Node::Dim { memref, axis }, Ty::INDEX)
    }

    fn memory(&mut self, value: Value<'c>) -> MemoryId {
        let memref = self.tables.values.insert_full(value).0;
        if let Some(known) = self.buffers.get_index_of(&value) {
            return MemoryId(known);
        }
        let (ty, place) = (value.ty(), self.nests[0].op());
        let dense = ty.has_identity_layout() && ty.memory_space().is_none();
        let sizes: Vec<Id> = (0..ty.rank()).map(|axis| self.size(value, axis, 0)).collect();
        let mut strides = vec![self.graph.index(1); sizes.len()];
        let declared = ty.strides_and_offset().map(|layout| layout.0).unwrap_or_default();
        for axis in (0..sizes.len()).rev() {
            strides[axis] = match declared[axis] {
                Some(stride) => self.graph.index(stride),
                None if dense => self.graph.binary(Opcode::MUL, sizes[axis + 1], strides[axis + 1]),
                None => self.graph.intern(Node::Stride { memref, axis }, Ty::INDEX),
            };
        }

        let flat =
            value.definer().filter(|op| op.has_attr(attributes::SPANS)).map(|op| op.operand(0));
        let flat = flat
            .filter(|flat| flat.ty().rank() == 1)
            .map(|flat| (self.tables.values.insert_full(flat).0, self.size(flat, 0, 0)));

        let allocation = value.definer().filter(|_| memory::origin(value) == Origin::Allocation);
        let shared_by_threads = |op: Op<'c>| {
            op.has_attr(attributes::THREADS) || !matches!(op.dialect(), "scf" | "memref")
        };
        let local = allocation.is_some_and(|allocation| {
            !place
                .ancestors()
                .take_while(|&op| Some(op) != allocation.parent())
                .any(shared_by_threads)
        });
        // The other side of an overlap check never sees what this side leaves in a fresh buffer.
        let beside = place.parent().filter(|op| op.is("scf.if") && op.block() == value.block());
        let on_other_side = |user: Op<'c>| {
            let side = user.ancestors().find(|op| beside.is_some() && op.parent() == beside);
            side.is_some_and(|side| side.block() != place.block())
        };
        let is_lifted = |user: Op<'c>| {
            user.is("memref.dealloc")
                || on_other_side(user)
                || self.nests.iter().any(|nest| nest.contains(user))
        };
        let scratch = allocation.is_some() && value.users().into_iter().all(is_lifted);
        let mut alignment = memory::alignment(value).min(1 << 16) as i64;
        // Not every back end can align a stack buffer outside the entry block.
        let in_entry =
            |op: Op<'c>| op.parent().and_then(Function::of).is_some_and(|f| f.body() == op.block());
        if let Some(allocation) = allocation.filter(|&op| op.is("memref.alloc") || in_entry(op))
            && dense
            && !sizes.is_empty()
            && alignment < self.vector_bytes
        {
            alignment = self.vector_bytes;
            self.to_align.push(allocation);
        }

        let (buffer, mut aliases) = (memory::Buffer::at(place, value), HashSet::new());
        for (other, known) in self.graph.memories.iter_mut().zip(self.buffers.values()) {
            if buffer.may_alias(known) {
                aliases.insert(other.memref);
                other.aliases.insert(memref);
            }
        }
        self.buffers.insert(value, buffer);
        let element = self.ty(ty.element()).scalar;
        let last = self.nests[self.nests.len() - 1].op();
        let padding = self.paddings.get(&value).copied();
        let padding =
            padding.map(|it| model::Padding { axis: it.axis, width: self.value(it.width) });
        let memory = Memory {
            memref,
            element,
            sizes,
            strides,
            dense,
            flat,
            collapsed: false,
            alignment,
            local,
            live: lifetime::is_live_in(last, value),
            scratch,
            contents: match allocation.and_then(|op| op.ints_attr(attributes::RANGE)).as_deref() {
                Some(&[min, max]) => Facts::between(min, max),
                _ => Facts::any(self.graph.bits(Ty::of(element))),
            },
            padding,
            aliases,
        };
        self.graph.memories.push(memory);
        MemoryId(self.graph.memories.len() - 1)
    }
}
