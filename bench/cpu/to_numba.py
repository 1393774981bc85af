"""Print a program as a Numba module, with the casts that keep a careful user's types narrow."""

from kernel import DTYPES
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
)


def to_numba(program: Program, fast: bool) -> str:
    kernel = program.kernel
    signature = [
        f"{dtype(kernel.elements[name])}[{':, ' * (len(shape) - 1)}::1]" for name, shape in kernel.shapes.items()
    ]
    signature += [dtype(kernel.element)] * len(kernel.scalars)
    sizes: dict[str, str] = {}
    for array, shape in kernel.shapes.items():
        for axis, size in enumerate(shape):
            if kernel.unknown(size):
                sizes.setdefault(size, f"{array}.shape[{axis}]")
    body = [f"{size} = {extent}" for size, extent in sizes.items()]
    for name, dims in program.locals.items():
        if dims:
            extents = "".join(f"{size.text()}, " for size in dims)
            body.append(f"{name} = np.empty(({extents}), np.{dtype(program.elements[name])})")
    lines = [
        "import math\nimport numba\nimport numpy as np\n",
        f'@numba.njit("void({", ".join(signature)})",',
        f'            fastmath={fast}, error_model="numpy", cache=True)',
        f"def kernel({', '.join([*kernel.shapes, *kernel.scalars])}):",
        *indent(body + block(program.body)),
    ]
    return "\n".join(lines) + "\n"


def dtype(type_: str) -> str:
    return str(DTYPES[type_].__name__)


def indent(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def block(statements: list[Statement]) -> list[str]:
    lines = []
    for statement in statements:
        match statement:
            case Assign(target, right):
                lines.append(f"{value(target)} = {value(right)}")
            case For(i, lower, upper, step, body):
                bounds = f"{value(lower)}, {value(upper)}" + (f", {step}" if step != 1 else "")
                lines += [f"for {i} in range({bounds}):", *indent(block(body))]
            case Break():
                lines.append("break")
            case While(test, body):
                lines += [f"while {value(test)}:", *indent(block(body))]
            case If(test, then, otherwise):
                if isinstance(test, list):
                    text = " and ".join(f"{part.text()} >= 0" for part in test)
                else:
                    text = value(test)
                lines += [f"if {text}:", *indent(block(then))]
                if otherwise:
                    lines += ["else:", *indent(block(otherwise))]
    return lines


def value(node: Value) -> str:
    match node:
        case Affine():
            return f"({node.text()})"
        case Named(name):
            return name
        case Constant(number):
            return f"np.{dtype(node.type)}({number})"
        case Access(name, indices):
            return f"{name}[{', '.join(map(value, indices))}]" if indices else name
    texts = [value(operand) for operand in node.operands]
    a, b = texts[0], texts[-1]
    match node.name:
        case name if name in FUNCTIONS:
            return f"math.{name}({', '.join(texts)})"
        case "min" | "max":
            return f"{node.name}({a}, {b})"
        case "abs":
            return f"np.{dtype(node.type)}(abs({a}))"
        case "cast":
            return f"np.{dtype(node.type)}({a})"
        case "select":
            return f"({texts[1]} if {a} else {b})"
        case "neg":
            return f"(-{a})"
    return f"{'np.int32' if node.type == 'i32' else ''}({a} {node.name} {b})"
