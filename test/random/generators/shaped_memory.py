"""The accesses of `ndvectors`, on views with any strides and on memrefs of any element."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from program import dimensions, join

from .shaped import ARGUMENTS, SOURCE, Shape, Shaped, Value, vector


@dataclass(frozen=True)
class View:
    name: str
    type: str


class Accesses(Shaped):
    @contextmanager
    def loop(self, count: int) -> Iterator[str]:
        at = self.f.fresh("i")
        with self.f.region(f"scf.for {at} = {self.index(0)} to {self.index(count)} step {self.index(1)}"):
            yield at

    @contextmanager
    def memory(self, size: int, element: str, is_written: bool) -> Iterator[View]:
        """A 1-D buffer that the harness sees, or that scalar loops fill and read."""
        f = self.f
        if element in ARGUMENTS and element[0] == "i":
            buffer = f.buffer([size], element)
            yield View(buffer.name, buffer.type)
            return
        type_ = f"memref<{size}x{element}>"
        local = f.op(f"memref.alloca() : {type_}")
        with self.loop(size) as at:
            start = f.arith("remui", at, self.index(SOURCE), "index") if size > SOURCE else at
            loaded = self.op(f"memref.load {self.source.name}[{start}] : {self.source.type}", None, "i32")
            f.line(f"memref.store {self.convert(loaded, element)}, {local}[{at}] : {type_}")
        yield View(local, type_)
        if is_written:
            with self.loop(size) as at:
                bits = self.plain(self.op(f"memref.load {local}[{at}] : {type_}", None, element))
                buffer = f.buffer([size], bits.element)
                f.line(f"memref.store {bits}, {buffer.name}[{at}] : {buffer.type}")

    @contextmanager
    def view(self, shape: Sequence[int], element: str, is_written: bool, has_rows: bool = False) -> Iterator[View]:
        """A memref of this shape, with a last stride of 1 if `has_rows`."""
        f, order = self.f, list(range(len(shape)))[::-1]
        if not has_rows and f.chance(0.3):
            self.rng.shuffle(order)
        strides, size, offset = [0] * len(shape), 1, 0
        for at in order:
            step = 1 if f.chance(0.6) or has_rows and at == order[0] else self.rng.choice([1, 2, -1, -1])
            strides[at] = size * step
            offset += size * (shape[at] - 1) * (step < 0)
            size = size * abs(step) * shape[at] + self.rng.choice([0, 0, 1])
        start = self.rng.choice([0, 0, 3])
        offset += start
        with self.memory(size + start, element, is_written) as root:
            type_ = f"memref<{dimensions(shape)}{element}, strided<{strides}, offset: {offset}>>"
            layout = f"offset: [{offset}], sizes: {list(shape)}, strides: {strides}"
            name = f.op(f"memref.reinterpret_cast {root.name} to {layout} : {root.type} to {type_}")
            if f.chance(0.3):
                hidden = [1 if has_rows and at == order[0] else "?" for at in range(len(shape))]
                loose = f"memref<{'?x' * len(shape)}{element}, strided<[{join(hidden)}], offset: ?>>"
                name, type_ = f.op(f"memref.cast {name} : {type_} to {loose}"), loose
            yield View(name, type_)

    def placed(self, shape: Shape) -> tuple[list[int], str]:
        """The shape of a memref, and indices at which it holds a vector of `shape`."""
        sizes = [1] * self.rng.randint(not shape, 1) + list(shape)
        spare = [self.rng.choice([0, 1, 2]) for _ in sizes]
        return [n + more for n, more in zip(sizes, spare, strict=True)], join([self.between(0, n) for n in spare])

    def load_or_store(self) -> Value:
        f, a, is_store = self.f, self.pick(), self.f.chance(0.5)
        form = self.rng.choice(["plain", "masked", "packed"][: 3 if len(a.sizes) == 1 else 2 if a.sizes else 1])
        shape, indices = self.placed(a.sizes)
        with self.view(shape, a.element, is_store, has_rows=form == "plain" and a.count > 1 or f.chance(0.5)) as view:
            address = f"{view.name}[{indices}]"
            if form == "plain" and not is_store:
                return self.op(f"vector.load {address} : {view.type}, $", a.shape, a.element)
            if form == "plain":
                f.line(f"vector.store {a}, {address} : {view.type}, {a.type}")
                return a
            mask = self.mask(a.sizes)
            rest = f"{address}, {mask}, {a} : {view.type}, {mask.type}, {a.type}"
            if not is_store:
                name = "maskedload" if form == "masked" else "expandload"
                return self.op(f"vector.{name} {rest} into $", a.shape, a.element)
            f.line(f"vector.{'maskedstore' if form == 'masked' else 'compressstore'} {rest}")
        return a

    def gather_or_scatter(self) -> Value:
        f, a, is_store = self.f, self.pick(1), self.f.chance(0.4)
        length = self.rng.choice([4, 8])
        offsets = self.like(a.shape, self.rng.choice(["index", "i32", "i32", "i64", "i16", "i8", "i5"]))
        offsets = self.op(f"arith.andi {offsets}, {f.const(length - 1, offsets.type)} : $", a.shape, offsets.element)
        if len(a.sizes) == 1 and f.chance(0.2):
            length, offsets = a.count, self.op("vector.step : $", a.shape, "index")
        shape, indices = self.placed((length,))
        mask = self.mask(a.sizes)
        with self.view(shape, a.element, is_store, has_rows=f.chance(0.4)) as view:
            types = join([view.type, offsets.type, mask.type, a.type])
            rest = f"{view.name}[{indices}][{offsets}], {mask}, {a} : {types}"
            if not is_store:
                return self.masked(f"vector.gather {rest} into $", a.sizes, a.shape, a.element)
            f.line(f"vector.scatter {rest}")
        return a

    def bounds(self, sizes: Shape, rank: int, along: Sequence[int | None]) -> tuple[list[int], str, str]:
        """A memref's shape, indices and attributes for a transfer whose dimensions go `along` the memref's."""
        shape = [self.rng.randint(1, 2) for _ in range(rank)]
        highest, in_bounds = [n - 1 for n in shape], []
        for size, at in zip(sizes, along, strict=True):
            in_bounds.append(at is None or self.f.chance(0.5))
            if at is not None:
                shape[at] = self.rng.randint(size if in_bounds[-1] else max(1, size - 2), size + 2)
                highest[at] = shape[at] - size if in_bounds[-1] else self.rng.choice([0, 2, shape[at] + 1])
        results = join([0 if at is None else f"d{at}" for at in along])
        map_ = f"affine_map<({join([f'd{at}' for at in range(rank)])}) -> ({results})>"
        attributes = f"{{in_bounds = {str(in_bounds).lower()}, permutation_map = {map_}}}"
        return shape, join([self.between(0, n) for n in highest]), attributes

    def transfer(self) -> Value:
        f, a, is_store = self.f, self.pick(0, 3), self.f.chance(0.4)
        rank = len(a.sizes) + self.rng.randint(0, 1)
        chosen = self.rng.sample(range(rank), len(a.sizes)) if f.chance(0.6) else range(rank - len(a.sizes), rank)
        along = [at if is_store or f.chance(0.8) else None for at in chosen]
        shape, indices, attributes = self.bounds(a.sizes, rank, along)
        tile = tuple(a.sizes[along.index(at)] for at in range(rank) if at in along)
        mask = self.mask(tile) if tile and f.chance(0.5) else None
        is_outside = mask is not None and f.chance(0.5)
        padding = self.like(None, a.element)
        with self.view(shape, a.element, is_store, has_rows=f.chance(0.5)) as view:
            address, rest = f"{view.name}[{indices}]", f"{f', {mask}' if mask and not is_outside else ''} {attributes}"
            if is_store:
                text = f"vector.transfer_write {a}, {address}{rest} : {a.type}, {view.type}"
                f.line(f"vector.mask {mask} {{ {text} }} : {mask.type}" if mask and is_outside else text)
                return a
            text = f"vector.transfer_read {address}, {padding}{rest} : {view.type}, $"
            if mask and is_outside:
                text = f"vector.mask {mask}{f', {a}' * f.chance(0.3)} {{ {text} }} : {mask.type} -> $"
            return self.op(text, a.shape, a.element)

    def vector_elements(self) -> Value:
        """Writes part of a memref of vectors, and reads another part."""
        f, a = self.f, self.pick(1, 3)
        outer = self.rng.randrange(len(a.sizes))
        old, rank = self.like(a.sizes[outer:], a.element), max(outer, 1)
        shape = [self.rng.randint(1, 3) for _ in range(rank)]
        type_ = f"memref<{dimensions(shape)}{old.type}>"
        local = f.op(f"memref.alloca() : {type_}")
        for number in range(math.prod(shape)):
            position = [self.index(number // math.prod(shape[at + 1 :]) % shape[at]) for at in range(rank)]
            f.line(f"memref.store {old}, {local}[{join(position)}] : {type_}")

        def address() -> str:
            return f"{local}[{join([self.between(0, n - 1) for n in shape])}]"

        f.line(f"vector.transfer_write {a}, {address()} : {a.type}, {type_}")
        if f.chance(0.3):
            return self.op(f"memref.load {address()} : {type_}", old.shape, a.element)
        padding = self.like(old.shape, a.element)
        return self.op(f"vector.transfer_read {address()}, {padding} : {type_}, $", a.shape, a.element)

    def type_cast(self) -> Value:
        f, a = self.f, self.pick(1, 3)
        scalars, whole = f"memref<{dimensions(a.sizes)}{a.element}>", f"memref<{a.type}>"
        if len(a.sizes) > 1 and f.chance(0.5):
            local, rows = f.op(f"memref.alloca() : {whole}"), f"memref<{a.sizes[0]}x{vector(a.sizes[1:], a.element)}>"
            f.line(f"memref.store {a}, {local}[] : {whole}")
            view = f.op(f"vector.type_cast {local} : {whole} to {rows}")
            return self.op(f"memref.load {view}[{self.between(0, a.sizes[0] - 1)}] : {rows}", a.sizes[1:], a.element)
        local = f.op(f"memref.alloca() : {scalars}")
        f.line(f"memref.store {a}, {f.op(f'vector.type_cast {local} : {scalars} to {whole}')}[] : {whole}")
        return self.op(
            f"memref.load {local}[{join([self.between(0, n - 1) for n in a.sizes])}] : {scalars}", None, a.element
        )
