"""Scores `leakcheck scan`, and its peers, on a folder of tables with documented leaks.

The folder holds labels.json: a list of {"file", "target", "positive", "leaks", "debatable"}.
Debatable columns count neither way.
"""

import argparse
import json
import subprocess
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import peers_scan

BINARY = Path(__file__).parent.parent / "target" / "release" / "leakcheck"


@dataclass
class Table:
    path: Path
    target: str
    positive: str
    leaks: set[str]
    debatable: set[str]


@dataclass
class Score:
    found: int = 0
    false_alarms: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    errors: int = 0

    def add(self, table: Table, flagged: set[str]) -> None:
        flagged = flagged - table.debatable
        self.found += len(flagged & table.leaks)
        self.false_alarms += sorted(flagged - table.leaks)
        self.missed += sorted(table.leaks - flagged)

    def line(self, tool: str) -> str:
        f1 = 2 * self.found / max(1, 2 * self.found + len(self.false_alarms) + len(self.missed))
        return f"{tool:<20}{f1:>5.2f}{self.found:>7}{len(self.missed):>8}{len(self.false_alarms):>14}{self.errors:>8}"


def squeeze(name: str) -> str:
    return " ".join(name.split())


def tables_in(folder: Path) -> list[Table]:
    return [
        Table(
            folder / entry["file"],
            entry["target"],
            str(entry["positive"]),
            set(map(squeeze, entry["leaks"])),
            set(map(squeeze, entry.get("debatable", []))),
        )
        for entry in json.loads((folder / "labels.json").read_text())
    ]


def leakcheck(table: Table, binary: Path, failed_gates: list[str]) -> set[str]:
    command = [str(binary), "scan", str(table.path), "--target", table.target, "--positive", table.positive]
    run = subprocess.run([*command, "--json", "-"], capture_output=True, text=True, check=False)
    if run.returncode == 2:
        raise RuntimeError(run.stderr)
    if run.returncode == 1 and not table.leaks:
        failed_gates.append(table.path.name)
    return {item["name"] for item in json.loads(run.stdout)["features"] if item["verdict"] in ("leak", "suspect")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = tables_in(arguments.folder)
    failed_gates: list[str] = []
    tools: dict[str, Callable[[Table], set[str]]] = {
        "leakcheck": lambda table: leakcheck(table, arguments.binary, failed_gates)
    }
    for name, peer in ({} if arguments.no_peers else peers_scan.PEERS).items():
        tools[name] = lambda table, peer=peer: peer(
            peers_scan.load(table.path, table.target, table.positive), table.target
        )  # type: ignore[misc]
    print(f"{'tool':<20}{'F1':>5}{'found':>7}{'missed':>8}{'false alarms':>14}{'errors':>8}")
    scores = {}
    for name, tool in tools.items():
        score = scores[name] = Score()
        for table in tables:
            try:
                score.add(table, set(map(squeeze, tool(table))))
            except Exception:  # A tool that crashes on a table finds nothing in it.
                score.errors += 1
                score.add(table, set())
        print(score.line(name), flush=True)
    print(f"\nleakcheck missed: {scores['leakcheck'].missed}")
    print(f"leakcheck's false alarms: {scores['leakcheck'].false_alarms}")
    print(f"clean tables that failed the gate: {failed_gates}")


if __name__ == "__main__":
    main()
