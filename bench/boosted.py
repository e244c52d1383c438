"""Sets the five-fold AUC of `scan --model boosted` beside LightGBM's, with its defaults, on a folder of tables.

The folder is one that scan_accuracy.py takes. Both sides get each table without its leaks and debatable columns.
Each draws its own folds, so a difference within LightGBM's spread over seeds means little.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import peers_scan
from scan_accuracy import BINARY, Table, squeeze, tables_in


def without_leaks(table: Table) -> pd.DataFrame:
    frame = peers_scan.load(table.path, table.target, table.positive)
    return frame[[name for name in frame if squeeze(name) not in table.leaks | table.debatable]]


def leakcheck(frame: pd.DataFrame, target: str, binary: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        frame.to_csv(path, index=False)
        command = [str(binary), "scan", str(path), "--target", target, "--model", "boosted", "--json", "-"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        raise SystemExit(run.stderr)
    return float(json.loads(run.stdout)["auc"]["as_given"])


def lightgbm(frame: pd.DataFrame, target: str, seed: int) -> float:
    features = frame.drop(columns=target)
    features = features.astype(dict.fromkeys(features.select_dtypes(exclude=["number", "bool"]), "category"))
    # LightGBM refuses some characters in a name.
    features.columns = [f"x{index}" for index in range(features.shape[1])]
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    scores = cross_val_predict(LGBMClassifier(verbose=-1), features, frame[target], cv=folds, method="predict_proba")
    return float(roc_auc_score(frame[target], scores[:, 1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--seeds", type=int, default=3, help="draws of LightGBM's folds")
    parser.add_argument("--only", nargs="+", metavar="FILE", help="some of the folder's tables")
    arguments = parser.parse_args()
    print("| Table | Rows | leakcheck | LightGBM | Its spread | Difference |\n|---|--:|--:|--:|--:|--:|")
    differences = []
    for table in tables_in(arguments.folder):
        if arguments.only and table.path.name not in arguments.only:
            continue
        frame = without_leaks(table)
        ours = leakcheck(frame, table.target, arguments.binary)
        theirs = [lightgbm(frame, table.target, seed) for seed in range(arguments.seeds)]
        differences.append(ours - np.mean(theirs))
        print(
            f"| {table.path.stem} | {len(frame):,} | {ours:.3f} | {np.mean(theirs):.3f} | {np.ptp(theirs):.3f}"
            f" | {differences[-1]:+.3f} |",
            flush=True,
        )
    low, median, high = np.quantile(differences, [0, 0.5, 1])
    print(f"\nOn {len(differences)} tables the difference is from {low:+.3f} to {high:+.3f}, median {median:+.3f}.")


if __name__ == "__main__":
    main()
