"""Times `leakcheck.scan` beside its peers on one pandas frame, in one process. It needs the wheel installed."""

import argparse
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


def best_seconds(work: Callable[[], object], runs: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=["featureleakagelens", "tabaudit", "targetleak"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        inputs.flat_table(Path(folder, "flat.csv"), 500_000, 40)
        frame = pd.read_csv(Path(folder, "flat.csv"), engine="pyarrow")
    ours = best_seconds(partial(leakcheck.scan, frame, target=TARGET), arguments.runs)
    print("| Work | leakcheck | Peer | Faster |\n|---|---|---|--:|")
    for name in arguments.peers:
        theirs = best_seconds(partial(PEERS[name], frame, TARGET), arguments.runs)
        print(f"| scan of a frame | {ours:.2f} s | {name}: {theirs:.2f} s | {theirs / ours:.1f}x |")


if __name__ == "__main__":
    main()
