"""The forms that normalization rewrites, and near misses of each: counters, views and accumulators."""

from __future__ import annotations

from program import Function

from .accumulators import accumulate
from .counters import count
from .view_chains import use_views


def generate(f: Function) -> None:
    f.overlap = f.chance(0.1)
    for part in f.rng.sample([count, count, count, use_views, use_views, accumulate, accumulate], 3):
        part(f)
