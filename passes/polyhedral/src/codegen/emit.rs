//! Builds the IR of a program in its scop's place.

use super::code::{Code, Instance, Loop, instances};
use super::program::Program;
use super::storage::{MAX_REGISTERS, Place, Subscript};
use crate::expression::{Arithmetic, Expr};
use crate::model::{Scop, element_bytes};
use crate::tree::LoopMark;
use indexmap::IndexMap;
use polyhex_analysis::ElementAccess;
use polyhex_analysis::attributes::{
    AS_WRITTEN, INDEPENDENT, INTERLEAVE, SCRATCH, THREADS, VECTORIZE,
};
use polyhex_analysis::lifetime::stack_builder;
use polyhex_control::affine_to_scf;
use polyhex_control::promote::{Promotion, ops_between};
use polyhex_ir::{deeper, prelude::*};

/// A larger buffer goes on the heap.
const MAX_STACK_BYTES: i128 = 4096;
/// On a thread's stack, LLVM can keep so small a buffer in registers.
const MAX_THREAD_STACK_BYTES: i128 = 256;
/// The widest vector of any target.
const BUFFER_ALIGNMENT: u32 = 128;

pub fn emit(scop: &Scop, program: &Program) {
    // The code is built in a region of its own, which delimits it for the clean-up.
    let b = Builder::before(scop.op);
    let holder = b.op("scf.execute_region").regions(1).build();
    let top = holder.region(0).add_block(&[]);
    let mut emitter = Emitter {
        scop,
        program,
        arithmetic: Arithmetic::new(&scop.parameters, scop.widths, scop.is_guarded()),
        in_values: (0..program.storages.len())
            .map(|storage| fits_in_values(scop, program, storage))
            .collect(),
        scopes: Vec::new(),
        cells: Vec::new(),
    };
    emitter.scope(top, None, &program.code, scop.op.location());
    affine_to_scf::lower_all(&holder.descendants());
    for &cell in &emitter.cells {
        let stores = cell.result(0).users().into_iter().filter(|user| user.is("memref.store"));
        stores
            .flat_map(|store| ops_between(cell.block(), store))
            .flatten()
            .for_each(forget_independence);
    }
    Promotion::plan(emitter.cells, vec![top]).apply();
    holder.erase_dead_ops();
    b.inline(top, &[]);
    holder.erase();
    scop.op.erase();
}

/// Whether each element of a storage can be an SSA value.
fn fits_in_values(scop: &Scop, program: &Program, storage: usize) -> bool {
    let is_structured =
        |op: Op| matches!(op.name(), "scf.for" | "scf.if" | "affine.for" | "affine.if");
    let is_simple = |instance: &Instance, place: &Place<_>| {
        let access = scop.statements[instance.statement].accesses[place.access].op;
        constant_subscripts(place).is_some()
            && access
                .ancestors()
                .skip(1)
                .take_while(|op| !op.is("poly.statement"))
                .all(is_structured)
    };
    program.storages[storage].length().is_some_and(|length| length <= MAX_REGISTERS)
        && instances(&program.code).all(|instance| {
            instance
                .places
                .iter()
                .all(|place| place.storage != storage || is_simple(instance, place))
        })
}

fn constant_subscripts(place: &Place<Expr>) -> Option<Vec<i128>> {
    place
        .subscripts
        .iter()
        .map(
            |subscript| {
                if let Subscript::Computed(expr) = subscript { expr.as_int() } else { None }
            },
        )
        .collect()
}

/// The body of a loop, or the whole program.
struct Scope<'c> {
    block: Block<'c>,
    /// The loop and its depth.
    owner: Option<(For<'c>, usize)>,
    /// What is allocated here, by storage and, for single values, by element.
    memory: IndexMap<(usize, Vec<i128>), Value<'c>>,
}

struct Emitter<'a, 'c> {
    scop: &'a Scop<'c>,
    program: &'a Program,
    arithmetic: Arithmetic<'c>,
    in_values: Vec<bool>,
    scopes: Vec<Scope<'c>>,
    /// The allocations of the slots that will become SSA values.
    cells: Vec<Op<'c>>,
}

