#!/usr/bin/env python3
"""Checks that bfloat16, E4M3FN and E5M2 convert as the ml_dtypes package converts them."""

import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

# In the order that examples/small_formats.rs writes them.
FORMATS = [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]


def input_words() -> NDArray[np.uint32]:
    """Every code of each format, the floats on and beside every boundary, and random floats."""
    codes = np.arange(1 << 16, dtype=np.uint32)
    boundaries = [codes << 16 | low for low in (0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF)]
    random = np.random.default_rng(1).integers(1 << 32, size=1_000_000, dtype=np.uint32)
    return np.concatenate([codes, *boundaries, random])


def convert_with_refcl(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """The results, indexed by input, format and conversion."""
    output = subprocess.run(
        ["cargo", "run", "--quiet", "--package=refcl-oracle", "--example=small_formats"],
        cwd=Path(__file__).parent,
        input=words.tobytes(),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    return np.frombuffer(output, np.uint32).reshape(len(words), len(FORMATS), 3)


def count_differences(ours: NDArray[np.generic], theirs: NDArray[np.generic]) -> int:
    """Compares bits, but lets any NaN match any other: refcl's is always the same one."""
    bits = f"u{ours.itemsize}"
    both_nan = np.isnan(ours) & np.isnan(theirs)
    return int(np.count_nonzero((ours.view(bits) != theirs.view(bits)) & ~both_nan))


def main() -> int:
    np.seterr(invalid="ignore", over="ignore")
    words = input_words()
    floats = words.view(np.float32)
    results = convert_with_refcl(words)
    total = 0
    for index, small in enumerate(FORMATS):
        storage = f"u{np.dtype(small).itemsize}"
        largest = float(ml_dtypes.finfo(small).max)
        narrowed, saturated, widened = results[:, index].T
        pairs = [
            (narrowed.astype(storage).view(small), floats.astype(small)),
            (saturated.astype(storage).view(small), floats.clip(-largest, largest).astype(small)),
            (widened.view(np.float32), words.astype(storage).view(small).astype(np.float32)),
        ]
        differences = sum(count_differences(ours, theirs) for ours, theirs in pairs)
        print(f"{small.__name__}: {differences} differences on {len(words)} inputs")
        total += differences
    return 1 if total else 0


if __name__ == "__main__":
    sys.exit(main())
