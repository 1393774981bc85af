"""Turn results into table rows and geometric means."""

from dataclasses import asdict, dataclass
from statistics import geometric_mean, median
from typing import Any

from kernels import NESTS, SUITES

PEERS = ("clang", "gcc", "polly", "upstream")  # openblas is a yardstick, not a peer
SAME_BITS = ("clang", "gcc", "polly", "numba")
LOOP_COMPILERS = (*SAME_BITS, *(f"{name}+" for name in SAME_BITS))
AUTOMATIC = (*LOOP_COMPILERS, "jax+", "numpy+", "adams+", "mullapudi+")
EVERYONE = (*AUTOMATIC, "hand+")
LABEL, COLUMN = 16, 12


@dataclass(frozen=True)
class Ratio:
    """The time of the fastest of `baselines` over that of `own`."""

    name: str
    baselines: tuple[str, ...]
    own: str
    tabled: bool = True  # it has a column in the Markdown


NEST_RATIOS = [
    Ratio("clang/polyhex", ("clang",), "polyhex"),
    Ratio("polly/polyhex", ("polly",), "polyhex"),
    Ratio("best-peer/polyhex", PEERS, "polyhex", tabled=False),
]
FIELD_RATIOS = [
    Ratio("best-peer/polyhex-fast", AUTOMATIC, "polyhex+"),
    Ratio("best-peer/polyhex", AUTOMATIC, "polyhex", tabled=False),
    Ratio("best-same-bits-peer/polyhex", SAME_BITS, "polyhex"),
    Ratio("best-loop-compiler/polyhex-fast", LOOP_COMPILERS, "polyhex+", tabled=False),
    Ratio("best-peer-or-hand/polyhex-fast", EVERYONE, "polyhex+", tabled=False),
]
THREAD_RATIOS = [
    Ratio("polyhex-1t/polyhex", ("polyhex-1t",), "polyhex"),
    Ratio("polyhex-fast-1t/polyhex-fast", ("polyhex-1t+",), "polyhex+"),
]


def ratios_among(contenders: list[str], field: bool) -> list[Ratio]:
    ratios = (FIELD_RATIOS if field else NEST_RATIOS) + THREAD_RATIOS
    return [r for r in ratios if r.own in contenders and set(r.baselines) & set(contenders)]


@dataclass
class Result:
    status: str = "ok"
    detail: str = ""
    seconds: float | None = None  # the fastest call
    spread: float | None = None  # how much slower the worst round's fastest call was
    compile_seconds: float | None = None
    compile_megabytes: float | None = None


Row = dict[str, Result]  # by contender
Table = dict[str, Row]  # by kernel


def line(label: str, cells: list[str]) -> str:
    return label.ljust(LABEL) + "".join(cell.rjust(COLUMN) for cell in cells)


def row_line(kernel: str, row: Row) -> str:
    return line(kernel, [cell(result) for result in row.values()])


def cell(result: Result) -> str:
    if not result.seconds:
        return result.status
    milliseconds = result.seconds * 1e3
    return f"{milliseconds:.{3 if milliseconds < 1 else 2 if milliseconds < 10 else 1}f}"


def by_suite(table: Table) -> dict[str, Table]:
    """The suites of loop nests other than the core one count as one, "added"."""
    parts: dict[str, Table] = {}
    for suite, kernels in SUITES.items():
        for name in (kernel.name for kernel in kernels if kernel.name in table):
            parts.setdefault("added" if suite in NESTS and suite != "core" else suite, {})[name] = table[name]
    return parts


def fastest(row: Row, contenders: tuple[str, ...]) -> float | None:
    return min((s for c in contenders if c in row and (s := row[c].seconds)), default=None)


def speedup(table: Table, baselines: tuple[str, ...], contender: str) -> float | None:
    """The geometric mean over the kernels that both sides got right."""
    pairs = [(fastest(row, baselines), fastest(row, (contender,))) for row in table.values()]
    ratios = [base / own for base, own in pairs if base and own]
    return geometric_mean(ratios) if ratios else None


def mean(table: Table, ratio: Ratio) -> float | None:
    """Empty-handed unless polyhex got every kernel right: a failure must not raise the mean."""
    complete = all(fastest(row, (ratio.own,)) for row in table.values())
    return speedup(table, ratio.baselines, ratio.own) if complete else None


def worst(table: Table, ratio: Ratio) -> float | None:
    each = [mean({kernel: row}, ratio) for kernel, row in table.items()]
    return min(filter(None, each)) if all(each) else None


def figures(table: Table, ratios: list[Ratio]) -> dict[str, Any]:
    suites = by_suite(table)
    return {
        "kernels": {kernel: {c: asdict(result) for c, result in row.items()} for kernel, row in table.items()},
        "ratios": {kernel: {r.name: mean({kernel: row}, r) for r in ratios} for kernel, row in table.items()},
        "geomean": {suite: {r.name: mean(part, r) for r in ratios} for suite, part in suites.items()},
        "worst": {suite: {r.name: worst(part, r) for r in ratios} for suite, part in suites.items()},
    }


def number(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def footer(table: Table, contenders: list[str], ratios: list[Ratio]) -> list[str]:
    compiles = [[s for row in table.values() if (s := row[c].compile_seconds)] for c in contenders]
    memory = [[m for row in table.values() if (m := row[c].compile_megabytes)] for c in contenders]
    lines = [
        line("clang / this", [number(speedup(table, ("clang",), c)) for c in contenders]),
        line("compile s, mid", [number(median(s) if s else None) for s in compiles]),
        line("compile s, max", [number(max(s, default=None)) for s in compiles]),
        line("compile MB, max", [f"{max(m):.0f}" if m else "n/a" for m in memory]),
    ]
    for kernel, row in table.items():
        lines += [f"{kernel}, {c}: {r.status}: {r.detail}" for c, r in row.items() if r.detail]
    spreads = [r.spread for row in table.values() for r in row.values() if r.spread]
    if spreads:
        lines.append(f"noise between rounds: median {median(spreads):.1%}, max {max(spreads):.1%}")
    for suite, part in by_suite(table).items():
        for ratio in ratios:
            summary = f"geomean {number(mean(part, ratio))}, worst {number(worst(part, ratio))}"
            lines.append(f"{suite}, {ratio.name}: {summary}")
            if ratio.tabled:
                lines.append("  " + ", ".join(f"{k} {number(mean({k: row}, ratio))}" for k, row in part.items()))
    return lines


def markdown(table: Table, contenders: list[str], ratios: list[Ratio]) -> str:
    """Milliseconds, and how many times faster polyhex is, with a geometric mean per suite."""
    shown = [c for c in contenders if any(row[c].status != "-" for row in table.values())]
    ratios = [ratio for ratio in ratios if ratio.tabled]
    rows = [["kernel", *shown, *(ratio.name.replace("/", " / ") for ratio in ratios)]]
    rows.append(["---", *["---:"] * (len(rows[0]) - 1)])
    for suite, part in by_suite(table).items():
        for name, row in part.items():
            rows.append([name, *(cell(row[c]) for c in shown), *(number(mean({name: row}, r)) for r in ratios)])
        means = [f"**{number(mean(part, ratio))}**" for ratio in ratios]
        rows.append([f"**geometric mean, {suite}**", *[""] * len(shown), *means])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
