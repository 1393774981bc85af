//! Where each tensor is, who may write there, and who frees it.

use super::{Bufferizer, buffer_type, dense_type, memory};
use crate::shape::{Size, sizes_of};
use polyhex_ir::prelude::*;
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StorageId(usize);

/// Memory that all views of it share.
pub struct Storage<'c> {
    whole: Value<'c>,
    /// For a slice that was updated apart, the storage that has it back.
    merged_into: Option<StorageId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {
    /// To overwrite a storage that someone else frees.
    Write,
    /// That, and the duty to free it or hand it on.
    Own,
}

/// What one region may do. It only reads the storages that are not listed.
#[derive(Default)]
pub struct Scope {
    pub rights: HashMap<StorageId, Right>,
    /// For those that are in use at this point, the number of live tensors in each.
    pub holders: HashMap<StorageId, usize>,
}

#[derive(Clone, Copy)]
pub struct Buffer<'c> {
    pub memref: Value<'c>,
    /// The same memref before any cast.
    pub place: Value<'c>,
    pub storage: StorageId,
}

impl Buffer<'_> {
    /// A dense buffer is also all of its storage, unless that is a slice or a source's memref.
    pub fn is_dense(self) -> bool {
        self.memref.ty() == dense_type(self.memref.ty())
    }
}

/// A tensor with neither a buffer nor a `splat` has undefined elements.
#[derive(Clone)]
pub struct Tensor<'c> {
    /// Empty if it is unranked.
    pub sizes: Vec<Size<'c>>,
    pub buffer: Option<Buffer<'c>>,
    /// The value of all elements.
    pub splat: Option<Value<'c>>,
}

impl<'c> Tensor<'c> {
    pub fn stored(buffer: Buffer<'c>, sizes: Vec<Size<'c>>) -> Self {
        Self { sizes, buffer: Some(buffer), splat: None }
    }

    pub fn write_to(&self, b: Builder<'c>, memref: Value<'c>) {
        match (self.splat, self.buffer) {
            (Some(scalar), _) => memory::fill(b, scalar, memref),
            (None, Some(buffer)) => memory::copy(b, buffer.memref, memref),
            (None, None) => {}
        }
    }
}

