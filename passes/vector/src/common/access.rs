//! One view of plain and masked loads and stores.

use polyhex_analysis::lifetime::is_live_in;
use polyhex_ir::prelude::*;

/// On a `vector.maskedload` or `vector.maskedstore`: even the lanes that are off lie in the buffer.
pub const IN_BOUNDS: &str = "polyhex.in_bounds";

/// What a replacement loads; `None` for a store.
pub type Loaded<'c> = Option<Value<'c>>;

/// Whether a vector can be moved to or from `memref` in one piece, along the last dimension.
pub fn holds_vectors(memref: Type) -> bool {
    let strides = memref.strides_and_offset().map(|(strides, _)| strides).unwrap_or_default();
    is_whole_bytes(memref) && strides.last() == Some(&Some(1))
}

/// Whether a vector of this type is laid out as its elements are in a memref. Others are packed.
pub fn is_whole_bytes(of: Type) -> bool {
    of.bits().is_none_or(|bits| bits >= 8 && bits.is_power_of_two())
}

/// A load or store of consecutive elements.
#[derive(Clone, Debug)]
pub struct Contiguous<'c> {
    pub memref: Value<'c>,
    pub indices: Vec<Value<'c>>,
    /// The vector's type.
    pub ty: Type<'c>,
    pub is_store: bool,
    pub mask: Option<Value<'c>>,
    /// What is stored, or the pass-through of a masked load.
    pub data: Option<Value<'c>>,
    /// In bytes, as declared on the op.
    pub alignment: Option<u64>,
    /// See [`IN_BOUNDS`].
    pub in_bounds: bool,
    /// Whether the buffer has surely not been freed. Only asked of masked accesses at constant indices.
    pub is_live: bool,
    pub is_nontemporal: bool,
}

impl<'c> Contiguous<'c> {
    /// A `vector.load`, `store`, `maskedload` or `maskedstore` on a memref of scalars.
    pub fn of(op: Op<'c>) -> Option<Self> {
        let access = match (op.name(), &op.operands()[..]) {
            ("vector.load", &[memref, ref indices @ ..]) => {
                Self::plain(memref, indices, op.result(0).ty(), None)
            }
            ("vector.store", &[data, memref, ref indices @ ..]) => {
                Self::plain(memref, indices, data.ty(), Some(data))
            }
            (
                "vector.maskedload" | "vector.maskedstore",
                &[memref, ref indices @ .., mask, data],
            ) => Self::masked(memref, indices, mask, data, op.result_count() == 0),
            _ => return None,
        };
        (!access.memref.ty().element().is_vector() && !access.ty.is_scalable()).then(|| Self {
            alignment: op.int_attr("alignment").map(|bytes| bytes as u64),
            in_bounds: op.has_attr(IN_BOUNDS),
            is_live: access.mask.is_some()
                && access.is_statically_inside()
                && is_live_in(op, access.memref),
            is_nontemporal: op.attr("nontemporal").and_then(AttributeExt::as_bool) == Some(true),
            ..access
        })
    }

    pub fn plain(
        memref: Value<'c>,
        indices: &[Value<'c>],
        ty: Type<'c>,
        stored: Option<Value<'c>>,
    ) -> Self {
        Self {
            memref,
            indices: indices.to_vec(),
            ty,
            is_store: stored.is_some(),
            mask: None,
            data: stored,
            alignment: None,
            in_bounds: false,
            is_live: false,
            is_nontemporal: false,
        }
    }

    pub fn masked(
        memref: Value<'c>,
        indices: &[Value<'c>],
        mask: Value<'c>,
        data: Value<'c>,
        is_store: bool,
    ) -> Self {
        Self { mask: Some(mask), is_store, ..Self::plain(memref, indices, data.ty(), Some(data)) }
    }

    pub fn pass_through(&self) -> Option<Value<'c>> {
        self.data.filter(|_| !self.is_store)
    }

    /// The same access with every lane on.
    pub fn unmasked(&self) -> Self {
        Self { mask: None, data: self.data.filter(|_| self.is_store), ..self.clone() }
    }

    /// Whether the lanes that are off may be read too.
    pub fn is_all_readable(&self) -> bool {
        self.in_bounds || self.is_live && self.is_statically_inside()
    }

    /// Whether the indices are constants that put every lane of a 1-D vector in the buffer.
    pub fn is_statically_inside(&self) -> bool {
        let mut length = self.ty.lanes().unwrap_or(usize::MAX) as i64;
        self.indices.iter().zip(self.memref.ty().shape()).rev().all(|(index, size)| {
            let length = std::mem::replace(&mut length, 1);
            index
                .constant_int()
                .zip(size)
                .is_some_and(|(index, size)| (0..=size - length).contains(&index))
        }) && !self.indices.is_empty()
    }

    /// The indices of the element `offset` after the first.
    pub fn indices_at(&self, b: Builder<'c>, offset: Value<'c>) -> Vec<Value<'c>> {
        self.indices_along(b, self.indices.len().saturating_sub(1), offset)
    }

    /// Like [`Contiguous::indices_at`], along any dimension.
    pub fn indices_along(
        &self,
        b: Builder<'c>,
        dimension: usize,
        offset: Value<'c>,
    ) -> Vec<Value<'c>> {
        let mut indices = self.indices.clone();
        if let Some(index) = indices.get_mut(dimension) {
            *index = match offset.constant_int() {
                Some(step @ 0..) => advance(b, *index, step as usize),
                _ => b.addi(*index, offset),
            };
        }
        indices
    }

    /// Builds the op, and returns what it loads.
    pub fn build(&self, b: Builder<'c>) -> Option<Value<'c>> {
        let op = match (self.mask, self.data) {
            (Some(mask), Some(data)) if self.is_store => {
                b.masked_store(data, self.memref, &self.indices, mask)
            }
            (Some(mask), Some(data)) => {
                b.masked_load(self.memref, &self.indices, mask, data).definer()?
            }
            (_, Some(data)) => b.store(data, self.memref, &self.indices),
            (_, None) => b.load(self.ty, self.memref, &self.indices).definer()?,
        };
        if let Some(bytes) = self.alignment {
            op.set_attr("alignment", b.ctx().i64_attr(bytes as i64));
        }
        match self.mask {
            Some(_) if self.in_bounds => op.set_flag(IN_BOUNDS),
            None if self.is_nontemporal => op.set_attr("nontemporal", b.ctx().bool_attr(true)),
            _ => {}
        }
        op.results().pop()
    }
}

/// `index + step`, folded where that is free.
pub fn advance<'c>(b: Builder<'c>, index: Value<'c>, step: usize) -> Value<'c> {
    match index.constant_int() {
        _ if step == 0 => index,
        Some(index) => b.index(index.wrapping_add(step as i64)),
        None => b.addi(index, b.index(step as i64)),
    }
}
