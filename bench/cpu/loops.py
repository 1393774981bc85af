"""Parse a kernel's Python source into typed loops, refusing anything outside the subset."""

from __future__ import annotations

import ast
import inspect
import textwrap
from contextlib import suppress
from dataclasses import dataclass, field

from kernel import FLOATS, NARROW, Kernel


@dataclass(frozen=True)
class Affine:
    terms: dict[str, int] = field(default_factory=dict)
    constant: int = 0
    type = "index"

    def __add__(self, other: Affine) -> Affine:
        names = self.terms | other.terms
        terms = {n: self.terms.get(n, 0) + other.terms.get(n, 0) for n in names}
        return Affine({n: c for n, c in terms.items() if c}, self.constant + other.constant)

    def __mul__(self, factor: int) -> Affine:
        terms = {n: c * factor for n, c in self.terms.items() if factor}
        return Affine(terms, self.constant * factor)

    def __sub__(self, other: Affine) -> Affine:
        return self + other * -1

    def text(self, spelling: dict[str, str] | None = None) -> str:
        """Valid both as C and as an MLIR affine expression."""
        parts = []
        for name, coefficient in self.terms.items():
            word = spelling[name] if spelling else name
            word += f" * {abs(coefficient)}" if abs(coefficient) != 1 else ""
            parts.append(f"-{word}" if coefficient < 0 else word)
        if self.constant or not parts:
            parts.append(str(self.constant))
        return " + ".join(parts).replace("+ -", "- ")


@dataclass(frozen=True)
class Constant:
    number: float
    type: str = ""  # none until its use gives it one


@dataclass(frozen=True)
class Named:
    """A scalar argument, or the counter of a loop whose bounds are data or that has a break."""

    name: str
    type: str


@dataclass(frozen=True)
class Access:
    """An array element or, with no indices, a local scalar."""

    name: str
    indices: list[Value]
    type: str


@dataclass(frozen=True)
class Operation:
    name: str  # one of OPERATORS, COMPARISONS or FUNCTIONS, or: min max abs neg and or select cast
    operands: list[Value]
    type: str


@dataclass(frozen=True)
class Assign:
    target: Access
    value: Value


@dataclass(frozen=True)
class For:
    variable: str
    lower: Value
    upper: Value
    step: int  # positive: descending loops are normalized
    body: list[Statement]


@dataclass(frozen=True)
class While:
    test: Value
    body: list[Statement]


@dataclass(frozen=True)
class Break:
    """Leaves the nearest loop, which is a `for`."""


@dataclass(frozen=True)
class If:
    test: list[Affine] | Value  # a list: all are nonnegative
    then: list[Statement]
    otherwise: list[Statement]


Value = Affine | Constant | Named | Access | Operation
Statement = Assign | For | While | If | Break


@dataclass
class Program:
    kernel: Kernel
    body: list[Statement] = field(default_factory=list)
    locals: dict[str, list[Affine]] = field(default_factory=dict)  # name -> shape
    elements: dict[str, str] = field(default_factory=dict)  # of arrays and locals
    outputs: list[str] = field(default_factory=list)  # the array arguments it writes


OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
BITWISE = {ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"}
OPERATORS |= BITWISE
COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
# Of floats, and spelled alike in Python, C and MLIR.
FUNCTIONS: tuple[str, ...] = ("sqrt", "exp", "expm1", "log", "log2", "log10", "log1p", "erf", "erfc")
FUNCTIONS += ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "pow", "atan2")
CASTS = {"float64": "f64", "float32": "f32", "int32": "i32", "intp": "index"}
CASTS |= {"int16": "i16", "uint16": "u16", "int8": "i8", "uint8": "u8"}
ONE = Affine(constant=1)


def convert(value: Value, type_: str) -> Value:
    if isinstance(value, Constant) and not value.type:
        if type_ not in FLOATS and value.number % 1:
            raise SyntaxError(f"{value.number} is not an integer")
        return Constant(value.number, type_)
    return value if value.type == type_ else Operation("cast", [value], type_)


def breaks(statements: list[Statement]) -> bool:
    """Whether one of them may leave the loop around them."""
    return any(isinstance(s, Break) or (isinstance(s, If) and breaks(s.then + s.otherwise)) for s in statements)


