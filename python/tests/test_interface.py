"""Arguments, results, errors and the command."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
from conftest import CONFIG

import leakcheck


def test_a_report_saves_itself_and_raises(demo: Path, tmp_path: Path) -> None:
    report = leakcheck.audit(demo, train=demo / "train_leaky.csv", offsets=[-10, 30], redact=True)
    assert not report and [point["offset"] for point in report.to_dict()["drift"]] == [-10, 0, 30]
    for name in ("r.json", "r.html", "r.md", "r.sarif", "r.xml"):
        report.save(tmp_path / name)
        assert "portal_sessions_90d" in (tmp_path / name).read_text()
    with pytest.raises(leakcheck.GateFailed, match="8 of 16"):
        report.raise_for_failure()


def test_errors_have_kinds(demo: Path, orders: pd.DataFrame) -> None:
    with pytest.raises(leakcheck.ConfigError, match="did you mean `orders`"):
        leakcheck.audit(CONFIG, tables={"order": orders})
    with pytest.raises(leakcheck.InputError, match="did you mean `Churned`"):
        leakcheck.scan(demo / "train_honest.csv", target="Churnd")
    with pytest.raises(leakcheck.FileError):
        leakcheck.scan(demo / "none.csv", target="y")
    with pytest.raises(ValueError, match="fail-on"):
        leakcheck.audit(demo, fail_on="never")


def test_rewind_writes_frames_as_parquet(orders: pd.DataFrame, tmp_path: Path) -> None:
    rewound = leakcheck.rewind(CONFIG, tables={"orders": orders}, at="2024-03-31", output=tmp_path / "then")
    assert len(pd.read_parquet(tmp_path / "then" / rewound.files[0])) == (orders["at"] < "2024-04-01").sum()


def test_the_command_and_the_module_agree(tmp_path: Path) -> None:
    command = [sys.executable, "-m", "leakcheck"]
    subprocess.run([*command, "demo", tmp_path, "--trial", "--accounts", "2000"], check=True)
    flags = ["--target", "churned", "--treatment", "offered", "--model", "logistic", "--json", "-"]
    printed = subprocess.run([*command, "uplift", tmp_path / "trial.csv", *flags], capture_output=True, check=True)
    report = leakcheck.uplift(
        pd.read_csv(tmp_path / "trial.csv"), target="churned", treatment="offered", model="logistic"
    )
    assert report.to_dict()["budgets"] == json.loads(printed.stdout)["budgets"]


def test_other_threads_run_meanwhile_and_ctrl_c_stops_it(demo: Path, tmp_path: Path) -> None:
    pipe = tmp_path / "train.csv"
    os.mkfifo(pipe)

    def interrupt_then_feed() -> None:
        # This returns only once the audit has opened the pipe.
        with pipe.open("wb") as sink:
            os.kill(os.getpid(), signal.SIGINT)
            sink.write((demo / "train_honest.csv").read_bytes())

    threading.Thread(target=interrupt_then_feed, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        leakcheck.audit(demo, train=pipe, model="boosted", record=tmp_path / "record.jsonl")
    assert not (tmp_path / "record.jsonl").exists()
