"""Results as a table for the terminal, as Markdown and as JSON."""

import statistics
from dataclasses import asdict
from typing import Any

from measure import Result

COLUMNS = {
    "polyhex ms": ("polyhex_ms", ".2f"),
    "ort ms": ("onnxruntime_ms", ".2f"),
    "ort / polyhex": ("ratio", ".2f"),
    "of peak": ("peak_share", ".0%"),
    "of bandwidth": ("bandwidth_share", ".0%"),
    "compile s": ("compile_seconds", ".1f"),
    "compile MB": ("compile_mb", ".0f"),
    "error": ("error", ".1e"),
    "bound": ("bound", ".1e"),
}


def cell(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)


def cells(result: Result) -> list[str]:
    return [cell(getattr(result, field), style) for field, style in COLUMNS.values()]


def line(label: str, texts: list[str]) -> str:
    return f"{label:16}" + "".join(t.rjust(max(len(c), 7) + 2) for t, c in zip(texts, COLUMNS, strict=True))


def summarize(results: dict[str, Result]) -> dict[str, Any]:
    """The means are withheld if any model failed: a failure must not raise them."""
    ratios = [r.ratio for r in results.values() if r.ratio]
    passed = not any(r.failure for r in results.values())
    return {
        "geomean": statistics.geometric_mean(ratios) if passed else None,
        "worst": min(ratios) if passed else None,
        "compile_seconds": max((r.compile_seconds for r in results.values() if r.compile_seconds), default=None),
        "compile_mb": max((r.compile_mb for r in results.values() if r.compile_mb), default=None),
        "models": {name: asdict(result) for name, result in results.items()},
    }


def markdown(results: dict[str, Result]) -> str:
    mean = f"**{cell(summarize(results)['geomean'], '.2f')}**"
    rows = [["model", *COLUMNS], ["---", *["---:"] * len(COLUMNS)]]
    rows += [[name, *cells(result)] for name, result in results.items()]
    rows.append(["**geometric mean**", *(mean if field == "ratio" else "" for field, _ in COLUMNS.values())])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
