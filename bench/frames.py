"""Times the Python module in one process: `scan` beside its peers, and each function on frames beside files.

It needs the wheel installed.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import inputs
import leakcheck
from peers_scan import PEERS

TARGET = "churned"


def best_seconds(works: list[Callable[[], object]], runs: int) -> list[float]:
    """The works take turns, so that a slow spell of the machine falls on all of them."""

    def once(work: Callable[[], object]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return [min(times) for times in zip(*([once(work) for work in works] for _ in range(runs)), strict=True)]


def race_scans(root: Path, peers: list[str], runs: int) -> None:
    inputs.flat_table(root / "flat.csv", 500_000, 40)
    plain = pd.read_csv(root / "flat.csv", engine="pyarrow")
    smaller = {"f": "float32", "i": "int8"}
    compact = plain.astype({name: smaller.get(dtype.kind, "category") for name, dtype in plain.dtypes.items()})
    print("| Frame | leakcheck | Peer | Faster |\n|---|---|---|--:|")
    for label, frame in {"As read": plain, "float32, int8 and categories": compact}.items():
        for name in peers:
            sides: list[Callable[[], object]] = [
                partial(leakcheck.scan, frame, target=TARGET),
                partial(PEERS[name], frame, TARGET),
            ]
            ours, theirs = best_seconds(sides, runs)
            print(f"| {label} | {ours:.2f} s | {name}: {theirs:.2f} s | {theirs / ours:.1f}x |", flush=True)


def frames_and_files(root: Path, runs: int) -> None:
    folder, trial = root / "orders", root / "trial" / "trial.csv"
    inputs.orders(folder, 20_000, 50)
    demo = [sys.executable, "-m", "leakcheck", "demo", str(trial.parent), "--trial", "--accounts", "50000"]
    subprocess.run(demo, check=True, capture_output=True)
    tables = {"orders": pd.read_parquet(folder / "orders.parquet")}
    train, customers = pd.read_parquet(folder / "train.parquet"), pd.read_csv(trial)
    fresh = (root / f"rewound{number}" for number in range(2 * runs))
    works: dict[str, Callable[[bool], object]] = {
        "audit, 1,000,000 orders": lambda frames: leakcheck.audit(
            folder, tables=tables if frames else None, train=train if frames else None
        ),
        "build": lambda frames: leakcheck.build(folder, tables=tables if frames else None).to_pandas(),
        "rewind": lambda frames: leakcheck.rewind(
            folder, output=next(fresh), at="2024-01-01", tables=tables if frames else None
        ),
        "uplift, 50,000 rows": lambda frames: leakcheck.uplift(
            customers if frames else trial, target=TARGET, treatment="offered"
        ),
    }
    print("\n| From Python | On files | On pandas frames |\n|---|--:|--:|")
    for name, work in works.items():
        files, frames = best_seconds([partial(work, on_frames) for on_frames in (False, True)], runs)
        print(f"| {name} | {files:.2f} s | {frames:.2f} s |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=["featureleakagelens", "tabaudit", "targetleak"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        race_scans(Path(folder), arguments.peers, arguments.runs)
        frames_and_files(Path(folder), arguments.runs)


if __name__ == "__main__":
    main()