impl<'c> Emitter<'_, 'c> {
    fn scope(
        &mut self,
        block: Block<'c>,
        owner: Option<(For<'c>, usize)>,
        codes: &[Code],
        location: Location<'c>,
    ) {
        let b = Builder::at_end(block, location);
        self.scopes.push(Scope { block, owner, memory: IndexMap::new() });
        self.codes(b, codes);
        for buffer in self.scopes.pop().into_iter().flat_map(|scope| scope.memory.into_values()) {
            if buffer.defined_by("memref.alloc").is_some() {
                b.dealloc(buffer);
            }
        }
        b.scf_yield(&[]);
    }

    fn codes(&mut self, b: Builder<'c>, codes: &[Code]) {
        for code in codes {
            deeper(|| match code {
                Code::Run(instance) => self.instance(b, instance),
                Code::Loop(inner) => self.emit_loop(b, inner),
                Code::If(test, then, otherwise) if otherwise.is_empty() => {
                    b.if_then(self.arithmetic.test(b, test), |inside| self.codes(inside, then));
                }
                Code::If(test, then, otherwise) => {
                    b.if_else(self.arithmetic.test(b, test), &[], |inside, taken| {
                        self.codes(inside, if taken { then } else { otherwise });
                        Vec::new()
                    });
                }
            });
        }
    }

    fn emit_loop(&mut self, b: Builder<'c>, inner: &Loop) {
        let location = self.source_of(inner).unwrap_or(b.location());
        let built = self.arithmetic.start_loop(b.at(location), inner);
        if self.scop.op.has_attr("as_written") {
            built.set_flag(AS_WRITTEN);
        }
        // An imported tree's flags speak of dependences that its calls do not show.
        if inner.flags.independent && !self.scop.statements.iter().any(|statement| statement.opaque)
        {
            built.set_flag(INDEPENDENT);
        }
        match inner.flags.mark {
            Some(LoopMark::Threads) => built.set_flag(THREADS),
            Some(LoopMark::Vectorize(lanes)) => {
                built.set_attr(VECTORIZE, b.ctx().i64_attr(lanes.into()))
            }
            Some(LoopMark::Interleave(copies)) => {
                built.set_attr(INTERLEAVE, b.ctx().i64_attr(copies.into()))
            }
            None => {}
        }
        self.scope(built.body(), Some((built, inner.depth)), &inner.body, location);
    }

    /// The location of the source loop that `inner` steps through.
    fn source_of(&self, inner: &Loop) -> Option<Location<'c>> {
        let in_source = instances(&inner.body)
            .filter(|instance| self.scop.statements[instance.statement].order.is_some());
        let only_added = instances(&inner.body)
            .all(|instance| self.scop.statements[instance.statement].order.is_none());
        let mut deepest: Option<(usize, Location<'c>)> = None;
        for instance in in_source {
            if let Some(position) =
                instance.iterators.iter().position(|value| value.involves_loop(inner.depth))
                && deepest.is_none_or(|(rank, _)| instance.iterators.len() > rank)
            {
                let iterator =
                    self.scop.statements[instance.statement].op.body().argument(position);
                deepest = Some((instance.iterators.len(), iterator.location()));
            }
        }
        // A loop of added copies has none, and takes the place of the statement that it serves.
        let served =
            || Some(self.scop.statements[instances(&inner.body).next()?.statement].op.location());
        deepest.map(|(_, location)| location).or_else(|| served().filter(|_| only_added))
    }

    fn instance(&mut self, b: Builder<'c>, instance: &Instance) {
        let statement = &self.scop.statements[instance.statement];
        let (b, body) = (b.at(statement.op.location()), statement.op.body());
        let mut copies = Mapping::default();
        let iterators: Vec<_> =
            instance.iterators.iter().map(|value| self.arithmetic.index(b, value)).collect();
        copies.insert_all(&body.arguments(), &iterators);
        let mut accesses = Vec::new();
        for op in body.ops() {
            let copy = b.copy(op, &mut copies);
            if !instance.places.is_empty() {
                accesses.extend(std::iter::zip(op.subtree(), copy.subtree()));
            }
        }
        let accesses: std::collections::HashMap<_, _> = accesses.into_iter().collect();
        for place in &instance.places {
            self.redirect(accesses[&statement.accesses[place.access].op], place);
        }
    }

    fn redirect(&mut self, op: Op<'c>, place: &Place<Expr>) {
        let Some(access) = ElementAccess::of(op) else { return };
        let b = Builder::before(op);
        let (memref, indices) =
            match constant_subscripts(place).filter(|_| self.in_values[place.storage]) {
                Some(element) => (self.cell(place.storage, element), Vec::new()),
                None => {
                    let written = access.subscripts.values(b);
                    let index = |subscript: &Subscript<_>| match subscript {
                        Subscript::Computed(expr) => self.arithmetic.index(b, expr),
                        Subscript::AsWritten(dimension) => written[*dimension],
                    };
                    let indices = place.subscripts.iter().map(index).collect();
                    (self.buffer(place.storage), indices)
                }
            };
        let new = match access.stored {
            Some(value) => b.op("memref.store").operands(&[value]),
            None => b.op("memref.load").results(&op.result_types()),
        };
        let attrs: Vec<_> =
            op.discardable_attrs().into_iter().filter(|&(name, _)| name != "map").collect();
        op.replace(&new.operands(&[memref]).operands(&indices).attrs(&attrs).build().results());
    }

    /// The innermost scope that belongs to a loop above `depth`.
    fn scope_above(&self, depth: usize) -> usize {
        self.scopes
            .iter()
            .rposition(|scope| scope.owner.is_none_or(|(_, own)| own < depth))
            .unwrap_or(0)
    }

    fn cell(&mut self, storage: usize, element: Vec<i128>) -> Value<'c> {
        let planned = &self.program.storages[storage];
        let (array, home) =
            (&self.scop.arrays[planned.array], self.scope_above(planned.home_depth));
        let scope = &mut self.scopes[home];
        *scope.memory.entry((storage, element)).or_insert_with(|| {
            let cell = Builder::at_start(scope.block, array.memref.location()).alloca(
                array.element.memref_of(&[]),
                &[],
                None,
            );
            self.cells.extend(cell.definer());
            cell
        })
    }

    /// A buffer is allocated once, or once per iteration of a loop on threads. The loops that then
    /// share it among their iterations are no longer independent.
    fn buffer(&mut self, number: usize) -> Value<'c> {
        let storage = &self.program.storages[number];
        let (home, last_user) =
            (self.scope_above(storage.home_depth), self.scope_above(storage.depth));
        let on_threads =
            |scope: &Scope| scope.owner.is_some_and(|(owner, _)| owner.has_attr(THREADS));
        let site = self.scopes[..=home].iter().rposition(on_threads).unwrap_or(0);
        for (owner, _) in
            self.scopes[..=last_user].iter().skip(site + 1).filter_map(|scope| scope.owner)
        {
            forget_independence(*owner);
        }
        if let Some(&buffer) = self.scopes[site].memory.get(&(number, Vec::new())) {
            return buffer;
        }

        let array = &self.scop.arrays[storage.array];
        let b = Builder::at_start(self.scopes[site].block, array.memref.location());
        let sizes = || storage.dimensions.iter().map(|dimension| &dimension.size);
        let of = array.element.memref_of(
            &sizes().map(|size| size.as_int().map(|size| size as i64)).collect::<Vec<_>>(),
        );
        let dynamic: Vec<_> = sizes()
            .filter(|size| size.as_int().is_none())
            .map(|size| self.arithmetic.index(b, size))
            .collect();
        let bytes = storage.length().zip(element_bytes(array.element, self.scop.widths));
        let buffer = match bytes.map(|(length, each)| length.saturating_mul(each.into())) {
            Some(..=MAX_STACK_BYTES) if site == 0 => {
                stack_builder(self.scop.op).alloca(of, &[], Some(BUFFER_ALIGNMENT))
            }
            Some(..=MAX_THREAD_STACK_BYTES) => b.alloca(of, &[], Some(BUFFER_ALIGNMENT)),
            _ => b.alloc(of, &dynamic, Some(BUFFER_ALIGNMENT)),
        };
        buffer.definer().inspect(|op| op.set_flag(SCRATCH));
        self.scopes[site].memory.insert((number, Vec::new()), buffer);
        buffer
    }
}

fn forget_independence(op: Op) {
    [INDEPENDENT, INTERLEAVE, THREADS, VECTORIZE].into_iter().for_each(|name| op.remove_attr(name));
}
