"""Print a program as MLIR the way a C front end would: no optimization, scalars in memory."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from kernel import DTYPES, FLOATS
from loops import (
    FUNCTIONS,
    Access,
    Affine,
    Assign,
    Break,
    Constant,
    For,
    If,
    Named,
    Program,
    Statement,
    Value,
    While,
    breaks,
)

FLOAT_OPS = {"+": "addf", "-": "subf", "*": "mulf", "/": "divf", "neg": "negf"}
FLOAT_OPS |= {"<": "cmpf olt,", "<=": "cmpf ole,", ">": "cmpf ogt,", ">=": "cmpf oge,"}
FLOAT_OPS |= {"==": "cmpf oeq,", "!=": "cmpf une,"}
INTEGER_OPS = {"+": "addi", "-": "subi", "*": "muli", "min": "minsi", "max": "maxsi"}
INTEGER_OPS |= {"<": "cmpi slt,", "<=": "cmpi sle,", ">": "cmpi sgt,", ">=": "cmpi sge,"}
INTEGER_OPS |= {"==": "cmpi eq,", "!=": "cmpi ne,", "and": "andi", "or": "ori"}
INTEGER_OPS |= {"&": "andi", "|": "ori", "^": "xori", "<<": "shli", ">>": "shrsi"}


def spell(type_: str) -> str:
    return {"u8": "i8", "u16": "i16", "bool": "i1"}.get(type_, type_)


def to_mlir(program: Program) -> str:
    return Printer(program).function()


class Printer:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.kernel = program.kernel
        self.element = program.kernel.element
        self.lines: list[str] = []
        self.depth = 0
        self.values = 0

    def emit(self, line: str) -> None:
        self.lines.append("  " * self.depth + line)

    def define(self, operation: str) -> str:
        name = f"%{self.values}"
        self.values += 1
        self.emit(f"{name} = {operation}")
        return name

    @contextmanager
    def region(self, head: str) -> Iterator[None]:
        self.emit(head + " {")
        self.depth += 1
        yield
        self.depth -= 1
        self.emit("}")

    def memref(self, name: str) -> str:
        if name in self.kernel.shapes:
            sizes = zip(self.kernel.shapes[name], self.kernel.shape(name), strict=True)
            dims = ["?" if self.kernel.unknown(size) else str(n) for size, n in sizes]
        else:
            dims = ["?" if n.terms else n.text() for n in self.program.locals[name]]
        return f"memref<{'x'.join([*dims, spell(self.program.elements[name])])}>"

    def function(self) -> str:
        parameters = [f"%{a}: {self.memref(a)} {{llvm.noalias}}" for a in self.kernel.shapes]
        parameters += [f"%{name}: {self.element}" for name in self.kernel.scalars]
        with self.region(f"func.func @{self.kernel.symbol}({', '.join(parameters)})"):
            if self.kernel.dynamic:
                self.read_sizes()
            for name, shape in self.program.locals.items():
                sizes = [self.define(f"affine.apply {self.map(n)}") for n in shape if n.terms]
                op = "alloc" if shape else "alloca"
                self.emit(f"%{name} = memref.{op}({', '.join(sizes)}) : {self.memref(name)}")
            if self.kernel.linalg:
                types = {name: self.memref(name) for name in self.kernel.shapes}
                self.emit(self.kernel.linalg.format(**types))
            else:
                self.block(self.program.body)
            for name, shape in self.program.locals.items():
                if shape:
                    self.emit(f"memref.dealloc %{name} : {self.memref(name)}")
            self.emit("return")
        return "\n".join(self.lines) + "\n"

    def read_sizes(self) -> None:
        seen = set()
        for array, shape in self.kernel.shapes.items():
            for axis, size in enumerate(shape):
                if size not in seen and self.kernel.unknown(size):
                    seen.add(size)
                    index = self.define(f"arith.constant {axis} : index")
                    self.emit(f"%{size} = memref.dim %{array}, {index} : {self.memref(array)}")

    def bind(self, expressions: list[Affine]) -> tuple[str, dict[str, str], str]:
        """The formal parameters, their spelling and the operands of a map or a set."""
        names = list(dict.fromkeys(name for e in expressions for name in e.terms))
        dims = [name for name in names if name not in self.kernel.sizes]
        symbols = [name for name in names if name in self.kernel.sizes]
        formal = {n: f"d{i}" for i, n in enumerate(dims)}
        formal |= {n: f"s{i}" for i, n in enumerate(symbols)}

        def lists(spelling: dict[str, str]) -> str:
            text = f"({', '.join(spelling[name] for name in dims)})"
            return text + (f"[{', '.join(spelling[name] for name in symbols)}]" if symbols else "")

        return lists(formal), formal, lists({name: f"%{name}" for name in names})

    def map(self, expression: Affine) -> str:
        parameters, spelling, operands = self.bind([expression])
        return f"affine_map<{parameters} -> ({expression.text(spelling)})>{operands}"

    def bound(self, expression: Affine) -> str:
        return self.map(expression) if expression.terms else expression.text()

    def access(self, access: Access) -> tuple[str, str]:
        """The dialect that can express an access, and its operands."""
        affine = [index for index in access.indices if isinstance(index, Affine)]
        if len(affine) < len(access.indices):
            dialect, indices = "memref", [self.value(index) for index in access.indices]
        else:
            spelling = {
                name: f"symbol(%{name})" if name in self.kernel.sizes else f"%{name}"
                for index in affine
                for name in index.terms
            }
            dialect, indices = "affine", [index.text(spelling) for index in affine]
        return dialect, f"%{access.name}[{', '.join(indices)}] : {self.memref(access.name)}"

    def block(self, statements: list[Statement], label: str = "") -> None:
        """`label` is that of the loop that a break leaves."""
        for statement in statements:
            match statement:
                case Assign(target, right):
                    stored = self.value(right)
                    dialect, place = self.access(target)
                    self.emit(f"{dialect}.store {stored}, {place}")
                case For(i, Affine() as lower, Affine() as upper, step, body) if not breaks(body):
                    head = f"affine.for %{i} = {self.bound(lower)} to {self.bound(upper)}"
                    with self.region(head + (f" step {step}" if step != 1 else "")):
                        self.block(body)
                case For(i, lower, upper, step, body):
                    a, b, c = (self.value(v) for v in (lower, upper, Constant(step, "index")))
                    head, own = f"for %{i} = {a} to {b} step {c}", f"%over_{i}"
                    with self.region(f"ctl.{head} as {own}" if breaks(body) else f"scf.{head}"):
                        self.block(body, own)
                case Break():
                    self.emit(f"ctl.break {label}")
                case While(test, body):
                    with self.region("scf.while : () -> ()"):
                        self.emit(f"scf.condition({self.value(test)})")
                    with self.next_region("do"):
                        self.block(body)
                        self.emit("scf.yield")
                case If(test, then, otherwise):
                    with self.region(self.branch(test, "ctl" if breaks([statement]) else "scf")):
                        self.block(then, label)
                    if otherwise:
                        with self.next_region("else"):
                            self.block(otherwise, label)

    def next_region(self, word: str) -> AbstractContextManager[None]:
        self.lines.pop()  # the closing brace moves to this line
        return self.region(f"}} {word}")

    def branch(self, test: list[Affine] | Value, dialect: str) -> str:
        if not isinstance(test, list):
            return f"{dialect}.if {self.value(test)}"
        parameters, spelling, operands = self.bind(test)
        text = ", ".join(f"{part.text(spelling)} >= 0" for part in test)
        return f"affine.if affine_set<{parameters} : ({text})>{operands}"

    def value(self, node: Value) -> str:
        match node:
            case Affine():
                return self.define(f"affine.apply {self.map(node)}")
            case Named(name):
                return f"%{name}"
            case Access():
                dialect, place = self.access(node)
                return self.define(f"{dialect}.load {place}")
            case Constant(number):
                number = DTYPES[node.type](number).item()
                literal = f"{number:.17e}" if node.type in FLOATS else str(number)
                return self.define(f"arith.constant {literal} : {spell(node.type)}")
        operands, source = ", ".join(self.value(v) for v in node.operands), node.operands[-1].type
        if node.name == "cast":
            return self.cast(operands, source, node.type)
        return self.operation(node.name, f"{operands} : {spell(source)}", source in FLOATS)

    def operation(self, name: str, typed: str, floating: bool) -> str:
        if name == "select":
            return self.define(f"arith.select {typed}")
        if name in FUNCTIONS:
            return self.define(f"math.{'powf' if name == 'pow' else name} {typed}")
        if name == "abs":
            return self.define(f"math.abs{'f' if floating else 'i'} {typed}")
        if not floating:
            return self.define(f"arith.{INTEGER_OPS[name]} {typed}")
        if name in ("min", "max"):
            test = self.operation("<" if name == "min" else ">", typed, floating)
            return self.define(f"arith.select {test}, {typed}")
        return self.define(f"arith.{FLOAT_OPS[name]} {typed}")

    def cast(self, operand: str, source: str, target: str) -> str:
        if "index" in (source, target):
            if source in FLOATS or target in FLOATS:
                return self.cast(self.cast(operand, source, "i64"), "i64", target)
            op = "index_castui" if source[0] == "u" else "index_cast"
        elif source in FLOATS and target in FLOATS:
            op = "extf" if target == "f64" else "truncf"
        elif target in FLOATS:
            op = "uitofp" if source[0] == "u" else "sitofp"
        elif source in FLOATS:
            op = "fptoui" if target[0] == "u" else "fptosi"
        elif int(source[1:]) < int(target[1:]):
            op = "extui" if source[0] == "u" else "extsi"
        else:
            op = "trunci"
        return self.define(f"arith.{op} {operand} : {spell(source)} to {spell(target)}")
