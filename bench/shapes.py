"""Times every command and format at two sizes, and on awkward shapes of data. No peer is involved."""

import argparse
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import inputs
from speed import BINARY, Command, measure

CONFIG = """
[outcomes]
file = "outcomes.csv"
account = "Id"
churned = "Churned"
{when}
[tables.account]
file = "account.csv"
id = "Id"
account = "Id"
[[tables.account.history]]
file = "{log}"
id = "Id"
at = "At"
field = "Field"
old = "Old"
new = "New"
since = 2000-01-01
"""
Job = tuple[str, Command]


def logged(
    folder: Path, accounts: int, fields: int, changes: int, *, editions: int = 1, busy: int = 0, log: str = "log.csv"
) -> None:
    """Accounts whose fields each count up by one at every change. `busy` accounts have them all, if given."""
    folder.mkdir()
    writers = busy or accounts
    steps = changes // (writers * fields)
    columns = ", ".join(f"if(i < {writers}, {steps}, 0) + hash(i, {f}) % 50 as f{f}" for f in range(fields))
    duckdb.sql(f"copy (select 'A' || i as Id, {columns} from range({accounts}) t(i)) to '{folder}/account.csv'")
    duckdb.sql(f"""copy (select 'A' || i as Id, 'f' || f as Field, s + hash(i, f::int) % 50 as Old, Old + 1 as New,
        timestamp '2020-01-01' + to_seconds((s + hash(i, f, s) % 100 / 101) * 1.5e8 // {steps}) as "At"
        from range({steps}) a(s), range({fields}) b(f), range({writers}) c(i)) to '{folder}/{log}'""")
    duckdb.sql(f"""copy (select 'A' || i as Id, 'E' || e as Edition, (hash(i, e) % 4 = 0)::int as Churned
        from range({accounts}) a(i), range({editions}) b(e)) to '{folder}/outcomes.csv'""")
    closes = pd.date_range("2020-06-01", "2024-06-01", periods=editions).date
    calendar = ", ".join(f'{{ id = "E{e}", close = {close} }}' for e, close in enumerate(closes))
    when = f'edition = "Edition"\n[editions]\nlist = [{calendar}]'
    (folder / "leakcheck.toml").write_text(CONFIG.format(when=when, log=log))


def every_command(binary: Path, root: Path, scale: int) -> Iterator[Job]:
    demo, trial, flat = root / "demo", root / "trial", root / "flat.csv"
    yield f"demo, {25_000 * scale:,} accounts", ["demo", demo, "--accounts", str(25_000 * scale), "--force"]
    yield "audit", ["audit", demo, "--html", root / "report.html"]
    yield "audit --train", ["audit", demo, "--train", demo / "train_leaky.csv"]
    yield "audit --model boosted", ["audit", demo, "--model", "boosted"]
    yield "build, to CSV", ["build", demo, "-o", root / "built.csv"]
    yield "rewind", ["rewind", demo, "--at", "2025-03-14", "-o", root / "rewound"]
    yield "init", ["init", demo, "--force"]
    yield "audit --train, with nothing declared", ["audit", demo, "--train", demo / "train_leaky.csv"]
    yield "snapshot", ["snapshot", demo]
    subprocess.run(
        [binary, "demo", trial, "--trial", "--accounts", str(50_000 * scale)], check=True, capture_output=True
    )
    yield (
        f"uplift, {50_000 * scale:,} customers",
        ["uplift", trial / "trial.csv", "--target", "churned", "--treatment", "offered"],
    )
    inputs.flat_table(flat, 50_000 * scale, 40)
    table = pd.read_csv(flat)
    table.to_parquet(root / "flat.parquet")
    table.head(5000 * scale).to_excel(root / "flat.xlsx", index=False)
    yield f"scan, Parquet of {len(table):,} x 40", ["scan", root / "flat.parquet", "--target", "churned"]
    yield f"scan, xlsx of {5000 * scale:,} x 40", ["scan", root / "flat.xlsx", "--target", "churned"]


def awkward_shapes(binary: Path, root: Path, scale: int) -> Iterator[Job]:
    shapes: dict[str, Callable[[Path], None]] = {
        f"{100 * scale:,} fields": lambda folder: logged(folder, 5000, 100 * scale, 1_000_000 * scale),
        f"one account with {100_000 * scale:,} changes": lambda f: logged(
            f, 5000, 1, 100_000 * scale, editions=3, busy=1
        ),
        f"{20 * scale} editions": lambda folder: logged(folder, 2500, 5, 250_000, editions=20 * scale),
    }
    for number, (name, make) in enumerate(shapes.items()):
        make(folder := root / f"shape{number}")
        yield f"audit, {name}", ["audit", folder, "--html", root / "report.html"]
        subprocess.run(
            [binary, "build", folder, "--offset", "30", "-o", root / "t.csv"], check=True, capture_output=True
        )
        yield f"audit --train, {name}", ["audit", folder, "--train", root / "t.csv"]
    random, rows = np.random.default_rng(1), 100_000 * scale
    texts = {f"t{i}": [f"note {n:x}" for n in random.integers(0, 1 << 60, rows)] for i in range(5)}
    pd.DataFrame(texts | {"y": random.integers(0, 2, rows)}).to_csv(root / "text.csv", index=False)
    yield f"scan, {rows:,} x 5 of all-distinct text", ["scan", root / "text.csv", "--target", "y"]


def tracing(_: Path, root: Path, scale: int) -> Iterator[Job]:
    shapes: dict[str, Callable[[Path], None]] = {
        f"{1000 * scale:,} orders per account": lambda folder: inputs.orders(folder, 500, 1000 * scale),
        f"{50 * scale} untraceable columns": lambda folder: inputs.orders(folder, 3000, 50, untraceable=50 * scale),
        f"{3000 * scale:,} rows at their own cutoffs": lambda f: inputs.orders(f, 1000 * scale, 50, own_cutoffs=True),
    }
    for number, (name, make) in enumerate(shapes.items()):
        make(folder := root / f"orders{number}")
        yield f"audit --train, {name}", ["audit", folder]


def long_history(_: Path, root: Path, scale: int) -> Iterator[Job]:
    logged(root / "long", 100_000 * scale, 10, 10_000_000 * scale, editions=3)
    yield f"audit, {10 * scale} million history rows", ["audit", root / "long"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=BINARY)
    parser.add_argument("--only", help="every_command, awkward_shapes, tracing or long_history")
    arguments = parser.parse_args()
    print("| Work, at the larger size | A tenth of it | All of it | Time | Memory |\n|---|---|---|--:|--:|")
    for jobs in (every_command, awkward_shapes, tracing, long_history):
        if arguments.only not in (None, jobs.__name__):
            continue
        timings = []
        for scale in (1, 10):
            root = Path(tempfile.mkdtemp())
            try:
                each = jobs(arguments.binary, root, scale)
                timings.append([(name, measure([arguments.binary, *command], 1)) for name, command in each])
            finally:
                shutil.rmtree(root)
        for (_, small), (name, large) in zip(*timings, strict=True):
            sizes = " | ".join(f"{timing.seconds:.2f} s, {timing.megabytes:,.0f} MB" for timing in (small, large))
            growth = f"{large.seconds / small.seconds:.1f}x | {large.megabytes / small.megabytes:.1f}x"
            print(
                f"| {name} | {sizes} | {growth} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
