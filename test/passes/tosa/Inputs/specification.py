"""Compares `polyhex run` with the formulas of the TOSA specification. Usage: CASE,CASE..|all [OPTION..]"""

import math
import subprocess
import sys
from collections.abc import Callable

from cases import Case, Index, Tensor, indices, limits

CASES: list[Callable[[Case], None]] = []


def case(build: Callable[[Case], None]) -> Callable[[Case], None]:
    CASES.append(build)
    return build


def clip(value: float, element: str) -> float:
    return value if element == "f32" else min(max(value, limits(element)[0]), limits(element)[1])


def array(*values: int) -> str:
    return f"array<i64: {', '.join(map(str, values))}>"


def apply_scale(value: int, multiplier: int, shift: int, double: bool = False) -> int:
    half = 1 << (shift - 1)
    if double and shift > 31:
        half += 1 << 30 if value >= 0 else -(1 << 30)
    return (value * multiplier + half) >> shift


def rescale(
    c: Case, x: Tensor, to: str, shifts: list[int], mode: str, zeros: Index = (0, 0), wide: bool = True
) -> Tensor:
    top = 2**31 if wide else 2**15
    multipliers = [c.random.choice([top // 2, top - 1, c.random.randrange(top // 2, top)]) for _ in shifts]

    def value(*at: int) -> float:
        channel = at[-1] % len(shifts)
        scaled = apply_scale(x.at[at] - zeros[0], multipliers[channel], shifts[channel], mode == "DOUBLE")
        return clip(scaled + zeros[1], to)

    operands = [x, c.numbers("i32" if wide else "i16", *multipliers), c.numbers("i8", *shifts)]
    operands += [c.numbers(x.element, zeros[0]), c.numbers(to, zeros[1])]
    flags = {
        "input_unsigned": x.element[0] == "u",
        "output_unsigned": to[0] == "u",
        "per_channel": len(shifts) > 1,
        "scale32": wide,
    }
    attributes = "".join(f"{name} = {str(flag).lower()}, " for name, flag in flags.items())
    return c.op("rescale", operands, f"{attributes}rounding_mode = {mode}_ROUND", Tensor.of(x.shape, to, value))


@case
def rescales(c: Case) -> None:
    small, large = c.input(c.data((2, 37), "i32", -700, 700)), c.input(c.data((2, 37), "i32"))
    for mode in "SINGLE", "DOUBLE":
        rescale(c, small, "i8", [32 + at % 4 for at in range(37)], mode, (0, -3))
        rescale(c, large, "i32", [c.random.randint(32, 62) for _ in range(37)], mode)
    rescale(c, small, "i8", [33], "DOUBLE", (0, -128))
    rescale(c, small, "i16", [29 + at % 6 for at in range(37)], "DOUBLE")
    rescale(c, c.input(c.data((70,), "i8")), "i32", [11], "DOUBLE", (-7, 0))
    y = rescale(c, small, "i8", [32], "DOUBLE", (0, 9))
    c.results.pop()
    c.op(
        "clamp",
        [y],
        "min_val = 9 : i8, max_val = 90 : i8",
        Tensor.of(y.shape, "i8", lambda *at: min(max(y.at[at], 9), 90)),
    )


@case
def rare_rescales(c: Case) -> None:
    x = rescale(c, c.input(c.data((20,), "ui8")), "i8", [31], "SINGLE", (200, -3))
    rescale(c, x, "ui8", [30], "DOUBLE", (-3, 130))
    rescale(c, x, "i16", [9], "SINGLE", (4, 0), wide=False)
    rescale(c, c.input(c.data((9,), "i48", -(2**40), 2**40)), "i16", [41], "SINGLE", wide=False)
    rescale(c, c.input(c.data((20,), "i16")), "i8", [39], "INEXACT", (0, 5))


@case
def tables(c: Case) -> None:
    x, table = c.input(c.data((40,), "i8")), c.constant(c.data((256,), "i8"))
    c.op("table", [x, table], "", Tensor.of(x.shape, "i8", lambda at: table.at[x.at[at,] + 128,]))
    x, table = c.input(c.data((40,), "i16")), c.constant(c.data((513,), "i16", -16000, 16000))

    def interpolated(at: int) -> float:
        index, fraction = divmod(x.at[at,] + 32768, 128)
        return table.at[index,] * 128 + (table.at[index + 1,] - table.at[index,]) * fraction

    c.op("table", [x, table], "", Tensor.of(x.shape, "i32", interpolated))


@case
def pools(c: Case) -> None:
    for element, total, zeros in ("i8", "i32", (-9, 4)), ("i16", "i32", (0, 0)), ("f32", "f32", (0, 0)):
        x = c.input(c.data((1, 6, 5, 3), element))
        window = f"kernel = {array(3, 2)}, pad = {array(2, 1, 1, 0)}, stride = {array(2, 1)}"

        def inside(n: int, y: int, z: int, k: int, x: Tensor = x) -> list[float]:
            places = ((n, 2 * y - 2 + i, z - 1 + j, k) for i, j in indices((3, 2)))
            return [x.at[at] for at in places if at in x.at]

        def average(*at: int, element: str = element, zeros: Index = zeros) -> float:
            terms = [it - zeros[0] for it in inside(*at)]
            if element == "f32":
                return sum(terms) / len(terms)
            k = (len(terms) - 1).bit_length()
            return clip(apply_scale(sum(terms), ((2**30 + 1) << k) // len(terms), 30 + k) + zeros[1], element)

        operands = [x, *(c.numbers(element, zero) for zero in zeros)]
        c.op("avg_pool2d", operands, f"acc_type = {total}, {window}", Tensor.of((1, 4, 5, 3), element, average))
        c.op("max_pool2d", [x], window, Tensor.of((1, 4, 5, 3), element, lambda *at: max(inside(*at))))


def convolution(
    c: Case, name: str, element: str, zeros: Index, weights: Index, stride: Index, dilation: Index = (1, 1)
) -> None:
    total, pad, is_depthwise = "f32" if element == "f32" else "i32", (1, 1, 2, 0), name == "depthwise_conv2d"
    x, w = c.input(c.data((1, 5, 7, weights[2 if is_depthwise else 3]), element)), c.constant(c.data(weights, element))
    channels, kernel = (weights[2] * weights[3], weights[:2]) if is_depthwise else (weights[0], weights[1:3])
    bias = c.constant(c.data((channels,), total, -999, 999))
    sizes = [(x.shape[1 + d] + 1 + (1 - kernel[d]) * dilation[d]) // stride[d] + 1 for d in (0, 1)]

    def value(n: int, y: int, z: int, k: int) -> float:
        result = bias.at[k,]
        for i, j, q in indices((*kernel, 1 if is_depthwise else weights[3])):
            place = n, y * stride[0] - pad[0] + i * dilation[0], z * stride[1] - pad[2] + j * dilation[1]
            q, weight = (k // weights[3], (i, j, *divmod(k, weights[3]))) if is_depthwise else (q, (k, i, j, q))
            result += (x.at.get((*place, q), zeros[0]) - zeros[0]) * (w.at[weight] - zeros[1])
        return result

    attributes = f"acc_type = {total}, dilation = {array(*dilation)}, pad = {array(*pad)}, stride = {array(*stride)}"
    operands = [x, w, bias, *(c.numbers(element, zero) for zero in zeros)]
    c.op(name, operands, attributes, Tensor.of((1, *sizes, channels), total, value))


@case
def convolutions(c: Case) -> None:
    convolution(c, "conv2d", "i8", (-128, 0), (9, 3, 3, 3), (2, 2))
    convolution(c, "conv2d", "i8", (7, -5), (10, 2, 3, 6), (1, 1), (2, 1))
    convolution(c, "depthwise_conv2d", "i8", (11, 0), (3, 3, 20, 1), (2, 1))
    convolution(c, "depthwise_conv2d", "i8", (-3, 6), (2, 2, 3, 2), (1, 1), (1, 2))


@case
def float_convolutions(c: Case) -> None:
    convolution(c, "conv2d", "f32", (0, 0), (4, 3, 3, 2), (2, 1))
    convolution(c, "depthwise_conv2d", "f32", (0, 0), (3, 3, 2, 2), (1, 2))


@case
def products(c: Case) -> None:
    a, b = c.input(c.data((2, 3, 9), "i8")), c.input(c.data((2, 9, 5), "i8"))
    expected = Tensor.of(
        (2, 3, 5), "i32", lambda n, i, j: sum((a.at[n, i, k] + 128) * (b.at[n, k, j] - 7) for k in range(9))
    )
    c.op("matmul", [a, b, c.numbers("i8", -128), c.numbers("i8", 7)], "", expected)
    x, y = c.input(c.data((3, 7), "i32", -(2**20), 2**20)), c.input(c.data((1, 7), "i32", -(2**18), 2**18))
    expected = Tensor.of(x.shape, "i32", lambda i, j: (x.at[i, j] * y.at[0, j] + 512) >> 10)
    c.op("mul", [x, y, c.numbers("i8", 10)], "", expected)
    c.op("mul", [a, a, c.numbers("i8", 0)], "", Tensor.of(a.shape, "i32", lambda *at: a.at[at] ** 2))
    by = c.input(c.data((3, 7), "i32", 0, 31))
    expected = Tensor.of(x.shape, "i32", lambda *at: (x.at[at] + (1 << by.at[at] >> 1)) >> by.at[at])
    c.op("arithmetic_right_shift", [x, by], "round = true", expected)
    expected = Tensor.of(a.shape, "i8", lambda *at: clip(-(a.at[at] - 5) - 9, "i8"))
    c.op("negate", [a, c.numbers("i8", 5), c.numbers("i8", -9)], "", expected)


def transposed(c: Case, element: str, zeros: Index, stride: Index, pad: Index) -> None:
    total = "f32" if element == "f32" else "i32"
    x, w = c.input(c.data((1, 3, 4, 2), element)), c.constant(c.data((2, 3, 4, 2), element))
    bias = c.constant(c.data((2,), total, -99, 99))
    sizes = [(x.shape[1 + d] - 1) * stride[d] + pad[2 * d] + pad[2 * d + 1] + w.shape[1 + d] for d in (0, 1)]
    expected = Tensor.of((1, *sizes, 2), total, lambda *at: bias.at[at[3],])
    for y, z, k, i, j, q in indices((3, 4, *w.shape)):
        if (at := (0, y * stride[0] + pad[0] + i, z * stride[1] + pad[2] + j, k)) in expected.at:
            expected.at[at] += (x.at[0, y, z, q] - zeros[0]) * (w.at[k, i, j, q] - zeros[1])
    operands = [x, w, bias, *(c.numbers(element, zero) for zero in zeros)]
    c.op(
        "transpose_conv2d",
        operands,
        f"acc_type = {total}, out_pad = {array(*pad)}, stride = {array(*stride)}",
        expected,
    )


@case
def transposed_convolutions(c: Case) -> None:
    transposed(c, "i8", (-5, 3), (2, 3), (-1, 0, 1, -2))
    transposed(c, "i8", (9, 0), (1, 1), (-1, -1, 0, 2))
    transposed(c, "f32", (0, 0), (2, 2), (0, 1, -1, -1))


def resize(c: Case, x: Tensor, mode: str, scale: Index, offset: Index, border: Index) -> None:
    is_float, is_nearest = x.element == "f32", mode == "NEAREST_NEIGHBOR"
    sizes = [((x.shape[1 + d] - 1) * scale[2 * d] - offset[d] + border[d]) // scale[2 * d + 1] + 1 for d in (0, 1)]

    def taps(d: int, at: int) -> list[tuple[int, float]]:
        unit = scale[2 * d]
        first, fraction = divmod(at * scale[2 * d + 1] + offset[d], unit)
        low, high = max(first, 0), min(first + 1, x.shape[1 + d] - 1)
        if is_nearest:
            return [(high if 2 * fraction >= unit else low, 1)]
        return [
            (place, weight / unit if is_float else weight)
            for place, weight in ((low, unit - fraction), (high, fraction))
        ]

    def value(n: int, y: int, z: int, k: int) -> float:
        return sum(x.at[n, i, j, k] * a * b for i, a in taps(0, y) for j, b in taps(1, z))

    operands = [x, *(c.numbers("index", *it) for it in (scale, offset, border))]
    c.op(
        "resize",
        operands,
        f"mode = {mode}",
        Tensor.of((1, *sizes, 2), x.element if is_float or is_nearest else "i32", value),
    )


@case
def resizes(c: Case) -> None:
    for element in "i8", "f32":
        x = c.input(c.data((1, 3, 4, 2), element))
        for mode in "NEAREST_NEIGHBOR", "BILINEAR":
            resize(c, x, mode, (4, 2, 8, 2), (-1, -3), (1, 3))
    resize(c, c.input(c.data((1, 1, 5, 2), "i8")), "BILINEAR", (3, 1, 3, 2), (0, 0), (2, 0))


@case
def moves(c: Case) -> None:
    x = c.input(c.data((3, 4), "i8"))
    padded = Tensor.of((6, 7), "i8", lambda i, j: x.at.get((i - 1, j), -7))
    c.op("pad", [x, c.numbers("index", 1, 2, 0, 3), c.numbers("i8", -7)], "", padded)
    c.op(
        "slice",
        [x, c.numbers("index", 1, 2), c.numbers("index", 2, 1)],
        "",
        Tensor.of((2, 1), "i8", lambda i, j: x.at[i + 1, j + 2]),
    )
    c.op("tile", [x, c.numbers("index", 2, 2)], "", Tensor.of((6, 8), "i8", lambda i, j: x.at[i % 3, j % 4]))
    y = c.op("reverse", [x], "axis = 1 : i32", Tensor.of((3, 4), "i8", lambda i, j: x.at[i, 3 - j]))
    c.op("concat", [x, y], "axis = 1 : i32", Tensor.of((3, 8), "i8", lambda i, j: (x, y)[j // 4].at[i, j % 4]))
    c.op("transpose", [x], "perms = array<i32: 1, 0>", Tensor.of((4, 3), "i8", lambda i, j: x.at[j, i]))
    z = c.op(
        "reshape",
        [x, c.numbers("index", 1, 6, 2)],
        "",
        Tensor.of((1, 6, 2), "i8", lambda _, i, j: x.at[divmod(2 * i + j, 4)]),
    )
    rows = c.input(Tensor.of((1, 3), "i32", lambda _, i: [5, 0, 2][i]))
    c.op("gather", [z, rows], "", Tensor.of((1, 3, 2), "i8", lambda n, i, j: z.at[n, rows.at[n, i], j]))
    new = c.input(c.data((1, 3, 2), "i8"))
    written = {(0, rows.at[0, i], j): value for (_, i, j), value in new.at.items()}
    c.op("scatter", [z, rows, new], "", Tensor(z.shape, "i8", z.at | written))


@case
def casts(c: Case) -> None:
    floats = [0.5, 1.5, 2.5, -0.5, -2.5, 126.5, 127.5, -128.75, 40000.0, -3e9, 3e9, math.inf, -math.inf]
    x = c.input(Tensor.of((len(floats),), "f32", floats.__getitem__))
    for to in "i8", "i16", "i32":
        y = c.op("cast", [x], "", Tensor.of(x.shape, to, lambda at, to=to: round(clip(floats[at], to))))
    c.op("cast", [y], "", Tensor.of(x.shape, "i8", lambda at: (y.at[at,] + 128) % 256 - 128))
    c.op("cast", [y], "", Tensor.of(x.shape, "f32", lambda at: y.at[at,]))
    flags = c.op("cast", [y], "", Tensor.of(x.shape, "i1", lambda at: y.at[at,] != 0))
    c.op("cast", [flags], "", Tensor.of(x.shape, "i8", lambda at: flags.at[at,]))
    c.op(
        "clamp",
        [x],
        "min_val = -1.0 : f32, max_val = 6.0 : f32",
        Tensor.of(x.shape, "f32", lambda at: min(max(floats[at], -1), 6)),
    )


@case
def reductions(c: Case) -> None:
    for element in "i32", "f32":
        x = c.input(c.data((4, 5), element, -3, 3))
        rows = [[x.at[i, j] for j in range(5)] for i in range(4)]
        for name, reduce in ("sum", sum), ("product", math.prod), ("max", max), ("min", min):
            c.op(
                f"reduce_{name}",
                [x],
                "axis = 1 : i32",
                Tensor((4, 1), element, {(i, 0): reduce(row) for i, row in enumerate(rows)}),
            )
        c.op(
            "argmax",
            [x],
            "axis = 1 : i32",
            Tensor((4,), "i32", {(i,): row.index(max(row)) for i, row in enumerate(rows)}),
        )


@case
def infinities(c: Case) -> None:
    """A row that a mask has wholly hidden, and NaN in both modes."""
    inf, nan = math.inf, math.nan
    rows = [[-inf, -inf, -inf], [inf, inf, inf], [1, nan, 2], [-inf, -3.4028234663852886e38, -inf]]
    x = c.input(Tensor.of((4, 3), "f32", lambda i, j: rows[i][j]))
    least = rows[3][1]
    for name, mode, expected in [
        ("reduce_max", "PROPAGATE", [-inf, inf, nan, least]),
        ("reduce_max", "IGNORE", [-inf, inf, 2, least]),
        ("reduce_min", "PROPAGATE", [-inf, inf, nan, -inf]),
        ("reduce_min", "IGNORE", [-inf, inf, 1, -inf]),
    ]:
        c.op(
            name,
            [x],
            f"axis = 1 : i32, nan_mode = {mode}",
            Tensor((4, 1), "f32", {(i, 0): it for i, it in enumerate(expected)}),
        )
    for mode, expected in ("PROPAGATE", [0, 0, 1, 1]), ("IGNORE", [0, 0, 2, 1]):
        c.op("argmax", [x], f"axis = 1 : i32, nan_mode = {mode}", Tensor.of((4,), "i32", expected.__getitem__))
    image = c.input(Tensor.of((1, 4, 3, 1), "f32", lambda _, i, j, k: rows[i][j]))
    window = f"kernel = {array(1, 3)}, pad = {array(0, 0, 1, 2)}, stride = {array(1, 3)}"
    for mode, middle in ("PROPAGATE", nan), ("IGNORE", 1):
        pooled = [[-inf, -inf], [inf, inf], [middle, 2], [least, -inf]]
        c.op(
            "max_pool2d",
            [image],
            f"{window}, nan_mode = {mode}",
            Tensor.of((1, 4, 2, 1), "f32", lambda _, i, j, k, it=pooled: it[i][j]),
        )


def main() -> None:
    cases = []
    for build in CASES:
        if sys.argv[1] == "all" or build.__name__ in sys.argv[1].split(","):
            cases.append(Case(build.__name__))
            build(cases[-1])
    calls = "".join(f"call @print_{it.name}() : () -> ()\n" for it in cases)
    text = "".join(it.text() for it in cases) + f"func.func @main() {{\n{calls}return\n}}\n"
    done = subprocess.run(
        ["polyhex", "run", "-", *sys.argv[2:]], input=text, stdout=subprocess.PIPE, text=True, check=True
    )
    printed = iter(done.stdout.split())
    mistakes = [mistake for it in cases for mistake in it.mistakes(printed)]
    sys.exit("\n".join(mistakes) if mistakes or not cases else None)


if __name__ == "__main__":
    main()
