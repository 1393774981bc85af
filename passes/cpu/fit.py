#!/usr/bin/env python3
"""Fit the polynomials of the math functions, and print src/math/coefficients.rs. Needs mpmath.

Each is the polynomial of least degree that meets its tolerance. Lawson's iteration brings a weighted
least-squares fit close to the minimax one. The coefficients are then rounded one by one, and the
later ones are fitted again to make up for each rounding.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mpmath import mp  # type: ignore[import-untyped, import-not-found, unused-ignore]

mp.prec = 400
Real = Any
Function = Callable[[Real], Real]
SINGLE, DOUBLE = 24, 53
NODES, LAWSON_STEPS = 160, 6


@dataclass
class Problem:
    """`weight(x) * (P(x) - wanted(x))` is the relative error of the function that P is part of."""

    low: Real
    high: Real
    wanted: Function
    weight: Function
    tolerance: float  # in units of 2^-precision


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def fit(problem: Problem, precision: int, stored_bits: int) -> list[Real]:
    middle, radius = (problem.high + problem.low) / 2, (problem.high - problem.low) / 2
    xs = [middle + radius * mp.cospi((mp.mpf(n) + 0.5) / NODES) for n in range(NODES)]
    ys, weights = [problem.wanted(x) for x in xs], [abs(problem.weight(x)) for x in xs]
    powers = [[x**n for x in xs] for n in range(64)]
    limit = problem.tolerance * mp.mpf(2) ** -precision

    def solve(count: int, emphasis: list[Real], fixed: list[Real]) -> list[Real]:
        squares = [e * w * w for e, w in zip(emphasis, weights, strict=True)]
        moments = [mp.fdot(squares, row) for row in powers[: 2 * count]]
        scaled, free = [s * y for s, y in zip(squares, ys, strict=True)], range(len(fixed), count)
        right = [mp.fdot(scaled, powers[i]) - mp.fdot(fixed, moments[i : i + len(fixed)]) for i in free]
        return fixed + list(mp.lu_solve([[moments[i + j] for j in free] for i in free], right))

    def errors(coefficients: list[Real]) -> list[Real]:
        points = zip(xs, ys, weights, strict=True)
        return [w * abs(mp.polyval(coefficients[::-1], x) - y) for x, y, w in points]

    for count in itertools.count(2):
        emphasis = [mp.one] * NODES
        if max(errors(solve(count, emphasis, []))) > 3 * limit:
            continue
        for _ in range(LAWSON_STEPS):
            emphasis = [e * r for e, r in zip(emphasis, errors(solve(count, emphasis, [])), strict=True)]
        fixed: list[Real] = []
        while len(fixed) < count:
            fixed.append(rounded(solve(count, emphasis, fixed)[len(fixed)], stored_bits))
        if max(errors(fixed)) <= limit:
            break
    return fixed


def odd(function: Function, high: Real, tolerance: float) -> Problem:
    """function(x) = x + x^3 P(x^2)"""
    return Problem(
        0,
        high**2,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        tolerance,
    )


def near_identity(function: Function, low: Real, high: Real, tolerance: float) -> Problem:
    """function(x) = x + x^2 P(x)"""
    return Problem(low, high, lambda x: (function(x) - x) / x**2, lambda x: x**2 / function(x), tolerance)


def erf(precision: int) -> Problem:
    # Where erf rounds to 1, the exponent must still be about right.
    least = 3 * mp.mpf(2) ** -precision
    return Problem(
        0,
        mp.mpf(4.3 if precision == SINGLE else 6.2),
        lambda a: -mp.log(mp.erfc(a)) / a - 1,
        lambda a: a * max(mp.erfc(a), least) / mp.erf(a),
        0.6,
    )


def erfc(precision: int) -> Problem:
    def scaled(t: Real) -> Real:
        a = 4 * (1 + t) / (1 - t)
        return (1 + 2 * a) * mp.exp(a * a) * mp.erfc(a)

    last = mp.mpf(10.5 if precision == SINGLE else 27.5)
    return Problem(-1, (last - 4) / (last + 4), lambda t: scaled(t) - 1, lambda t: 1 / scaled(t), 0.3)


HALF_LN2, ROOT2 = mp.log(2) / 2 * 1.001, mp.sqrt(2)
EXP = Problem(-HALF_LN2, HALF_LN2, lambda r: mp.expm1(r) / r, lambda r: r / mp.exp(r), 1.9)
ATANH = Problem(
    0,
    ((ROOT2 - 1) / (ROOT2 + 1)) ** 2 * 1.001,
    lambda z: 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
    lambda z: z**2 / 2,
    0.5,
)


def logarithm(tolerance: float) -> Problem:
    return near_identity(mp.log1p, 1 / ROOT2 - 1, ROOT2 - 1, tolerance)


TABLES: list[tuple[str, str, Callable[[int], Problem]]] = [
    ("EXP", "`exp(r) = 1 + r P(r)`, for `|r| <= ln(2) / 2`.", lambda _: EXP),
    (
        "EXPM1",
        "`expm1(r) = r + r² P(r)`, for `|r| <= ln(2) / 2`.",
        lambda _: near_identity(mp.expm1, -HALF_LN2, HALF_LN2, 0.3),
    ),
    ("SINH", "`sinh(x) = x + x³ P(x²)`, for `|x| <= 1`.", lambda _: odd(mp.sinh, mp.one, 0.6)),
    ("LOG", "`log(1 + f) = f + f² P(f)`, for `1 + f` from √½ to √2.", lambda _: logarithm(0.6)),
    ("SIN", "`sin(r) = r + r³ P(r²)`, for `|r| <= π / 2`.", lambda _: odd(mp.sin, mp.pi / 2 * 1.01, 0.4)),
    ("TAN", "`tan(r) = r + r³ P(r²)`, for `|r| <= π / 4`.", lambda _: odd(mp.tan, mp.pi / 4 * 1.02, 0.4)),
    ("ASIN", "`asin(x) = x + x³ P(x²)`, for `|x| <= 1 / 2`.", lambda _: odd(mp.asin, mp.one / 2, 0.4)),
    ("ATAN", "`atan(x) = x + x³ P(x²)`, for `|x| <= 1`.", lambda _: odd(mp.atan, mp.one, 0.5)),
    ("ERF", "`-log(erfc(a)) = a + a P(a)`, for `a` from 0 to 4.3, or 6.2.", erf),
    ("ERFC", "`(1 + 2a) exp(a²) erfc(a) = 1 + P((a - 4) / (a + 4))`, for `a` from 0 to 10.5, or 27.5.", erfc),
]


def parts_of_half_pi(widths: list[int]) -> list[Real]:
    parts: list[Real] = []
    for bits in widths:
        parts.append(rounded(mp.pi / 2 - mp.fsum(parts), bits))
    return parts


def literal(numbers: list[Real]) -> str:
    return "&[" + ", ".join(repr(float(number)) for number in numbers) + "]"


def print_table(name: str, doc: str, single: list[Real], double: list[Real]) -> None:
    print(f"\n/// {doc}\npub const {name}: Table = Table {{ single: {literal(single)}, double: {literal(double)} }};")


def main() -> None:
    print("//! Coefficients, lowest power first. `passes/cpu/fit.py` prints this file.")
    print("#![allow(clippy::approx_constant)]\n\nuse super::real::Table;")
    for name, doc, problem in TABLES:
        print_table(name, doc, *(fit(problem(bits), bits, bits) for bits in (SINGLE, DOUBLE)))
    doc = "The logarithm inside `pow`, in `f64` for both: like `LOG`, and `2 atanh(s) = 2s + 2s³ / 3 + s⁵ P(s²)`."
    print_table("POW_LOG", doc, fit(logarithm(1), 32, DOUBLE), fit(ATANH, 64, DOUBLE))
    doc = "Terms whose sum is π / 2."
    print_table("HALF_PI", doc, parts_of_half_pi([SINGLE] * 3), parts_of_half_pi([DOUBLE] * 3))
    doc = "The same, so short that their products with 10 bits, or 21, are exact."
    print_table("SHORT_HALF_PI", doc, parts_of_half_pi([14] * 3 + [SINGLE]), parts_of_half_pi([32] * 3 + [DOUBLE]))
    digits = f"{int(mp.ldexp(mp.fdiv(2, mp.pi(prec=1400), prec=1400), 1216)):x}"
    lines = "\\\n    ".join(digits[start : start + 76] for start in range(0, len(digits), 76))
    print(f'\n/// The first 1,216 bits of 2 / π.\npub const TWO_OVER_PI: &str = "0x\\\n    {lines}";')


if __name__ == "__main__":
    main()
