"""Sets replay beside nopeek and leakprobe, on one pipeline over the demo's exports."""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import leakprobe
import nopeek
import pandas as pd

import replay_pipeline as pipeline
from speed import BINARY

# The columns that a tool flags, and its runs of the pipeline.
Result = tuple[set[str], int]


class Counted:
    """The pipeline as the peers want it: numbers only, and no label."""

    def __init__(self) -> None:
        self.runs = 0

    def __call__(self, tables: pipeline.Tables) -> pd.DataFrame:
        self.runs += 1
        table = pipeline.make(tables).drop(columns=["Edition", "Churned"])
        for name in table.select_dtypes(exclude="number"):
            table[name] = pd.util.hash_pandas_object(table[name].astype(str), index=False) % 1_000_003
        return table.astype(float)


def by_leakcheck() -> Result:
    command = [str(BINARY), "audit", "--train", "train.csv", "--json", "-", "--", sys.executable, pipeline.__file__]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)
    return set(report["gate"]["failing"]), report["replay"]["runs"]


def by_leakprobe() -> Result:
    """Every column may read every table, so only its reading of the future is in question."""
    tables, make = pipeline.read(), Counted()
    declared = dict.fromkeys(pipeline.make(tables).columns.drop(["Edition", "Churned"]), list(tables))
    report = leakprobe.check(make, tables, dict.fromkeys(tables, "time"), declared, cutoff=pipeline.CUTOFF)
    return {finding.feature for finding in report.leaks + report.future}, make.runs


def by_nopeek() -> Result:
    """It takes one frame, so the tables are stacked."""
    tables, make = pipeline.read(), Counted()
    stacked = pd.concat([table.assign(table=name) for name, table in tables.items()], ignore_index=True)

    def unstacked(rows: pd.DataFrame) -> pd.DataFrame:
        parts = {name: rows.loc[rows.table == name, table.columns] for name, table in tables.items()}
        return make(parts).reset_index().assign(time=pipeline.CUTOFF)

    keys = ["table", "Id", "AccountId", "Exhibitor_No__c", "Exhibitor No"]
    report = nopeek.verify(
        unstacked, stacked, time="time", key=["AccountId", "time"], cuts=[pipeline.CUTOFF], preserve=keys
    )
    return set(report.leaking_columns), make.runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--accounts", default="2400")
    parser.add_argument("--seed", default="1")
    arguments = parser.parse_args()
    tools: dict[str, Callable[[], Result]] = {"leakcheck": by_leakcheck, "nopeek": by_nopeek, "leakprobe": by_leakprobe}
    leaks = {name for names in pipeline.LEAKS.values() for name in names}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        demo: list[str | Path] = [BINARY, "demo", ".", "--accounts", arguments.accounts, "--seed", arguments.seed]
        subprocess.run(demo, check=True, capture_output=True)
        kinds = " | ".join(f"{kind.capitalize()}, of {len(names)}" for kind, names in pipeline.LEAKS.items())
        print(f"| Tool | {kinds} | False alarms | Runs | Seconds |\n|---|--:|--:|--:|--:|--:|--:|")
        for tool, run in tools.items():
            start = time.perf_counter()
            flagged, runs = run()
            found = " | ".join(str(len(flagged & set(names))) for names in pipeline.LEAKS.values())
            print(f"| {tool} | {found} | {len(flagged - leaks)} | {runs} | {time.perf_counter() - start:.1f} |")


if __name__ == "__main__":
    main()
