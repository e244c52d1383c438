"""Counts what `leakcheck scan` flags in tables of pure noise with random labels, where every flag is a false alarm."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

BINARY = Path(__file__).parent.parent / "target" / "release" / "leakcheck"
# The seeds take these in turn. Small tables and rare outcomes are where chance looks most like signal.
SHAPES = [(rows, rate) for rows in (300, 2000, 10_000) for rate in (0.05, 0.2, 0.5)]


def noise(rows: int, columns: int, rate: float, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    kinds: list[Callable[[], ArrayLike]] = [
        lambda: random.normal(size=rows).round(4),
        lambda: random.poisson(random.uniform(0.1, 10), rows),
        lambda: random.binomial(1, random.uniform(0.01, 0.5), rows),
        lambda: random.choice([f"level {level}" for level in range(random.integers(2, 50))], rows),
        lambda: np.where(random.random(rows) < random.random(), np.nan, random.lognormal(size=rows).round(2)),
    ]
    table = {f"x{column}": kinds[column % len(kinds)]() for column in range(columns)}
    return pd.DataFrame(table | {"churned": random.binomial(1, rate, rows)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--columns", type=int, default=200)
    arguments = parser.parse_args()
    flagged, failed = 0, 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "noise.csv")
        for seed in range(arguments.seeds):
            rows, rate = SHAPES[seed % len(SHAPES)]
            noise(rows, arguments.columns, rate, seed).to_csv(path, index=False)
            command = [arguments.binary, "scan", path, "--target", "churned", "--json", "-"]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            if run.returncode not in (0, 1):
                raise SystemExit(run.stderr)
            failed += run.returncode
            for item in json.loads(run.stdout)["features"]:
                if item["verdict"] in ("leak", "suspect"):
                    flagged += 1
                    print(f"seed {seed}, {rows:,} rows, {rate:.0%} churn: {item['name']}: {item['reason']}", flush=True)
    print(
        f"In {arguments.seeds} scans of {arguments.columns} noise columns with random labels,"
        f" {flagged} columns were flagged and {failed} tables failed the gate."
    )


if __name__ == "__main__":
    main()
