"""Prints a kernel as the same loops in C, with restrict and alignment declared."""

from collections.abc import Iterable
from math import prod

import ir
from ir import Buffer, Expr, Type
from lang import Kernel
from printer import Printer

OPS = {
    "add": "{0} + {1}", "sub": "{0} - {1}", "mul": "{0} * {1}", "div": "{0} / {1}",
    "shl": "{0} << {1}", "shr": "{0} >> {1}", "and": "{0} & {1}", "or": "{0} | {1}",
    "min": "{0} < {1} ? {0} : {1}", "max": "{0} > {1} ? {0} : {1}", "gt": "{0} > {1}", "lt": "{0} < {1}",
}  # fmt: skip


def c_type(type_: Type) -> str:
    return "_Bool" if type_ == ir.BOOL else f"{'' if type_.signed else 'u'}int{type_.bits}_t"


def brackets(parts: Iterable[object]) -> str:
    return "".join(f"[{part}]" for part in parts)


def parameter(buffer: Buffer) -> str:
    element = "const " * (buffer.role == "in") + c_type(buffer.type)
    pointer = f"*restrict {buffer.name}"
    if not buffer.run_time_extents:
        pointer = f"({pointer}){brackets(buffer.shape[1:] or buffer.shape)}"
    alignment = " __attribute__((align_value(128)))" * (buffer.misalignment is None)
    return f"{element} {pointer}{alignment}" + "".join(f", intptr_t {e.text()}" for e in buffer.run_time_extents)


class CPrinter(Printer):
    def define(self, type_: Type, text: str) -> str:
        name = f"t{next(self.numbers)}"
        self.line(f"{c_type(type_)} {name} = {text};")
        return name

    def subscript(self, at: ir.Subscript) -> str:
        if isinstance(at, ir.Clamped):
            return "({0} < 0 ? 0 : {0} > {1} ? {1} : {0})".format(at.at.text(), (at.extent - 1).text())
        return at.text() if isinstance(at, ir.Index) else self.value(at)

    def access(self, buffer: Buffer, at: tuple[ir.Subscript, ...]) -> str:
        flat, *inner = subscripts = [self.subscript(i) for i in at]
        if not buffer.run_time_extents:
            # A table is passed as a pointer to an array, which keeps its length.
            return buffer.name + "[0]" * (buffer.is_argument and len(at) == 1) + brackets(subscripts)
        for extent, subscript in zip(buffer.extents[1:], inner, strict=True):
            flat = f"({flat}) * ({extent.text()}) + {subscript}"
        return f"{buffer.name}[{flat}]"

    def compute(self, e: Expr) -> str:
        match e:
            case ir.Const():
                return str(e.value)
            case ir.Named():
                return e.name
            case ir.FromIndex():
                return self.define(e.type, e.index.text())
            case ir.Binary():
                return self.define(e.type, OPS[e.op].format(self.value(e.left), self.value(e.right)))
            case ir.Abs():
                return self.define(e.type, "{0} < 0 ? -{0} : {0}".format(self.value(e.value)))
            case ir.Cast():
                return self.define(e.type, self.value(e.value))
            case ir.Select():
                return self.define(e.type, "{} ? {} : {}".format(*map(self.value, (e.test, e.then, e.otherwise))))
            case ir.Load():
                return self.define(e.type, self.access(e.buffer, e.at))
        raise TypeError(e)

    def open(self, head: str, body: ir.Block, *first: str) -> None:
        self.line(head + " {")
        self.enter()
        for line in first:
            self.line(line)
        self.block(body)

    def block(self, block: ir.Block) -> None:
        counted = "for (int {0} = 0; {0} < {1}; {0}++)".format
        for s in block:
            match s:
                case Expr():
                    self.value(s)
                case Buffer():
                    # On the stack and at the measured size, so that the C needs no allocator.
                    shape = [prod(s.shape)] if s.run_time_extents else s.shape
                    self.line(f"_Alignas(128) {c_type(s.type)} {s.name}{brackets(shape)};")
                case ir.Store():
                    self.line(f"{self.access(s.buffer, s.at)} = {self.value(s.value)};")
                case ir.Loop():
                    for carried in s.carried:
                        self.line(f"int32_t {carried.result.name} = {self.value(carried.start)};")
                    copies = (f"int32_t {c.inside.name} = {c.result.name};" for c in s.carried)
                    self.open(counted(s.counter.name, s.bound.text()), s.body, *copies)
                    for carried, value in zip(s.carried, s.nexts, strict=True):
                        self.line(f"{carried.result.name} = {self.value(value)};")
                    self.leave()
                case ir.Range():
                    self.open(counted(s.counter.name, self.value(s.bound)), s.body)
                    self.leave()
                case ir.If():
                    self.open(f"if ({self.value(s.test)})", s.body)
                    self.leave()


def emit_c(kernel: Kernel) -> str:
    p = CPrinter()
    p.block(kernel.block)
    numbers = [f"{'intptr_t' if isinstance(n, ir.Size) else 'int32_t'} {n.name}" for n in kernel.parameters]
    parameters = ",\n    ".join([*map(parameter, kernel.arguments), *numbers])
    return "\n".join(["#include <stdint.h>", "", f"void {kernel.name}(\n    {parameters}) {{", *p.lines, "}", ""])
