"""Judges `leakcheck uplift` on simulated trials by their true probabilities, and races it against scikit-uplift.

Every gain is in churns prevented per 1,000 customers, with a fifth of them treated.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from speed import BINARY, HERE, Command, measure, require

BUDGET = 0.2
FEATURES = ["x1", "x2", "x3", "x4", "x5"]
COLUMNS = ["--target", "churned", "--treatment", "offered"]
SMALL, LARGE = 2000, 20_000
NEW_CUSTOMERS = 20_000
MODELS = ("logistic", "spline")
# What treatment adds to each customer's log-odds of churn.
Change = Callable[[pd.DataFrame], pd.Series]


def as_in_demo(x: pd.DataFrame) -> pd.Series:
    return 0.8 * (x.x3 > 1) - 1.6 * np.exp(-(x.x1**2))


def linear(x: pd.DataFrame) -> pd.Series:
    return -0.3 + 0.25 * (x.x1 - x.x2 + x.x3 - x.x4)


def no_effect(x: pd.DataFrame) -> pd.Series:
    return 0 * x.x1


def chances(x: pd.DataFrame, change: Change) -> tuple[pd.Series, pd.Series]:
    """Of churn, without treatment and with it."""
    log_odds = -1 + 1.5 * x.x1 + x.x2
    return 1 / (1 + np.exp(-log_odds)), 1 / (1 + np.exp(-log_odds - change(x)))


def true_effect(x: pd.DataFrame, change: Change) -> pd.Series:
    untreated, treated = chances(x, change)
    return untreated - treated


def gain(scores: pd.Series, effect: pd.Series) -> float:
    return 1000 * BUDGET * float(effect[scores.nlargest(round(BUDGET * len(scores))).index].mean())


def true_gains(scored: pd.DataFrame, change: Change) -> dict[str, float]:
    """Under the names that the report gives its estimates."""
    effect = true_effect(scored, change)
    gains = {ranking: gain(scored[ranking], effect) for ranking in ("risk", "effect")}
    return gains | {
        "random": 1000 * BUDGET * effect.mean(),
        "effect_over_risk": gains["effect"] - gains["risk"],
        "best": gain(effect, effect),
    }


@dataclass
class Bench:
    binary: Path
    folder: Path

    def draw(self, rows: int, change: Change, seed: int) -> Path:
        random, path = np.random.default_rng(seed), self.folder / "trial.csv"
        trial = pd.DataFrame(random.normal(size=(rows, len(FEATURES))).round(4), columns=FEATURES)
        offered, (untreated, treated) = random.integers(2, size=rows), chances(trial, change)
        churned = random.random(rows) < np.where(offered, treated, untreated)
        trial.assign(offered=offered, churned=churned.astype(int)).to_csv(path, index=False)
        return path

    def new_customers(self) -> Path:
        """The demo's own, which also shows that the simulation here is the demo's."""
        demo: Command = [self.binary, "demo", self.folder / "demo", "--trial", "--accounts", str(NEW_CUSTOMERS)]
        subprocess.run([*demo, "--force"], check=True, capture_output=True)
        path = self.folder / "demo" / "customers.csv"
        customers = pd.read_csv(path)
        # The features are rounded, which can take one across the step in the effect.
        agree = (true_effect(customers, as_in_demo) - customers["true_effect"]).abs() < 0.001
        require(agree.mean() > 0.999, "the demo's true effects")
        return path

    def report(self, trial: Path, *flags: str | Path) -> Any:
        command: Command = [self.binary, "uplift", trial, *COLUMNS, "--json", "-", *flags]
        return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)

    def targeting(self, name: str, change: Change, rows: int, seeds: int) -> None:
        customers, scored = self.new_customers(), self.folder / "scored.csv"
        gains: dict[str, list[dict[str, float]]] = {model: [] for model in MODELS}
        for seed in range(seeds):
            trial = self.draw(rows, change, seed)
            for model in MODELS:
                self.report(trial, "--model", model, "--score", customers, "-o", scored)
                gains[model].append(true_gains(pd.read_csv(scored), change))
        logistic, spline = (pd.DataFrame(gains[model]).mean() for model in MODELS)
        figures = [spline["random"], spline["risk"], logistic["effect"], spline["effect"], spline["best"]]
        print(f"| {name} | {rows:,} | {seeds} | {' | '.join(f'{figure:.1f}' for figure in figures)} |", flush=True)

    def table(self, small_seeds: int, large_seeds: int) -> None:
        print("| Effect | Trial | Seeds | At random | By risk | By effect, `logistic` | By effect, `spline` | Best |")
        print("|---|--:|--:|--:|--:|--:|--:|--:|")
        for name, change in (("The demo's", as_in_demo), ("Linear in four features", linear)):
            self.targeting(name, change, SMALL, small_seeds)
            self.targeting(name, change, LARGE, large_seeds)

    def coverage(self, trials: int) -> None:
        """An estimate is of the held-out ranking of the trial's own rows, so that is what its truth is taken from."""
        held_out, covered = self.folder / "held_out.csv", []
        for seed in range(trials):
            report = self.report(self.draw(SMALL, as_in_demo, seed), "--held-out", held_out)
            truth = true_gains(pd.read_csv(held_out), as_in_demo)
            # A trial that is called confounded has no intervals.
            for budget in (budget for budget in report["budgets"] if budget["share"] == BUDGET):
                names = [name for name in truth if name in budget]
                covered.append({name: budget[name]["low"] <= truth[name] <= budget[name]["high"] for name in names})
        shares = ", ".join(f"{name} {share:.1%}" for name, share in pd.DataFrame(covered).mean().items())
        print(f"In {len(covered)} trials of {SMALL:,}, the intervals covered the true value: {shares}.")

    def null(self, trials: int) -> None:
        reports = [self.report(self.draw(SMALL, no_effect, seed)) for seed in range(trials)]
        ranked = sum(report["recommendation"] is not None for report in reports)
        advice = pd.Series([report["advice"] for report in reports]).value_counts().to_dict()
        print(f"Of {trials} trials of {SMALL:,} with no effect, {ranked} gave a recommendation. Advice: {advice}.")

    def race(self, rows: int, seeds: int, runs: int) -> None:
        """Each side reads the trial, scores every row by five-fold cross-fitting, and writes the scores."""
        trial, scored = self.folder / "trial.csv", self.folder / "scored.csv"
        tools: dict[str, Command] = {"leakcheck": [self.binary, "uplift", trial, *COLUMNS, "--held-out", scored]}
        for method in ("TwoModels", "SoloModel"):
            tools[f"scikit-uplift, {method}"] = [sys.executable, HERE / "peers_uplift.py", method, trial, scored]
        results = []
        for seed in range(seeds):
            self.draw(rows, as_in_demo, seed)
            for tool, command in tools.items():
                timing, scores = measure(command, runs), pd.read_csv(scored)
                require(scores["effect"].count() == rows, f"the rows that {tool} scored")
                error = ((scores["effect"] - true_effect(scores, as_in_demo)) ** 2).mean() ** 0.5
                figures = {"tool": tool, "seconds": timing.seconds, "megabytes": timing.megabytes, "error": error}
                results.append(figures | true_gains(scores, as_in_demo))
                scored.unlink()
        means = pd.DataFrame(results).groupby("tool", sort=False).mean()
        print(f"| {rows:,} rows | Time and memory | Times ours | Gain, of {means['best'].max():.1f} | RMSE of effect |")
        print("|---|---|--:|--:|--:|")
        for tool, mean in means.iterrows():
            print(
                f"| {tool} | {mean.seconds:.2f} s, {mean.megabytes:.0f} MB"
                f" | {mean.seconds / means.seconds['leakcheck']:.1f}x | {mean.effect:.1f} | {mean.error:.4f} |"
            )


def main() -> None:
    parts: dict[str, Callable[[Bench], None]] = {
        "table": lambda bench: bench.table(arguments.small_seeds, arguments.large_seeds),
        "coverage": lambda bench: bench.coverage(arguments.coverage_trials),
        "null": lambda bench: bench.null(arguments.null_trials),
        "race": lambda bench: bench.race(arguments.race_rows, arguments.race_seeds, arguments.runs),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--small-seeds", type=int, default=60, help=f"trials of {SMALL:,} in the table")
    parser.add_argument("--large-seeds", type=int, default=10, help=f"trials of {LARGE:,} in the table")
    parser.add_argument("--coverage-trials", type=int, default=300)
    parser.add_argument("--null-trials", type=int, default=200)
    parser.add_argument("--race-rows", type=int, default=50_000)
    parser.add_argument("--race-seeds", type=int, default=3)
    parser.add_argument("--runs", type=int, default=3, help="in the race, the best of this many is timed")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for part in arguments.only:
            parts[part](Bench(arguments.binary, Path(folder)))
            print(flush=True)


if __name__ == "__main__":
    main()
