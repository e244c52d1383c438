"""The commands. Each raises a `LeakcheckError` if it cannot be done."""

from collections.abc import Mapping, Sequence
from datetime import date
from os import PathLike
from typing import Literal

from . import _native
from ._arguments import Accounts, Config, FilePath, Pipeline, exports, flags, replay
from ._frames import Frame, with_index
from .results import Report, Rewound, Table, UpliftReport

Verdict = Literal["leak", "late", "suspect", "unverifiable"]
Learner = Literal["logistic", "boosted"]
Names = str | list[str] | tuple[str, ...]
Value = str | int | bool


def _named(table: FilePath | Frame) -> tuple[FilePath, Frame | None]:
    return (table, None) if isinstance(table, str | PathLike) else ("the frame", with_index(table))


def audit(
    config: Config = ".",
    *,
    train: FilePath | Frame | None = None,
    tables: Mapping[str, Frame] | None = None,
    pipeline: Pipeline | None = None,
    runs: int | None = None,
    accounts: Accounts | None = None,
    offsets: Sequence[int] = (),
    split: str | None = None,
    fail_on: Verdict | None = None,
    model: Learner | None = None,
    baseline: str | None = None,
    since: FilePath | None = None,
    record: FilePath | None = None,
    redact: bool = False,
    show: Names = (),
) -> Report:
    """Audits exports, and the training table that is given as `train` or that `pipeline` makes.

    `config` is a path, or a dict with the TOML's keys. `tables` holds frames in place of files: each under its
    table's name, under a history's ``file``, or as ``outcomes`` or ``editions``. `pipeline` is called four to six
    times, with altered copies of `tables`, and returns the training table.
    """
    if train is not None and pipeline is not None:
        raise ValueError("give `train` or the `pipeline` that makes it, and not both")
    path, frame = (train, None) if isinstance(train, str | PathLike) else (None, with_index(train))
    words = flags(train=path, offsets=list(offsets), split=split, fail_on=fail_on, model=model, baseline=baseline)
    words += flags(since=since, record=record, redact=redact, show=show)
    return Report(_native.audit(exports(config, tables), frame, replay(pipeline, tables, runs, accounts), words))


def scan(
    table: FilePath | Frame,
    *,
    target: str,
    positive: Value | None = None,
    group: str | None = None,
    split: str | None = None,
    time: str | None = None,
    horizon_days: int | None = None,
    ignore: Names = (),
    rules: FilePath | None = None,
    sheet: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    fail_on: Verdict | None = None,
    model: Learner | None = None,
    baseline: str | None = None,
    since: FilePath | None = None,
    record: FilePath | None = None,
    redact: bool = False,
    show: Names = (),
) -> Report:
    """Looks for leaks in one training table, by its values and names alone."""
    options = dict(locals())
    return Report(_native.scan(*_named(options.pop("table")), flags(**options)))


def build(
    config: Config = ".",
    *,
    tables: Mapping[str, Frame] | None = None,
    pipeline: Pipeline | None = None,
    offset: int | None = None,
    at: str | date | None = None,
) -> Table:
    """The point-in-time feature table or, with `pipeline`, that pipeline's own table with its leaks mended."""
    words = flags(offset=offset, at=at)
    return Table(*_native.build(exports(config, tables), replay(pipeline, tables, None, None), words))


def rewind(
    config: Config = ".",
    *,
    output: FilePath,
    at: str | date | None = None,
    edition: str | None = None,
    tables: Mapping[str, Frame] | None = None,
) -> Rewound:
    """Writes the exports as they stood, to the new folder `output`. Frames become Parquet files."""
    return Rewound(*_native.rewind(exports(config, tables), flags(output=output, at=at, edition=edition)))


def uplift(
    table: FilePath | Frame,
    *,
    target: str,
    treatment: str,
    positive: Value | None = None,
    control: Value | None = None,
    arm: Value | None = None,
    good_outcome: bool = False,
    model: Literal["spline", "logistic"] | None = None,
    value: float | None = None,
    cost: float | None = None,
    score: FilePath | None = None,
    output: FilePath | None = None,
    held_out: FilePath | None = None,
    ignore: Names = (),
    rules: FilePath | None = None,
    sheet: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> UpliftReport:
    """Compares targeting by risk, by effect and at random, on a trial."""
    options = dict(locals())
    return UpliftReport(_native.uplift(*_named(options.pop("table")), flags(**options)))
