"""The tools on PyPI that look for leaks in one flat table. Each gives the columns that it flags.

Run as a script, it is one whole process for the speed benchmark: peers_scan.py PEER FILE TARGET
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd


def load(path: Path, target: str, positive: str) -> pd.DataFrame:
    table = pd.read_excel(path) if path.suffix == ".xlsx" else pd.read_csv(path, low_memory=False)
    table = table[table[target].notna()].copy()
    labels = table[target].astype(str).str.removesuffix(".0")
    table[target] = (labels == positive).astype(int)
    return table


def targetleak(table: pd.DataFrame, target: str) -> set[str]:
    import targetleak as peer

    return {finding.column for finding in peer.analyse(table, target) if finding.severity != "info" and finding.column}


def tabaudit(table: pd.DataFrame, target: str) -> set[str]:
    import tabaudit as peer

    findings = peer.run_audit(table, target=target, checks=["leakage"]).findings
    serious = [finding for finding in findings if finding.severity.value in ("critical", "high", "medium")]
    return {column for finding in serious for column in finding.columns} - {target}


def leaklens(table: pd.DataFrame, target: str) -> set[str]:
    import leaklens as peer

    issues = peer.LeakLens(table, target=target).run().issues
    serious = [issue for issue in issues if "leak" in (issue.analyzer or "") and issue.severity.value != "info"]
    return {issue.column for issue in serious if issue.column} - {target}


def featureleakagelens(table: pd.DataFrame, target: str) -> set[str]:
    import featureleakagelens as peer

    findings = peer.audit_dataframe(table, peer.LeakageAuditConfig(target_col=target)).findings
    return {finding.feature for finding in findings if finding.status in ("WARN", "FAIL") and finding.feature}


PEERS: dict[str, Callable[[pd.DataFrame, str], set[str]]] = {
    peer.__name__: peer for peer in (targetleak, tabaudit, leaklens, featureleakagelens)
}

if __name__ == "__main__":
    name, file, target_column = sys.argv[1:]
    print(json.dumps(sorted(PEERS[name](pd.read_csv(file, engine="pyarrow"), target_column))))
