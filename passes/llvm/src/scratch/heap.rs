//! Takes a workspace from the heap, so that the next call finds its pages still mapped.
//!
//! glibc maps a large block afresh, until it has seen one as large freed. From then on it keeps free
//! memory of up to twice that size. That stops at 32 MiB, so the module keeps a larger workspace
//! itself: one block, which a call takes with an atomic exchange, and which a destructor frees.

use super::{Module, byte_counts::ByteCounts, requests::likely_bytes};
use crate::{
    pointers::{address, bytes_at, pointer_at},
    symbols,
};
use polyhex_analysis::attributes::NO_DESTRUCTOR;
use polyhex_control::runtime::{Update, atomic};
use polyhex_ir::prelude::*;

/// The function that must run when the object is unloaded, if the module has it.
pub const DESTRUCTOR: &str = "polyhex.free_workspace";
const TAKE: &str = "polyhex.take_workspace";
const RELEASE: &str = "polyhex.release_workspace";
/// The address of the block that no call is using, or 0.
const KEPT: &str = "polyhex.workspace";

/// The sizes of a workspace that is kept.
pub const LEAST_KEPT: u64 = 31 << 20;
const MOST_KEPT: u64 = 1 << 30;
/// Such a block starts with its size.
const HEADER_BYTES: i64 = 16;
/// What glibc adds when its heap grows, and the free memory that it keeps at first.
const HEAP_PADDING: u64 = 128 << 10;

pub struct Heap<'c> {
    module: Op<'c>,
    index_bits: u32,
    /// Whether memory comes in pages that are mapped when they are first touched.
    is_paged: bool,
    may_keep: bool,
    has_keeper: bool,
}

pub struct Workspace<'c> {
    /// A `memref<?xi8>`.
    pub memory: Value<'c>,
    /// What [`TAKE`] gave, if it was called.
    taken: Option<Value<'c>>,
}

impl<'c> Workspace<'c> {
    pub fn release(&self, b: Builder<'c>) {
        match self.taken {
            Some(pointer) => b.call(RELEASE, &[pointer], &[]),
            None => b.dealloc(self.memory),
        };
    }
}

impl<'c> Heap<'c> {
    pub fn of(module: &Module<'c>) -> Self {
        let is_paged = module.options.target.has_threads;
        let is_taken = |name| module.op.look_up_symbol(name).is_some();
        // With scratch memory, a program may lack the `free` that the destructor calls.
        let may_keep = is_paged
            && !module.options.scratch
            && !module.op.has_attr(NO_DESTRUCTOR)
            && ![DESTRUCTOR, TAKE, RELEASE, KEPT].into_iter().any(is_taken);
        let (module, index_bits) = (module.op, module.index_bits);
        Self { module, index_bits, is_paged, may_keep, has_keeper: false }
    }

