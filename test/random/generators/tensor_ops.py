"""Ops on tensors, without control flow. An update keeps its tensor's type, and a derivation makes any."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from program import Function, dimensions, join

from .tensor_values import Tensor, Values, affine_map, names, types


@dataclass
class Slice:
    text: str
    part: Tensor


class Ops(Values):
    """`pool` holds the tensors in scope, so that old values are used again after their updates."""

    def __init__(self, f: Function, zero: str, varying: str, element: str) -> None:
        super().__init__(f, zero, varying, element)
        self.pool: list[Tensor] = []

    def pick(self) -> Tensor:
        if not self.pool or self.f.chance(0.15):
            self.pool.append(self.source(self.like(self.shape())))
        return self.pool[-1] if self.f.chance(0.5) else self.rng.choice(self.pool)

    def alike(self, of: Tensor) -> Tensor:
        """A tensor of this type: an old one, a part of an old one, or a new one."""
        olds = [old for old in self.pool if old.element == of.element]
        same = [old for old in olds if old.shape == of.shape]
        larger = [old for old in olds if old.rank == of.rank and all(map(int.__ge__, old.shape, of.shape))]
        if same and self.f.chance(0.6):
            return self.cast(self.rng.choice(same), of.hidden)
        if larger and of.element == self.element and of.shape and self.f.chance(0.5):
            whole = self.rng.choice(larger)
            return self.cast(self.extract(whole, self.slice(whole, of.shape, repeats=0.1)), of.hidden)
        return self.source(of)

    def output(self, of: Tensor) -> Tensor:
        """A tensor to overwrite."""
        return self.empty(of) if self.f.chance(0.6) else self.alike(of)

    def position(self, tensor: Tensor) -> str:
        return join([self.up_to(size - 1) for size in tensor.shape])

    def element_of(self, tensor: Tensor) -> str:
        return self.f.op(f"tensor.extract {tensor.name}[{self.position(tensor)}] : {tensor.type}")

    def slice(self, whole: Tensor, shape: Sequence[int] | None = None, repeats: float = 0) -> Slice:
        """`repeats` is the chance of a step of 0."""
        rng, chance = self.rng, self.f.chance
        part = self.like(
            [rng.choice([1, size, rng.randint(1, size)]) for size in whole.shape] if shape is None else shape
        )
        offsets, sizes, steps = [], [], []
        for at, (room, size) in enumerate(zip(whole.shape, part.shape, strict=True)):
            step = rng.choice([1, (room - 1) // (size - 1) if size > 1 else 2])
            if chance(repeats):
                step = 0
            slack = room - 1 - (size - 1) * step
            offsets.append(self.up_to(slack) if chance(0.3) else str(rng.randint(0, slack)))
            sizes.append(self.index(size) if at in part.hidden else str(size))
            steps.append(self.index(step) if chance(0.15) else str(step))
        droppable = [at for at, size in enumerate(part.shape) if size == 1 and at not in part.hidden and shape is None]
        kept = [at for at in range(part.rank) if at not in droppable or chance(0.5)]
        hidden = frozenset(kept.index(at) for at in part.hidden)
        part = Tensor("", tuple(part.shape[at] for at in kept), whole.element, hidden)
        return Slice(f"[{join(offsets)}] [{join(sizes)}] [{join(steps)}]", part)

    def extract(self, whole: Tensor, at: Slice) -> Tensor:
        return self.make(at.part, f"tensor.extract_slice {whole.name}{at.text} : {whole.type} to {at.part.type}")

    def extract_any(self, tensor: Tensor) -> Tensor:
        return self.extract(tensor, self.slice(tensor, repeats=0.1))

    def update_repeated(self, tensor: Tensor) -> Tensor:
        """Updates a slice that has one element several times, of a tensor that nothing else holds."""
        whole = self.insert_element(tensor)
        return self.insert_element(self.extract(whole, self.slice(whole, whole.shape, repeats=0.7)))

    def insert(self, part: Tensor, whole: Tensor, at: Slice) -> Tensor:
        return self.make(
            whole, f"tensor.insert_slice {part.name} into {whole.name}{at.text} : {part.type} into {whole.type}"
        )

    def updates(self) -> list[Callable[[Tensor], Tensor]]:
        slices = [self.insert_slice, self.update_slice, self.insert_padded]
        return [
            self.insert_element,
            *slices,
            *slices[:2],
            self.write_vector,
            self.write_vector,
            self.compute,
            self.mirror,
            self.update_flat,
        ]

    def update(self, tensor: Tensor) -> Tensor:
        self.pool.append(self.rng.choice(self.updates())(tensor))
        return self.pool[-1]

    def derive(self, tensor: Tensor) -> Tensor:
        kinds = [
            self.pad,
            self.concat,
            self.regroup,
            self.reshape,
            self.pack,
            self.gather,
            self.convert,
            self.read_vector,
        ]
        kinds += [self.extract_any] * 2 + [self.update_repeated]
        self.pool.append(
            self.rng.choice(kinds)(tensor) if 0 < tensor.rank < 5 and math.prod(tensor.shape) < 100 else tensor
        )
        return self.pool[-1]

    def insert_element(self, tensor: Tensor) -> Tensor:
        element = self.element_of(self.pick()) if self.f.chance(0.6) else self.scalar(tensor.element)
        return self.make(tensor, f"tensor.insert {element} into {tensor.name}[{self.position(tensor)}] : {tensor.type}")

    def insert_slice(self, whole: Tensor) -> Tensor:
        at = self.slice(whole)
        return self.insert(self.alike(at.part), whole, at)

    def update_slice(self, whole: Tensor) -> Tensor:
        at = self.slice(whole)
        self.pool.append(self.extract(whole, at))
        return self.insert(self.update(self.pool[-1]), whole, at)

    def update_flat(self, whole: Tensor) -> Tensor:
        """Collapses, updates and expands again."""
        if whole.rank < 2:
            return self.insert_element(whole)
        shaped, groups = self.cast(whole), f"[{list(range(whole.rank))}]"
        flat = Tensor("", (math.prod(whole.shape),), whole.element, frozenset())
        flat = self.make(flat, f"tensor.collapse_shape {shaped.name} {groups} : {shaped.type} into {flat.type}")
        self.pool.append(flat)
        flat = self.update(flat)
        expansion = f"{groups} output_shape {list(whole.shape)} : {flat.type} into {shaped.type}"
        return self.cast(self.make(shaped, f"tensor.expand_shape {flat.name} {expansion}"), whole.hidden)

    def insert_padded(self, whole: Tensor) -> Tensor:
        if not whole.shape:
            return whole
        at = self.slice(whole, [self.rng.randint((size + 1) // 2, size) // 2 or 1 for size in whole.shape])
        inner = self.alike(self.like([self.rng.randint(1, size) for size in at.part.shape]))
        padding = self.scalar(whole.element)
        whole = self.filled(whole, padding) if self.f.chance(0.5) else whole
        return self.insert(self.cast(self.pad(inner, at.part.shape, padding), at.part.hidden), whole, at)

    def compute(self, tensor: Tensor) -> Tensor:
        if self.f.chance(0.15):
            return self.fill(tensor, self.scalar(tensor.element))
        left, right = self.rng.sample([tensor.name, self.alike(tensor).name], 2)
        if self.f.chance(0.2):
            return tensor.named(self.f.select(self.condition(), left, right, tensor.type))
        return tensor.named(self.f.arith(self.rng.choice(["addi", "subi", "xori", "muli"]), left, right, tensor.type))

    def mirror(self, tensor: Tensor) -> Tensor:
        """A generic that may read the tensor that it updates, in another order."""
        f, other = self.f, tensor if self.f.chance(0.5) else self.alike(tensor)
        plain = [f"d{at}" for at in range(tensor.rank)]
        read = [f"{size - 1} - d{at}" if f.chance(0.5) else f"d{at}" for at, size in enumerate(tensor.shape)]
        maps, kinds = join([affine_map(tensor.rank, it) for it in (read, plain)]), join(['"parallel"'] * tensor.rank)
        result, new, old = tensor.named(f.fresh()), f.fresh(), f.fresh()
        header = (
            f"{result.name} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({other.name} : {other.type}) outs({tensor.name} : {tensor.type})"
        )
        with f.region(header, f"}} -> {tensor.type}"):
            f.line(f"^bb0({new}: {tensor.element}, {old}: {tensor.element}):")
            second = self.rng.choice([old, self.scalar(tensor.element)]) if f.chance(0.7) else self.element_of(tensor)
            f.line(f"linalg.yield {f.arith('subi', new, second, tensor.element)} : {tensor.element}")
        return result

    def transfer(self, tensor: Tensor) -> tuple[list[int], str]:
        """The shape of a vector, and where it starts."""
        whole = self.f.chance(0.5)
        shape = [size if whole else self.rng.randint(1, size + 1) for size in tensor.shape[-self.rng.randint(1, 2) :]]
        return shape, join([self.f.const(0, "index")] * tensor.rank) if whole else self.position(tensor)

    def masked(self, shape: Sequence[int], head: str, tail: str, result: str, inside: bool = False) -> str:
        """A transfer, perhaps with a mask in one of its two spellings."""
        f, mask_type = self.f, f"vector<{dimensions(shape)}i1>"
        tail = f"{{in_bounds = [{join(['true'] * len(shape))}]}} " * inside + f": {tail}"
        if f.chance(0.5):
            return f.op(f"{head} {tail}")
        mask = f.op(f"vector.create_mask {join([self.up_to(size) for size in shape])} : {mask_type}")
        if f.chance(0.4):
            return f.op(f"{head}, {mask} {tail}")
        return f.op(f"vector.mask {mask} {{ {head} {tail} }} : {mask_type} -> {result}")

    def write_vector(self, tensor: Tensor) -> Tensor:
        if not tensor.shape:
            return tensor
        f, (shape, start) = self.f, self.transfer(tensor)
        of = f"vector<{dimensions(shape)}{tensor.element}>"
        inside = tuple(shape) == tensor.shape[-len(shape) :] and set(start.split(", ")) == {f.const(0, "index")}

        def write(vector: str, into: Tensor) -> Tensor:
            head = f"vector.transfer_write {vector}, {into.name}[{start}]"
            return into.named(self.masked(shape, head, f"{of}, {into.type}", into.type, inside))

        written = write(f.const(self.literal(shape), of), tensor)
        if f.chance(0.5):
            return written
        head = f"vector.transfer_read {written.name}[{start}], {self.scalar(tensor.element)}"
        return write(self.masked(shape, head, f"{written.type}, {of}", of, inside), self.alike(tensor))

    def read_vector(self, tensor: Tensor) -> Tensor:
        """Reads or gathers a vector, and writes or scatters it to another tensor."""
        f, (shape, start) = self.f, self.transfer(tensor)
        origin = f.const(0, "index")
        if tensor.rank > 1 or f.chance(0.5):
            of, into = f"vector<{dimensions(shape)}{tensor.element}>", self.empty(self.like(shape))
            head = f"vector.transfer_read {tensor.name}[{start}], {self.scalar(tensor.element)}"
            vector = self.masked(shape, head, f"{tensor.type}, {of}", of)
            return self.make(
                into, f"vector.transfer_write {vector}, {into.name}[{join([origin] * len(shape))}] : {of}, {into.type}"
            )
        lanes, into = tensor.shape[0], self.alike(tensor)
        of, index_type, mask_type = (f"vector<{lanes}x{element}>" for element in (tensor.element, "i32", "i1"))
        first, second = (f.const(self.rng.sample(range(lanes), lanes), index_type) for _ in range(2))
        mask, rest = f.op(f"vector.create_mask {self.up_to(lanes)} : {mask_type}"), f"{index_type}, {mask_type}, {of}"
        vector = f.op(
            f"vector.gather {tensor.name}[{origin}] [{first}], {mask}, {f.const(5, of)} : {tensor.type}, {rest} into {of}"
        )
        return self.make(
            into,
            f"vector.scatter {into.name}[{origin}] [{second}], {mask}, {vector} : {into.type}, {rest} -> {into.type}",
        )

    def pad(self, tensor: Tensor, shape: Sequence[int] | None = None, padding: str | None = None) -> Tensor:
        f, rng = self.f, self.rng
        shape = shape or [size + rng.randint(0, 3) for size in tensor.shape]
        hidden = tensor.hidden | self.like(shape).hidden
        low = [rng.randint(0, new - old) for new, old in zip(shape, tensor.shape, strict=True)]
        high = [new - old - before for new, old, before in zip(shape, tensor.shape, low, strict=True)]
        lows = [self.index(count) if at in hidden else count for at, count in enumerate(low)]
        result, indices = Tensor(f.fresh(), tuple(shape), tensor.element, hidden), [f.fresh("i") for _ in shape]
        with f.region(
            f"{result.name} = tensor.pad {tensor.name} low[{join(lows)}] high{high}",
            f"}} : {tensor.type} to {result.type}",
        ):
            f.line(f"^bb0({join([f'{index}: index' for index in indices])}):")
            padding = padding or (self.scalar(tensor.element) if f.chance(0.7) else self.mix(indices, tensor.element))
            f.line(f"tensor.yield {padding} : {tensor.element}")
        return result

    def concat(self, tensor: Tensor) -> Tensor:
        along = self.rng.randrange(tensor.rank)

        def sized(size: int) -> Tensor:
            return self.like([size if at == along else old for at, old in enumerate(tensor.shape)])

        parts = [tensor, self.alike(sized(self.rng.choice([1, 2, tensor.shape[along]])))]
        parts += [self.empty(sized(0))] if self.f.chance(0.2) else []
        self.rng.shuffle(parts)
        whole = sized(sum(part.shape[along] for part in parts))
        return self.make(whole, f"tensor.concat dim({along}) {names(parts)} : ({types(parts)}) -> {whole.type}")

    def regroup(self, tensor: Tensor) -> Tensor:
        at = self.rng.randrange(tensor.rank)
        collapses = at + 1 < tensor.rank and self.f.chance(0.6)
        groups = [[*range(n + (n > at), n + 1 + (n >= at))] for n in range(tensor.rank - collapses)]
        if collapses:
            shape = tuple(math.prod(tensor.shape[n] for n in group) for group in groups)
            to = Tensor(
                "", shape, tensor.element, frozenset(n for n, group in enumerate(groups) if tensor.hidden & set(group))
            )
            return self.make(to, f"tensor.collapse_shape {tensor.name} {groups} : {tensor.type} into {to.type}")
        size = tensor.shape[at]
        factor = self.rng.choice([n for n in range(1, size + 1) if size % n == 0])
        hidden = [
            new
            for old in sorted(tensor.hidden)
            for new in self.rng.sample(groups[old], self.rng.randint(1, len(groups[old])))
        ]
        to = Tensor(
            "", (*tensor.shape[:at], factor, size // factor, *tensor.shape[at + 1 :]), tensor.element, frozenset(hidden)
        )
        sizes = join([self.index(size) if n in hidden else size for n, size in enumerate(to.shape)])
        return self.make(
            to, f"tensor.expand_shape {tensor.name} {groups} output_shape [{sizes}] : {tensor.type} into {to.type}"
        )

    def reshape(self, tensor: Tensor) -> Tensor:
        f, to = self.f, self.like(self.rng.sample([math.prod(tensor.shape[1:]), tensor.shape[0]], 2))
        sizes = f.op(f"tensor.from_elements {join([self.index(size) for size in to.shape])} : tensor<2xindex>")
        name, of = tensor.name, tensor.type
        if f.chance(0.3):
            of = f"tensor<*x{tensor.element}>"
            name = f.op(f"tensor.cast {name} : {tensor.type} to {of}")
        return self.make(to, f"tensor.reshape {name}({sizes}) : ({of}, tensor<2xindex>) -> {to.type}")

    def pack(self, tensor: Tensor) -> Tensor:
        """Packs, and perhaps updates the tiles and unpacks."""
        f, rng, rank = self.f, self.rng, tensor.rank
        tiled, order = rng.sample(range(rank), rng.randint(1, min(rank, 2))), rng.sample(range(rank), rank)
        tiles = {at: rng.randint(1, 3) for at in tiled}
        dynamic = [at for at in tiled if f.chance(0.3)]
        shape = [*(-(-tensor.shape[at] // tiles.get(at, 1)) for at in order), *tiles.values()]
        hidden = {n for n, at in enumerate(order) if at in tensor.hidden or at in dynamic}
        hidden |= {rank + tiled.index(at) for at in dynamic}
        packed = self.output(Tensor("", tuple(shape), tensor.element, frozenset(hidden)))
        sizes = [
            f.arith("addi", self.zero, f.const(size, "index"), "index") if at in dynamic else size
            for at, size in tiles.items()
        ]
        layout = f"outer_dims_perm = {order} inner_dims_pos = {tiled} inner_tiles = [{join(sizes)}]"
        is_padded = any(tensor.shape[at] % size for at, size in tiles.items()) or f.chance(0.3)
        padding = f"padding_value({self.scalar(tensor.element)} : {tensor.element}) " * is_padded
        packed = self.make(
            packed, f"linalg.pack {tensor.name} {padding}{layout} into {packed.name} : {tensor.type} -> {packed.type}"
        )
        if f.chance(0.4):
            return packed
        packed, plain = self.insert_element(packed), self.output(tensor)
        return self.make(
            plain, f"linalg.unpack {packed.name} {layout} into {plain.name} : {packed.type} -> {plain.type}"
        )

    def gather(self, tensor: Tensor) -> Tensor:
        """Gathers slices, and perhaps scatters them."""
        f, rng, tensor = self.f, self.rng, self.cast(tensor)
        along, keeps_unit = rng.randrange(tensor.rank), f.chance(0.5)
        size, count = tensor.shape[along], rng.randint(1, tensor.shape[along])
        of = f"tensor<{count}x1x{rng.choice(['index', 'i32'])}>"
        first, second = (f.const(f"dense<{[[n] for n in rng.sample(range(size), count)]}>", of) for _ in range(2))
        shape = (count, *tensor.shape[:along], *[1] * keeps_unit, *tensor.shape[along + 1 :])
        slices = Tensor("", shape, tensor.element)
        slices = self.make(
            slices,
            f"tensor.gather {tensor.name}[{first}] gather_dims([{along}]) : ({tensor.type}, {of}) -> {slices.type}",
        )
        if f.chance(0.5):
            return slices
        into = self.alike(tensor)
        return self.make(
            into,
            f"tensor.scatter {slices.name} into {into.name}[{second}] scatter_dims([{along}]) unique "
            f": ({slices.type}, {into.type}, {of}) -> {into.type}",
        )

    def convert(self, tensor: Tensor) -> Tensor:
        """An update in another element type."""
        bits = int(tensor.element[1:])
        there, element, back = self.rng.choice(
            [
                ("arith.trunci", "i1", "arith.extsi"),
                ("arith.trunci", "i7", "arith.extui"),
                ("arith.extsi", "i72", "arith.trunci"),
                ("arith.index_cast", "index", "arith.index_cast"),
                ("tensor.bitcast", f"f{bits}" if bits > 16 else f"ui{bits}", "tensor.bitcast"),
            ]
        )
        other = replace(tensor, element=element)
        other = self.make(other, f"{there} {tensor.name} : {tensor.type} to {other.type}")
        moved = self.element_of(other)
        other = self.make(other, f"tensor.insert {moved} into {other.name}[{self.position(other)}] : {other.type}")
        return self.make(tensor, f"{back} {other.name} : {other.type} to {tensor.type}")
