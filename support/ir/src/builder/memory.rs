//! `memref` ops, and the `vector` ops that touch memory.

use crate::{Builder, DYNAMIC, Extent, Op, TypeExt, Value, types};
use melior::ir::Type;
use std::iter::zip;

impl<'c> Builder<'c> {
    /// A `memref.load`, or a `vector.load` if `of` is not the memref's element type.
    pub fn load(self, of: Type<'c>, memref: Value<'c>, indices: &[Value<'c>]) -> Value<'c> {
        let name = if of == memref.ty().element() { "memref.load" } else { "vector.load" };
        self.op(name).operands(&[memref]).operands(indices).value(of)
    }

    /// A `memref.store`, or a `vector.store` if `value` is not of the memref's element type.
    pub fn store(self, value: Value<'c>, memref: Value<'c>, indices: &[Value<'c>]) -> Op<'c> {
        let name =
            if value.ty() == memref.ty().element() { "memref.store" } else { "vector.store" };
        self.op(name).operands(&[value, memref]).operands(indices).build()
    }

    pub fn masked_load(
        self,
        memref: Value<'c>,
        indices: &[Value<'c>],
        mask: Value<'c>,
        pass_through: Value<'c>,
    ) -> Value<'c> {
        self.op("vector.maskedload")
            .operands(&[memref])
            .operands(indices)
            .operands(&[mask, pass_through])
            .value(pass_through.ty())
    }

    pub fn masked_store(
        self,
        value: Value<'c>,
        memref: Value<'c>,
        indices: &[Value<'c>],
        mask: Value<'c>,
    ) -> Op<'c> {
        self.op("vector.maskedstore")
            .operands(&[memref])
            .operands(indices)
            .operands(&[mask, value])
            .build()
    }

    /// A stack buffer, with one value for each dynamic size, aligned to `alignment` bytes.
    pub fn alloca(self, of: Type<'c>, sizes: &[Value<'c>], alignment: Option<u32>) -> Value<'c> {
        self.allocate("memref.alloca", of, sizes, alignment)
    }

    /// Like [`Builder::alloca`], on the heap.
    pub fn alloc(self, of: Type<'c>, sizes: &[Value<'c>], alignment: Option<u32>) -> Value<'c> {
        self.allocate("memref.alloc", of, sizes, alignment)
    }

    fn allocate(
        self,
        name: &str,
        of: Type<'c>,
        sizes: &[Value<'c>],
        alignment: Option<u32>,
    ) -> Value<'c> {
        let alignment = alignment.map(|bytes| ("alignment", self.ctx().i64_attr(bytes.into())));
        self.op(name).operand_groups(&[sizes, &[]]).attrs(alignment.as_slice()).value(of)
    }

    /// A view of `base`'s buffer. Of the values, only those that the type `of` leaves open are used,
    /// and a list with none of those may be empty.
    pub fn reinterpret_cast(
        self,
        base: Value<'c>,
        of: Type<'c>,
        offset: &[Value<'c>],
        sizes: &[Value<'c>],
        strides: &[Value<'c>],
    ) -> Value<'c> {
        let (known_strides, known_offset) = of.strides_and_offset().expect("a view has strides");
        let split = |known: &[Extent], values: &[Value<'c>]| {
            let open =
                zip(known, values).filter(|(known, _)| known.is_none()).map(|(_, &value)| value);
            let list: Vec<_> = known.iter().map(|known| known.unwrap_or(DYNAMIC)).collect();
            (open.collect::<Vec<_>>(), self.ctx().dense_i64_attr(&list))
        };
        let (offset, sizes) = (split(&[known_offset], offset), split(&of.shape(), sizes));
        let strides = split(&known_strides, strides);
        self.op("memref.reinterpret_cast")
            .operand_groups(&[&[base], &offset.0, &sizes.0, &strides.0])
            .attrs(&[
                ("static_offsets", offset.1),
                ("static_sizes", sizes.1),
                ("static_strides", strides.1),
            ])
            .value(of)
    }

    pub fn dealloc(self, memref: Value<'c>) -> Op<'c> {
        self.op("memref.dealloc").operands(&[memref]).build()
    }

    /// A field of a memref's [descriptor](TypeExt::descriptor).
    pub fn field(self, descriptor: Value<'c>, position: &[i64], of: Type<'c>) -> Value<'c> {
        self.op("llvm.extractvalue")
            .operands(&[descriptor])
            .attr("position", self.ctx().dense_i64_attr(position))
            .value(of)
    }

    /// The size of one dimension: a constant, if it is static.
    pub fn dim(self, memref: Value<'c>, dimension: usize) -> Value<'c> {
        match memref.ty().shape().get(dimension) {
            Some(&Some(size)) => self.index(size),
            _ => self
                .op("memref.dim")
                .operands(&[memref, self.index(dimension as i64)])
                .value(self.ctx().index_type()),
        }
    }
}

/// Where the elements of a strided memref lie.
pub struct Layout<'c> {
    /// The buffer, as a memref of rank 0.
    pub base: Value<'c>,
    pub offset: Value<'c>,
    pub sizes: Vec<Value<'c>>,
    pub strides: Vec<Value<'c>>,
}

impl<'c> Layout<'c> {
    pub fn of(b: Builder<'c>, memref: Value<'c>) -> Self {
        let (of, rank) = (memref.ty(), memref.ty().rank());
        let parts = b
            .op("memref.extract_strided_metadata")
            .operands(&[memref])
            .results(&[types::memref(of.element().raw(), &[], of.memory_space())])
            .results(&vec![b.ctx().index_type(); 1 + 2 * rank])
            .build()
            .results();
        let (sizes, strides) = parts[2..].split_at(rank);
        Self { base: parts[0], offset: parts[1], sizes: sizes.into(), strides: strides.into() }
    }

    /// How many elements past the base these indices lie.
    pub fn position(&self, b: Builder<'c>, indices: &[Value<'c>]) -> Value<'c> {
        zip(indices, &self.strides)
            .fold(self.offset, |sum, (&index, &stride)| b.addi(sum, b.muli(index, stride)))
    }
}
