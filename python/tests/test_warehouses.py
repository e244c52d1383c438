"""Query results come in as Arrow, from a PostgreSQL server that the test starts, and from DuckDB."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import adbc_driver_postgresql.dbapi
import duckdb
import pandas as pd
import pyarrow as pa
import pytest
from conftest import CONFIG, make_features

import leakcheck

DECLARED = {
    "tables": CONFIG["tables"],
    "outcomes": {"from": "orders", "cutoff": "2024-06-30", "horizon_days": 90},
    "features": {"spend": {"table": "orders", "column": "total", "agg": "sum"}},
}
QUERY = 'select customer, "at", total::numeric(10, 2) as total, kind from orders'


@pytest.fixture
def postgres() -> Iterator[str]:
    """A server of our own, on a socket in its own folder."""
    initdb = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb")))
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *arguments: str) -> None:
            command = [initdb.with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--no-sync", "--username", "test", "--auth", "trust")
        run("pg_ctl", "start", "-o", f"-k {folder} -h ''")
        try:
            yield f"postgresql://test@/postgres?host={folder}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def check(result: object, orders: pd.DataFrame) -> None:
    table = leakcheck.build(DECLARED, tables={"orders": result}).to_pandas()
    assert table.spend.tolist() == pytest.approx(
        make_features(orders, 0).set_index("customer").spend[table.customer.astype(int)].tolist()
    )
    assert len(table) > 400


def test_postgresql_through_adbc(postgres: str, orders: pd.DataFrame) -> None:
    with adbc_driver_postgresql.dbapi.connect(postgres) as connection, connection.cursor() as cursor:
        cursor.adbc_ingest("orders", pa.Table.from_pandas(orders.astype({"kind": str})))
        cursor.execute(QUERY)
        check(cursor.fetch_record_batch(), orders)


def test_duckdb(orders: pd.DataFrame) -> None:
    check(duckdb.sql(QUERY), orders)
