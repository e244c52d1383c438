"""The demo, as files and as frames."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest

CUTOFF = pd.Timestamp("2024-07-01")
CONFIG = {
    "tables": {"orders": {"account": "customer", "created": "at", "append_only": True}},
    "model": {"account": "customer", "cutoff": "cutoff", "target": "churned"},
}


@pytest.fixture(scope="session")
def demo(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([Path(sys.executable).with_name("leakcheck"), "demo", folder, "--accounts", "600"], check=True)
    return folder


@pytest.fixture
def orders() -> pd.DataFrame:
    random = np.random.default_rng(0)
    customer = random.integers(0, 500, 6000)
    last_day = random.integers(150, 365, 500)[customer]
    at = pd.Timestamp("2024-01-01") + pd.to_timedelta((random.random(6000) * last_day * 86400).astype(int), unit="s")
    kind = pd.Categorical(random.choice(["web", "shop"], 6000))
    return pd.DataFrame({"customer": customer, "at": at, "total": random.gamma(2, 20, 6000).round(2), "kind": kind})


def make_features(orders: pd.DataFrame, slip: int) -> pd.DataFrame:
    past = orders[orders["at"] < CUTOFF].groupby("customer")
    table = past.total.agg(spend="sum", spread="std")
    table["weeks"] = orders[orders["at"] < CUTOFF + pd.Timedelta(days=slip)].groupby("customer")["at"].nunique()
    table["churned"] = ~table.index.isin(orders.customer[orders["at"] >= CUTOFF + pd.Timedelta(days=30)])
    return table.assign(cutoff=CUTOFF).reset_index()


def findings(report: dict[str, Any]) -> dict[str, Any]:
    """All but what names the file."""
    items = [{key: value for key, value in item.items() if key != "file"} for item in report["features"]]
    return {"features": items} | {key: report[key] for key in ("passed", "auc", "rows", "findings", "summary")}
