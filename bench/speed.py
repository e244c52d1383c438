"""Times leakcheck beside its peers on the same generated data, and checks that their answers agree.

Each figure is a whole process: the best of several runs, with its peak memory.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb

import inputs

HERE = Path(__file__).parent
BINARY = HERE.parent / "target" / "release" / "leakcheck"
# A child's peak memory starts from its parent's, so each command is run by a small process of its own.
MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[2:], stdout=open(sys.argv[1], "w"))
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""
REWOUND_TO = "2025-03-14"
Command = Sequence[str | Path]


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str


def measure(command: Command, runs: int, fresh: Path | None = None) -> Timing:
    """`fresh` is a folder that the command writes, and that must not exist."""
    timings = []
    with tempfile.NamedTemporaryFile("r") as output:
        for _ in range(runs):
            if fresh and fresh.exists():
                shutil.rmtree(fresh)
            run = subprocess.run(
                [sys.executable, "-S", "-c", MEASURE, output.name, *command], capture_output=True, text=True
            )
            seconds, cpu_seconds, kilobytes, status = run.stdout.split()
            if status not in ("0", "1") or "Traceback" in run.stderr:
                raise SystemExit(f"{command} failed:\n{run.stderr}")
            printed = Path(output.name).read_text()
            timings.append(Timing(float(seconds), float(cpu_seconds), int(kilobytes) / 1024, printed))
    return min(timings, key=lambda timing: timing.seconds)


def require(agree: bool, what: str) -> None:
    if not agree:
        raise SystemExit(f"the answers differ: {what}")


def require_same_rows(ours: str, theirs: str) -> None:
    differing = duckdb.execute(
        f"select count(*) from (({ours} except all {theirs}) union all ({theirs} except all {ours}))"
    )
    require(differing.fetchall() == [(0,)], f"{ours} against {theirs}")


@dataclass
class Race:
    binary: Path
    runs: int

    def run(self, work: str, ours: Command, peer: str, theirs: Command) -> tuple[Timing, Timing]:
        # The two take turns, so that a busy spell of the machine slows both.
        turns = [(measure([self.binary, *ours], 1), measure([sys.executable, *theirs], 1)) for _ in range(self.runs)]
        us, them = (min(side, key=lambda timing: timing.seconds) for side in zip(*turns, strict=True))
        print(
            f"| {work} | {us.seconds:.2f} s, {us.megabytes:.0f} MB"
            f" | {peer}: {them.seconds:.2f} s, {them.megabytes:.0f} MB"
            f" | {them.seconds / us.seconds:.1f}x | {them.megabytes / us.megabytes:.1f}x |",
            flush=True,
        )
        return us, them

    def audit(self, work: str, folder: Path, *outputs: str | Path) -> None:
        ours: Command = ["audit", folder / "twelve.toml", "--json", "-", *outputs]
        us, _ = self.run(work, ours, "SQL and scikit-learn", [HERE / "peers_join.py", "sql_audit", folder])
        report, theirs = json.loads(us.output), json.loads((folder / "peer.json").read_text())
        # The two sides bin differently, so their AUCs are close and not equal.
        aucs = [report["drift"][0]["auc"], *(feature["auc_at_cutoff"] for feature in report["features"])]
        pairs = list(zip(aucs, [theirs["drift"][0], *theirs["features"][0]], strict=True))
        require(all(abs(a - b) < 0.04 for a, b in pairs), f"AUCs at the cutoff: {pairs}")
        require(abs(report["drift"][-1]["auc"] - theirs["drift"][-1]) < 0.04, "the AUC at the last offset")

    def joins(self, folder: Path) -> None:
        peer, built = HERE / "peers_join.py", folder / "ours.parquet"
        self.run(
            "build, 12 features", ["build", folder / "twelve.toml", "-o", built], "DuckDB", [peer, "sql_build", folder]
        )
        require_same_rows(
            f"(select * replace (Churned::int as Churned) from '{built}')", f"(from '{folder}/peer.parquet')"
        )
        self.run(
            "build, 5 fields",
            ["build", folder / "five.toml", "-o", built],
            "timefence",
            [peer, "timefence_build", folder],
        )
        values = "AccountId, fit_score::double, employees::double, partner_tier, health_score::double, owner"
        require_same_rows(f"(select {values} from '{built}')", f"(select {values} from '{folder}/timefence.parquet')")
        self.run("audit, 5 fields", ["audit", folder / "five.toml"], "timefence", [peer, "timefence_audit", folder])
        ours: Command = ["audit", folder / "five.toml", "--train", built]
        us, _ = self.run("audit --train, 5 fields", ours, "timefence", [peer, "timefence_audit", folder])
        require(
            us.output.startswith("PASSED") and not json.loads((folder / "peer.json").read_text())["leaks"], "the gate"
        )
        self.audit("audit, 12 features", folder)

    def rewind(self, folder: Path) -> None:
        """Has no peer, so it is set beside `build`. Its fields must be those that the join gives."""
        config, copy, built = folder / "twelve.toml", folder / "rewound", folder / "ours.parquet"
        build = measure([self.binary, "build", config, "-o", built], self.runs)
        us = measure([self.binary, "rewind", config, "--at", REWOUND_TO, "-o", copy], self.runs, fresh=copy)
        print(
            f"| rewind | {us.seconds:.2f} s ({us.cpu_seconds:.2f} s of CPU), {us.megabytes:.0f} MB"
            f" | our build: {build.seconds:.2f} s ({build.cpu_seconds:.2f} s of CPU), {build.megabytes:.0f} MB"
            f" | {build.seconds / us.seconds:.1f}x | {build.megabytes / us.megabytes:.1f}x |",
            flush=True,
        )
        measure([self.binary, "build", config, "--at", REWOUND_TO, "-o", built], 1)
        require_same_rows(
            f"(select AccountId, fit_score, employees, health_score, owner from '{built}')",
            f"(select Id, Fit_Score__c, NumberOfEmployees, Health_Score__c, OwnerId from '{copy}/Account.csv')",
        )
        shutil.rmtree(copy)

    def scans(self, table: Path) -> None:
        for peer in ("featureleakagelens", "tabaudit", "targetleak"):
            ours: Command = ["scan", table, "--target", "churned", "--json", "-"]
            us, them = self.run("scan", ours, peer, [HERE / "peers_scan.py", peer, table, "churned"])
            require(
                json.loads(us.output)["gate"]["failing"] == ["note"] and "note" in json.loads(them.output),
                f"{peer}'s leaks",
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the inputs, and reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = arguments.keep or Path(scratch)
        large, small, table = root / "large", root / "small", root / "flat.csv"
        if not table.exists():
            inputs.portfolio(arguments.binary, large, 254_000)
            inputs.portfolio(arguments.binary, small, 2400)
            inputs.flat_table(table, 500_000, 40)
        print("| Work | leakcheck | Peer | Faster | Less memory |\n|---|---|---|--:|--:|")
        race = Race(arguments.binary, arguments.runs)
        race.joins(large)
        race.rewind(large)
        race.audit("audit, 2,400 accounts, with HTML", small, "--html", small / "report.html")
        race.scans(table)


if __name__ == "__main__":
    main()
