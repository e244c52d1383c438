"""Records other libraries' answers in fixtures/reference.json, which the unit tests compare with."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from empulse.metrics import mpc_score
from MLstatkit import Delong_test
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklift.metrics import qini_auc_score, qini_curve

ROWS = 300
PROGRAMMES = [(14500.0, 1000.0, 0.3), (200.0, 10.0, 0.15), (900.0, 150.0, 0.25)]


def main() -> None:
    random = np.random.default_rng(1)
    label = (random.random(ROWS) < 0.3).astype(int)
    # Rounding makes ties, which is where implementations differ.
    first = np.round(label + random.normal(size=ROWS), 1)
    second = np.round(0.5 * first + random.normal(size=ROWS), 1)
    treated = (random.random(ROWS) < 0.5).astype(int)
    z, _, interval, *_ = Delong_test(label, first, second, return_ci=True)
    aucs = [roc_auc_score(label, scores) for scores in (first, second)]
    profit = []
    for value, cost, save_rate in PROGRAMMES:
        terms: dict[str, Any] = {"clv": value, "incentive_cost": 0.0, "contact_cost": cost, "accept_rate": save_rate}
        best = {"profit": mpc_score(label, first, **terms), "share": mpc_score.optimal_rate(label, first, **terms)}
        profit.append({"value": value, "cost": cost, "save_rate": save_rate} | best)
    logistic = {}
    for name, third in {"plain": [], "copied": [first], "separating": [50.0 * label]}.items():
        fit = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(
            np.column_stack([first, second, *third]), label
        )
        logistic[name] = [*fit.coef_[0], *fit.intercept_]
    reference = {
        "auc": {
            "label": label.tolist(),
            "first": first.tolist(),
            "second": second.tolist(),
            "expected": [*aucs, *interval, abs(z)],
        },
        "logistic": logistic,
        "profit": profit,
        "qini": {
            "treated": treated.tolist(),
            "curve": qini_curve(label, first, treated)[1].tolist(),
            "coefficient": qini_auc_score(label, first, treated),
        },
    }
    (Path(__file__).parent.parent / "fixtures" / "reference.json").write_text(json.dumps(reference) + "\n")


if __name__ == "__main__":
    main()