    /// A workspace of at least `size` bytes, for a function that also allocates `results`.
    pub fn take(&mut self, b: Builder<'c>, size: Value<'c>, results: &[Op<'c>]) -> Workspace<'c> {
        let (ctx, counts) = (b.ctx(), ByteCounts { b, index_bits: self.index_bits });
        let size = counts.max(size, b.index(self.outweighing(results) as i64));
        if !self.may_keep || counts.fixed(size).is_some_and(|size| (size as u64) < LEAST_KEPT) {
            let memory = b.alloc(ctx.int_type(8).memref_of(&[None]), &[size], None);
            return Workspace { memory, taken: None };
        }
        if !std::mem::replace(&mut self.has_keeper, true) {
            self.add_keeper();
        }
        let pointer = b.call(TAKE, &[size], &[ctx.parse_type("!llvm.ptr")]).result(0);
        Workspace { memory: bytes_at(b, pointer, size, self.index_bits), taken: Some(pointer) }
    }

    /// The size of a block after which glibc also keeps the pages of many `results`, once the caller
    /// has freed them. The workspace's own excess is never touched.
    fn outweighing(&self, results: &[Op<'c>]) -> u64 {
        let fixed = results.iter().filter(|alloc| alloc.operand_count() == 0);
        let all = fixed.map(|&it| likely_bytes(it, self.index_bits)).fold(0, u64::saturating_add);
        let size = all.saturating_add(2 * HEAP_PADDING);
        if self.is_paged && all >= HEAP_PADDING / 2 && size < LEAST_KEPT { size } else { 0 }
    }

    fn add_keeper(&self) {
        let ctx = self.module.ctx();
        let (index, word) = (ctx.index_type(), ctx.int_type(self.index_bits));
        let pointer = ctx.parse_type("!llvm.ptr");
        let top = Builder::at_end(self.module.body(), self.module.location());
        symbols::add_zeroed_word(top, KEPT, word);
        let define = |name, inputs: &[Type<'c>], results: &[Type<'c>]| {
            let function = top.declare_function(name, inputs, results);
            function.set_attr("passthrough", ctx.parse_attr(r#"["noinline"]"#));
            (function, Builder::at_end(function.region(0).add_block(inputs), top.location()))
        };

        let (take, b) = define(TAKE, &[index], &[pointer]);
        take.set_attr("res_attrs", ctx.parse_attr("[{llvm.noalias}]"));
        let block = self.find_block(b, take.body().argument(0));
        b.func_return(&[pointer_at(b, b.addi(block, b.index(HEADER_BYTES)), self.index_bits)]);

        let (release, b) = define(RELEASE, &[pointer], &[]);
        let start =
            b.resize(b.cast("llvm.ptrtoint", release.body().argument(0), word), index, true);
        let block = b.subi(start, b.index(HEADER_BYTES));
        let size = b.load(index, self.header(b, block), &[]);
        self.free(b, self.exchange_if_kept(b, size, block));
        b.func_return(&[]);

        let (_, b) = define(DESTRUCTOR, &[], &[]);
        self.free(b, self.exchange(b, b.index(0)));
        b.func_return(&[]);
    }

    /// The address of the kept block if that has room for `size` bytes, or else of a new one.
    fn find_block(&self, b: Builder<'c>, size: Value<'c>) -> Value<'c> {
        let (ctx, index, none) = (b.ctx(), size.ty(), b.index(0));
        let kept = self.exchange_if_kept(b, size, none);
        let room = b.if_else(b.cmpi(Predicate::Ne, kept, none), &[index], |b, exists| {
            vec![if exists { b.load(index, self.header(b, kept), &[]) } else { none }]
        });
        let suffices = b.cmpi(Predicate::Uge, room.result(0), b.maxui(size, b.index(1)));
        let found = b.if_else(suffices, &[index], |b, suffices| {
            if suffices {
                return vec![kept];
            }
            self.free(b, kept);
            let all =
                ByteCounts { b, index_bits: self.index_bits }.sum(size, b.index(HEADER_BYTES));
            let block = address(b, b.alloc(ctx.int_type(8).memref_of(&[None]), &[all], None));
            b.store(size, self.header(b, block), &[]);
            vec![block]
        });
        found.result(0)
    }

    /// Gives `block` back, unless a workspace of this `size` is kept.
    fn exchange_if_kept(&self, b: Builder<'c>, size: Value<'c>, block: Value<'c>) -> Value<'c> {
        let excess = b.subi(size, b.index(LEAST_KEPT as i64));
        let is_kept = b.cmpi(Predicate::Ule, excess, b.index((MOST_KEPT - LEAST_KEPT) as i64));
        let other = |b, is_kept| vec![if is_kept { self.exchange(b, block) } else { block }];
        b.if_else(is_kept, &[block.ty()], other).result(0)
    }

    /// Keeps `block`, and gives the one that was kept.
    fn exchange(&self, b: Builder<'c>, block: Value<'c>) -> Value<'c> {
        let (ctx, word) = (b.ctx(), b.ctx().int_type(self.index_bits));
        let cell = b.op("memref.get_global").attr("name", ctx.symbol_attr(KEPT));
        let cell = cell.value(word.memref_of(&[]));
        b.resize(atomic(b, Update::Assign, cell, b.resize(block, word, true)), block.ty(), true)
    }

    fn bytes(&self, b: Builder<'c>, block: Value<'c>) -> Value<'c> {
        bytes_at(b, pointer_at(b, block, self.index_bits), b.index(HEADER_BYTES), self.index_bits)
    }

    fn header(&self, b: Builder<'c>, block: Value<'c>) -> Value<'c> {
        let view = b.op("memref.view").operands(&[self.bytes(b, block), b.index(0)]);
        view.value(block.ty().memref_of(&[]))
    }

    fn free(&self, b: Builder<'c>, block: Value<'c>) {
        b.if_then(b.cmpi(Predicate::Ne, block, b.index(0)), |b| {
            _ = b.dealloc(self.bytes(b, block))
        });
    }
}
