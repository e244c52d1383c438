"""A frame gives the report that the same data gives in a file."""

import datetime
import decimal
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import CONFIG, findings

import leakcheck

READERS: dict[str, Callable[[Path], Any]] = {
    "pandas": pd.read_parquet,
    "polars": pl.read_parquet,
    "pyarrow": pq.read_table,
    "stream": lambda path: pq.read_table(path).to_reader(max_chunksize=100),
    "duckdb": lambda path: duckdb.from_arrow(pq.read_table(path)),
}


@pytest.fixture(scope="module")
def typed(tmp_path_factory: pytest.TempPathFactory) -> Path:
    random = np.random.default_rng(1)
    churned, draw = random.random(900) < 0.3, lambda most: random.integers(0, most, 900)
    frame = pd.DataFrame(
        {
            "churned": churned,
            "tier": pd.Categorical(np.array(["gold", "silver", "bronze"])[draw(3)]),
            "seats": pd.array([None if n == 0 else n for n in draw(9)], dtype="Int64"),
            "seen": pd.Timestamp("2024-03-01", tz="UTC") + pd.to_timedelta(draw(900), unit="h"),
            "price": [decimal.Decimal(int(n)) / 100 + decimal.Decimal("0.00") for n in draw(5000)],
            "wait": pd.to_timedelta(draw(50) + 100 * churned, unit="h").as_unit("us"),
            "joined": [datetime.date(2020, 1, 1) + datetime.timedelta(int(n)) for n in draw(400)],
        }
    )
    path = tmp_path_factory.mktemp("typed") / "t.parquet"
    frame.assign(seen=frame.seen.dt.tz_convert("America/New_York")).to_parquet(path)
    return path


@pytest.mark.parametrize("reader", READERS)
def test_every_type_reads_as_in_a_file(typed: Path, reader: str) -> None:
    report = leakcheck.scan(READERS[reader](typed), target="churned").to_dict()
    assert findings(report) == findings(leakcheck.scan(typed, target="churned").to_dict())
    assert [item["type"] for item in report["features"]] == ["text", "number", "time", "number", "number", "date"]
    assert report["gate"]["failing"] == ["wait"]


def test_a_stream_with_no_batches_has_no_rows(typed: Path) -> None:
    with pytest.raises(leakcheck.InputError, match="no rows"):
        leakcheck.scan(READERS["duckdb"](typed).limit(0), target="churned")


def test_exports_may_be_frames(demo: Path) -> None:
    files = {"portal": "portal.csv", "outcomes": "outcomes.csv", "AccountHistory.csv": "AccountHistory.csv"}
    tables = {
        name: pl.read_csv(demo / file, try_parse_dates=True, infer_schema_length=None) for name, file in files.items()
    }
    report = leakcheck.audit(demo, tables=tables, train=pd.read_csv(demo / "train_leaky.csv")).to_dict()
    from_files = leakcheck.audit(demo, train=demo / "train_leaky.csv").to_dict()
    assert report["auc"] == from_files["auc"] and report["gate"] == from_files["gate"]
    assert len(report["gate"]["failing"]) == 8


def test_the_built_table_goes_to_any_reader(demo: Path) -> None:
    table = leakcheck.build(demo)
    assert table.to_pandas().shape == table.to_polars().shape == pa.table(table).shape == (len(table), 18)
    assert leakcheck.audit(demo, train=table).passed


def test_text_is_believed() -> None:
    frame = pa.table({"zip": [str(1000 + i % 7) for i in range(200)], "y": [i % 3 == 0 for i in range(200)]})
    assert leakcheck.scan(frame, target="y").to_dict()["features"][0]["type"] == "text"
    with pytest.raises(TypeError, match="collect a lazy one"):
        leakcheck.scan(pl.DataFrame(frame).lazy(), target="y")