def has_break(nodes: list[ast.stmt]) -> bool:
    """The same, of source text."""
    return any(isinstance(n, ast.Break) or (isinstance(n, ast.If) and has_break(n.body + n.orelse)) for n in nodes)


def parse(kernel: Kernel) -> Program:
    match ast.parse(textwrap.dedent(inspect.getsource(kernel.function))).body:
        case [ast.FunctionDef() as function]:
            parser = Parser(kernel)
            body = function.body[1:] if ast.get_docstring(function) else function.body
            parser.program.body = parser.block(body)
            return parser.program
    raise SyntaxError(f"{kernel.name}: not a plain function")


class Parser:
    """Whatever is affine stays so. A literal takes the type of what it meets, and an index
    becomes a float beside one; other mixtures need a cast. A local keeps its first type."""

    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.program = Program(kernel, elements=dict(kernel.elements))
        self.indices = {
            name: Affine({name: 1}) if kernel.dynamic else Affine(constant=size) for name, size in kernel.sizes.items()
        }
        self.named = {name: Named(name, kernel.element) for name in kernel.scalars}

    def refuse(self, node: ast.AST) -> SyntaxError:
        return SyntaxError(f"{self.kernel.name}: outside the subset: {ast.unparse(node)}")

    def block(self, nodes: list[ast.stmt]) -> list[Statement]:
        return [statement for node in nodes if (statement := self.statement(node))]

    def statement(self, node: ast.stmt) -> Statement | None:
        match node:
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds), body, []):
                return self.loop(name, [self.index(b) for b in bounds], body)
            case ast.Break():
                return Break()
            case ast.While(test, body, []) if not has_break(body):
                return While(self.value(test), self.block(body))
            case ast.If(test, then, otherwise):
                condition = self.value(test) if has_break([node]) else self.test(test)
                return If(condition, self.block(then), self.block(otherwise))
            case ast.Assign([ast.Name(name)], ast.Call(ast.Name("temporary"), shape, keywords)):
                self.program.locals[name] = [self.affine(size) for size in shape]
                self.program.elements[name] = CASTS[ast.unparse(keywords[0].value)] if keywords else self.kernel.element
                return None
            case ast.Assign([target], right):
                return self.assign(target, self.value(right))
            case ast.AugAssign(target, op, right) if type(op) in OPERATORS:
                return self.assign(target, self.value(ast.BinOp(target, op, right)))
        raise self.refuse(node)

    def loop(self, name: str, bounds: list[Value], body: list[ast.stmt]) -> For:
        start, stop = bounds[:2] if len(bounds) > 1 else (Affine(), bounds[0])
        step = bounds[2] if len(bounds) > 2 else ONE
        if not isinstance(step, Affine) or step.terms or not step.constant or self.taken(name):
            raise SyntaxError(f"{self.kernel.name}: loop {name} needs a new name, a fixed step")
        if isinstance(start, Affine) and isinstance(stop, Affine) and not has_break(body):
            self.indices[name] = Affine({name: 1})
            if step.constant < 0:
                self.indices[name] = start - self.indices[name]
                start, stop = Affine(), start - stop
        elif step.constant > 0:
            self.named[name] = Named(name, "index")
        else:
            raise SyntaxError(f"{self.kernel.name}: loop {name} descends between data, or to a break")
        loop = For(name, start, stop, abs(step.constant), self.block(body))
        self.indices.pop(name, None)
        self.named.pop(name, None)
        return loop

    def taken(self, name: str) -> bool:
        return name in self.indices or name in self.named

    def test(self, node: ast.expr) -> list[Affine] | Value:
        try:
            return self.condition(node)
        except SyntaxError:
            return self.value(node)

    def index(self, node: ast.expr) -> Value:
        try:
            return self.affine(node)
        except SyntaxError:
            if (value := self.value(node)).type in FLOATS:
                raise
            return convert(value, "index")

    def condition(self, node: ast.expr) -> list[Affine]:
        match node:
            case ast.BoolOp(ast.And(), tests):
                return [part for test in tests for part in self.condition(test)]
            case ast.Compare(first, ops, rest):
                sides = [self.affine(side) for side in (first, *rest)]
                parts = []
                for a, op, b in zip(sides, ops, sides[1:], strict=False):
                    meanings = {
                        ast.Lt: [b - a - ONE],
                        ast.LtE: [b - a],
                        ast.Gt: [a - b - ONE],
                        ast.GtE: [a - b],
                        ast.Eq: [a - b, b - a],
                    }
                    if type(op) not in meanings:
                        raise self.refuse(node)
                    parts += meanings[type(op)]
                return parts
        raise self.refuse(node)

    def affine(self, node: ast.expr) -> Affine:
        match node:
            case ast.Constant(int(number)):
                return Affine(constant=number)
            case ast.Name(name) if name in self.indices:
                return self.indices[name]
            case ast.UnaryOp(ast.USub(), operand):
                return self.affine(operand) * -1
            case ast.BinOp(left, ast.Add(), right):
                return self.affine(left) + self.affine(right)
            case ast.BinOp(left, ast.Sub(), right):
                return self.affine(left) - self.affine(right)
            case ast.BinOp(left, ast.Mult(), right):
                a, b = self.affine(left), self.affine(right)
                if not (a.terms and b.terms):
                    return a * b.constant if a.terms else b * a.constant
        raise self.refuse(node)

    def assign(self, node: ast.expr, value: Value) -> Assign:
        if isinstance(node, ast.Name) and not self.taken(node.id):
            self.program.locals.setdefault(node.id, [])
            self.program.elements.setdefault(node.id, value.type or self.kernel.element)
        access = self.access(node)
        if access.name in self.kernel.shapes and access.name not in self.program.outputs:
            self.program.outputs.append(access.name)
        return Assign(access, convert(value, access.type))

    def access(self, node: ast.expr) -> Access:
        match node:
            case ast.Name(name):
                indices = []
            case ast.Subscript(ast.Name(name), index):
                indices = index.elts if isinstance(index, ast.Tuple) else [index]
            case _:
                raise self.refuse(node)
        shape = self.kernel.shapes.get(name, self.program.locals.get(name))
        if shape is None or len(shape) != len(indices):
            raise self.refuse(node)
        return Access(name, [self.index(i) for i in indices], self.program.elements[name])

    def alike(self, node: ast.expr, *operands: ast.expr) -> list[Value]:
        values = [self.value(operand) for operand in operands]
        types = {value.type for value in values} - {""} or {self.kernel.element}
        if types & set(FLOATS):
            types -= {"index"}
        if len(types) > 1:
            raise self.refuse(node)
        return [convert(value, *types) for value in values]

    def operation(self, node: ast.expr, name: str, *operands: ast.expr) -> Operation:
        values = self.alike(node, *operands)
        if name in ("/", "neg", *FUNCTIONS) and values[0].type not in FLOATS:
            raise self.refuse(node)
        if name in BITWISE.values() and values[0].type in FLOATS:
            raise self.refuse(node)
        if values[0].type in NARROW and name not in ("==", "!="):  # C would widen them
            raise self.refuse(node)
        return Operation(name, values, "bool" if name in COMPARISONS.values() else values[0].type)

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(int(number) | float(number)):
                return Constant(number)
            case ast.Name(name) if name in self.named:
                return self.named[name]
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
                return Constant(-number)
        with suppress(SyntaxError):
            index = self.affine(node)
            return index if index.terms else Constant(index.constant)
        match node:
            case ast.UnaryOp(ast.USub(), operand):
                return self.operation(node, "neg", operand)
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return self.operation(node, OPERATORS[type(op)], left, right)
            case ast.Compare(left, [op], [right]) if type(op) in COMPARISONS:
                return self.operation(node, COMPARISONS[type(op)], left, right)
            case ast.BoolOp(connective, [*others, right]):  # both sides are evaluated
                left = ast.BoolOp(connective, others) if len(others) > 1 else others[0]
                return self.operation(node, "and" if isinstance(connective, ast.And) else "or", left, right)
            case ast.IfExp(test, then, otherwise):
                arms = self.alike(node, then, otherwise)
                return Operation("select", [self.value(test), *arms], arms[0].type)
            case ast.Call(ast.Name("min" | "max" as name), [a, b]):
                return self.operation(node, name, a, b)
            case ast.Call(ast.Name(name), arguments) if name in ("abs", *FUNCTIONS):
                return self.operation(node, name, *arguments)
            case ast.Call(ast.Name(name), [a]) if name in CASTS:
                return convert(self.value(a), CASTS[name])
        return self.access(node)