impl<'c> Bufferizer<'_, 'c> {
    pub fn tensor(&self, value: Value<'c>) -> Tensor<'c> {
        self.tensors[&value].clone()
    }

    pub fn resolve(&self, mut storage: StorageId) -> StorageId {
        while let Some(parent) = self.storages[storage.0].merged_into {
            storage = parent;
        }
        storage
    }

    pub fn storage_of(&self, value: Value<'c>) -> Option<StorageId> {
        Some(self.resolve(self.tensors.get(&value)?.buffer?.storage))
    }

    /// A new storage, which nothing holds yet.
    pub fn add_storage(&mut self, memref: Value<'c>) -> Buffer<'c> {
        self.storages.push(Storage { whole: memref, merged_into: None });
        Buffer { memref, place: memref, storage: StorageId(self.storages.len() - 1) }
    }

    /// A new storage, which the present op holds.
    pub fn acquire(&mut self, memref: Value<'c>, right: Right) -> Buffer<'c> {
        let buffer = self.add_storage(memref);
        self.scope.rights.insert(buffer.storage, right);
        self.hold(buffer.storage);
        self.temporaries.push(buffer.storage);
        buffer
    }

    /// Lets a block argument or the result of a call become the memref of its own tensor.
    pub fn receive(&mut self, b: Builder<'c>, value: Value<'c>) {
        value.set_type(buffer_type(value.ty()));
        self.receive_as(b, value, value);
    }

    /// Binds a tensor to a memref that is handed over.
    pub fn receive_as(&mut self, b: Builder<'c>, value: Value<'c>, memref: Value<'c>) {
        let buffer = self.acquire(memref, Right::Own);
        self.bind(value, Tensor::stored(buffer, sizes_of(b, memref)));
    }

    pub fn merge(&mut self, slice: StorageId, into: StorageId) {
        self.storages[slice.0].merged_into = Some(into);
        let holders = self.scope.holders.remove(&slice).unwrap_or(0);
        *self.scope.holders.entry(into).or_default() += holders;
    }

    pub fn bind(&mut self, value: Value<'c>, tensor: Tensor<'c>) {
        self.tensors.insert(value, tensor);
        if let Some(storage) = self.storage_of(value).filter(|_| self.liveness.is_used(value)) {
            self.hold(storage);
        }
    }

    pub fn hold(&mut self, storage: StorageId) {
        if self.scope.rights.contains_key(&storage) {
            *self.scope.holders.entry(storage).or_default() += 1;
        }
    }

    /// Lets go of the op's temporaries, and of `tensors`.
    pub fn release(&mut self, b: Builder<'c>, tensors: &[Value<'c>]) {
        let temporaries = std::mem::take(&mut self.temporaries);
        let held: Vec<_> = tensors.iter().filter_map(|&tensor| self.storage_of(tensor)).collect();
        for storage in held.into_iter().chain(temporaries) {
            let storage = self.resolve(storage);
            let Some(holders) = self.scope.holders.get_mut(&storage) else { continue };
            *holders -= 1;
            if *holders == 0 {
                self.scope.holders.remove(&storage);
                if self.scope.rights[&storage] == Right::Own {
                    self.frees.push(b.dealloc(self.storages[storage.0].whole));
                }
            }
        }
    }

    /// The right to a storage, if nothing needs its contents after `op`.
    pub fn right_after(&self, op: Op<'c>, storage: StorageId) -> Option<Right> {
        let dying =
            self.liveness.dying(op).filter(|&it| self.storage_of(it) == Some(storage)).count();
        (self.scope.holders.get(&storage) == Some(&dying)).then(|| self.scope.rights[&storage])
    }

    pub fn is_captured(&self, op: Op<'c>, storage: StorageId) -> bool {
        self.liveness.captured(op).any(|tensor| self.storage_of(tensor) == Some(storage))
    }

    /// The buffer of operand `at`, if `op` may write it. No other operand may lie in the same
    /// storage, but for those that are `harmless`.
    pub fn overwritable(&self, op: Op<'c>, at: usize, harmless: &[usize]) -> Option<Buffer<'c>> {
        let storage = self.storage_of(op.operand(at))?;
        self.right_after(op, storage)?;
        let mut others =
            (0..op.operand_count()).filter(|other| *other != at && !harmless.contains(other));
        let is_read = others.any(|other| self.storage_of(op.operand(other)) == Some(storage));
        self.tensors[&op.operand(at)].buffer.filter(|_| !is_read && !self.is_captured(op, storage))
    }

    /// A new dense buffer of the shape of `value`, with undefined elements.
    pub fn fresh(&mut self, b: Builder<'c>, value: Value<'c>) -> Buffer<'c> {
        let tensor = self.tensor(value);
        let memref = match tensor.buffer.filter(|it| it.memref.ty().is_unranked_memref()) {
            Some(buffer) => memory::allocate_like(b, buffer.memref),
            None => memory::allocate(b, dense_type(value.ty()), &tensor.sizes),
        };
        self.acquire(memref, Right::Own)
    }

    /// A new dense buffer with the elements of `value`.
    pub fn copy(&mut self, b: Builder<'c>, value: Value<'c>) -> Buffer<'c> {
        let buffer = self.fresh(b, value);
        self.tensors[&value].write_to(b, buffer.memref);
        buffer
    }

    /// A buffer from which `value` can be read.
    pub fn readable(&mut self, b: Builder<'c>, value: Value<'c>) -> Buffer<'c> {
        self.tensors[&value].buffer.unwrap_or_else(|| self.copy(b, value))
    }

    /// Like [`Self::readable`], and dense.
    pub fn dense(&mut self, b: Builder<'c>, value: Value<'c>) -> Buffer<'c> {
        self.tensors[&value]
            .buffer
            .filter(|it| it.is_dense())
            .unwrap_or_else(|| self.copy(b, value))
    }

    /// A dense buffer with the elements of operand `at`, which `op` may write.
    pub fn dense_overwritable(&mut self, b: Builder<'c>, op: Op<'c>, at: usize) -> Buffer<'c> {
        let in_place = self.overwritable(op, at, &[]).filter(|it| it.is_dense());
        in_place.unwrap_or_else(|| self.copy(b, op.operand(at)))
    }

    /// A buffer for `result`, an update of `old` that cannot be made in place.
    pub fn elsewhere(
        &mut self,
        b: Builder<'c>,
        old: Value<'c>,
        result: Value<'c>,
        keeps_elements: bool,
    ) -> Buffer<'c> {
        let buffer = match self.destination(result) {
            Some(place) => {
                let memref = crate::shape::cast(b, place, dense_type(old.ty()));
                Buffer { place, ..self.acquire(memref, Right::Write) }
            }
            None => self.fresh(b, old),
        };
        if keeps_elements {
            self.tensors[&old].write_to(b, buffer.memref);
        }
        buffer
    }

    /// A dense memref with the elements of `value`, which whoever gets it from `op` must free.
    pub fn give_away(&mut self, b: Builder<'c>, op: Op<'c>, value: Value<'c>) -> Value<'c> {
        let is_free = |buffer: &Buffer| {
            let storage = self.resolve(buffer.storage);
            buffer.is_dense()
                && self.right_after(op, storage) == Some(Right::Own)
                && !self.is_captured(op, storage)
        };
        let buffer =
            self.tensors[&value].buffer.filter(is_free).unwrap_or_else(|| self.copy(b, value));
        self.scope.holders.remove(&self.resolve(buffer.storage));
        buffer.memref
    }
}