def test_bands_a_named_range_and_long_durations_are_read() -> None:
    random = np.random.default_rng(2)
    spend, churned = random.gamma(3, 20, 600), random.random(600) < 0.3
    gap = pd.to_timedelta(random.integers(0, 400 * 86_400 * 10**6, 600), unit="us")
    frame = pd.DataFrame({"band": pd.qcut(spend, 4), "gap": gap, "churned": churned}).rename_axis("customer")
    report = leakcheck.scan(frame, target="churned", group="customer").to_dict()
    assert [decile["rows"] for decile in report["features"][0]["deciles"]] == [150] * 4
    in_nanoseconds = leakcheck.scan(frame.assign(gap=gap.as_unit("ns")), target="churned", group="customer")
    assert in_nanoseconds.to_dict() == report


def test_a_struct_in_a_training_table_fails_until_it_is_ignored(demo: Path) -> None:
    train = leakcheck.build(demo).to_polars().with_columns(extra=pl.struct("Churned"))
    assert leakcheck.audit(demo, train=train).to_dict()["gate"]["failing_checks"] == ["unread-columns"]
    orders = pl.DataFrame({"id": range(300), "day": [datetime.date(2024, 1, 1)] * 300})
    orders = pl.concat([orders, orders.filter(pl.col("id") % 3 == 0)])
    rows = orders.group_by("id").len("orders").sort("id")
    rows = rows.with_columns(y=(pl.col("orders") > 1) ^ (pl.col("id") % 5 == 0), tags=[1])
    model = {"account": "id", "cutoff": "2024-02-01", "target": "y"}
    for ignored in [[], ["Tags"]]:
        config = {
            "tables": {"orders": {"account": "id", "created": "day", "append_only": True}},
            "model": model | {"ignore": ignored},
        }
        assert leakcheck.audit(config, tables={"orders": orders}, train=rows).passed == bool(ignored)


def test_narrow_types_read_as_their_text_does(tmp_path: Path) -> None:
    random = np.random.default_rng(3)
    churned = random.random(3000) < 0.2
    frame = pd.DataFrame(
        {
            "churned": churned,
            "rate": (random.random(3000) + churned / 4).round(3).astype("float32"),
            "tiny": random.lognormal(-9, 4, 3000).astype("float32"),
            "seats": random.integers(0, 256, 3000).astype("uint8"),
            "step": random.integers(-128, 128, 3000).astype("int8"),
            "paid": random.random(3000) < 0.5,
            "tier": pd.Categorical(random.choice(["gold", "tin", None], 3000), ["unused", "tin", "gold"]),
        }
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    expected = findings(leakcheck.scan(tmp_path / "t.csv", target="churned").to_dict())
    for table in [frame, tmp_path / "t.parquet"]:
        assert findings(leakcheck.scan(table, target="churned").to_dict()) == expected


def test_nulls_blank_numbers_of_every_type() -> None:
    config = {
        "nulls": ["-999"],
        "tables": {"orders": {"account": "id", "created": "day", "append_only": True}},
        "features": {"spend": {"table": "orders", "column": "total", "agg": "sum"}},
    }
    for kind in [pl.Int32, pl.Float32, pl.Float64]:
        totals = pl.Series([5, -999], dtype=kind)
        orders = pl.DataFrame({"id": ["a", "a"], "day": [datetime.date(2024, 1, 1)] * 2, "total": totals})
        assert leakcheck.build(config, tables={"orders": orders}, at="2024-02-01").to_polars()["spend"][0] == 5


def test_what_is_no_table_or_cannot_be_imported_is_named() -> None:
    with pytest.raises(leakcheck.FileError, match="one column"):
        leakcheck.scan(pd.Series([1, 2]), target="y")
    with pytest.raises(leakcheck.FileError, match="`price` holds 256-bit decimals"):
        leakcheck.scan(pd.DataFrame({"price": [decimal.Decimal.from_float(0.1)], "y": [1]}), target="y")


def test_a_config_takes_numpy_and_decimal_numbers(orders: pd.DataFrame) -> None:
    for limit in [np.int64(50), np.float32(50), decimal.Decimal("5E+1")]:
        features = {"large": {"table": "orders", "agg": "count", "where": {"total": {"above": limit}}}}
        config = {"tables": CONFIG["tables"], "features": features}
        built = leakcheck.build(config, tables={"orders": orders}, at="2025-01-01").to_pandas()
        assert built.large.sum() == (orders.total > 50).sum()
