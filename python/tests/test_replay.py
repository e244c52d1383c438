"""Replay of a Python function."""

import os
import signal
import threading
from pathlib import Path
from typing import Any

import duckdb
import nbclient
import nbformat
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import CONFIG, make_features

import leakcheck

KINDS = {
    "pandas": lambda frame: frame,
    "indexed": lambda frame: frame.set_index("customer"),
    "polars": pl.from_pandas,
    "pyarrow": pa.Table.from_pandas,
    "duckdb": duckdb.from_df,
}


@pytest.mark.parametrize("kind", KINDS)
def test_tables_come_back_as_they_were_given(orders: pd.DataFrame, kind: str) -> None:
    given = KINDS[kind](orders)

    def pipeline(tables: dict[str, Any]) -> pd.DataFrame:
        copy = tables["orders"]
        assert type(copy) is type(given) and threading.current_thread() is threading.main_thread()
        assert not isinstance(copy, pd.DataFrame) or copy.dtypes.equals(given.dtypes)
        return make_features(pl.DataFrame(pa.table(copy)).to_pandas(), slip=20)

    features = leakcheck.audit(CONFIG, tables={"orders": given}, pipeline=pipeline).to_dict()["features"]
    assert [item["verdict"] == "clean" for item in features] == [True, True, False]
    assert features[2]["reads"] == ["orders.*"] and features[2]["read_between"][0] == 20


def test_build_mends_the_functions_table(orders: pd.DataFrame) -> None:
    table = leakcheck.build(CONFIG, tables={"orders": orders}, pipeline=lambda t: make_features(t["orders"], slip=20))
    pd.testing.assert_frame_equal(table.to_pandas(), make_features(orders, slip=0))


def test_a_function_that_fails_or_ignores_its_tables_cannot_pass(orders: pd.DataFrame) -> None:
    with pytest.raises(leakcheck.PipelineError, match="not reading the copy"):
        leakcheck.audit(CONFIG, tables={"orders": orders}, pipeline=lambda _: make_features(orders, slip=20))
    with pytest.raises(leakcheck.PipelineError, match="run 1") as failure:
        leakcheck.audit(CONFIG, tables={"orders": orders}, pipeline=lambda tables: tables["oders"])
    assert isinstance(failure.value.__cause__, KeyError)


def test_ctrl_c_stops_a_replay(orders: pd.DataFrame) -> None:
    runs = []

    def pipeline(tables: dict[str, Any]) -> pd.DataFrame:
        runs.append(None)
        if len(runs) == 2:
            os.kill(os.getpid(), signal.SIGINT)
        return make_features(tables["orders"], slip=0)

    with pytest.raises(KeyboardInterrupt):
        leakcheck.audit(CONFIG, tables={"orders": orders}, pipeline=pipeline)
    assert len(runs) == 2


def test_the_notebook_runs_and_shows_its_reports() -> None:
    notebook = nbformat.read(Path(__file__).parents[1] / "example.ipynb", as_version=4)
    nbclient.NotebookClient(notebook).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    reports = [data["text/plain"].split(":")[0] for data in shown if data.get("text/html", "").startswith("<iframe")]
    assert reports == ["FAILED", "NOTHING FOUND"]


def test_categories_of_any_type_come_back(orders: pd.DataFrame) -> None:
    whole = orders.total.astype(int).where(orders.total > 9).astype("Int64")
    columns = {"whole": whole, "flag": orders.total > 30, "day": orders["at"].dt.floor("30D"), "total": orders.total}
    given = orders.assign(**{f"{name}_kind": values.astype("category") for name, values in columns.items()})
    given["band"], copies = pd.cut(orders.total, [0, 9.5, 50, 200, 900, 9000]), []

    def pipeline(tables: dict[str, Any]) -> pd.DataFrame:
        copies.append(tables["orders"])
        return make_features(tables["orders"], slip=0)

    assert leakcheck.audit(CONFIG, tables={"orders": given}, pipeline=pipeline).passed
    pd.testing.assert_frame_equal(copies[0], given, check_categorical=False, check_dtype=False)
    assert all(list(copy.band.cat.categories) == list(given.band.cat.categories) for copy in copies)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_past_category_that_no_row_holds_today_is_kept(library: str) -> None:
    ids = pd.RangeIndex(300)
    accounts = pd.DataFrame({"id": ids, "tier": pd.Categorical(["gold", "silver", "gold"] * 100)})
    changes = accounts[ids % 4 == 0].assign(at=pd.Timestamp("2024-09-01"), field="tier", old="tin")
    history = {"file": "changes", "id": "id", "at": "at", "field": "field", "old": "old", "new": "tier"}
    config = {
        "tables": {"accounts": {"id": "id", "account": "id", "history": [history | {"since": "2020-01-01"}]}},
        "model": {"account": "id", "cutoff": "2024-07-01", "target": "churned"},
    }

    def pipeline(tables: dict[str, Any]) -> pl.DataFrame:
        return pl.DataFrame(tables["accounts"]).cast({"tier": pl.String}).with_columns(churned=pl.col("id") % 5 == 0)

    tables = {"accounts": accounts if library == "pandas" else pl.from_pandas(accounts), "changes": changes}
    assert leakcheck.build(config, tables=tables, pipeline=pipeline).to_polars()["tier"].to_list().count("tin") == 75
