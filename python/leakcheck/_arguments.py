"""Python's arguments, in the forms that the native module takes."""

import json
import os
from collections.abc import Callable, Mapping
from datetime import date
from os import PathLike
from typing import Any, Protocol

from . import _native
from .results import Table


class Frame(Protocol):
    """A pandas, polars, pyarrow or DuckDB table, or any other Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


FilePath = str | PathLike[str]
Config = FilePath | Mapping[str, Any]
Pipeline = Callable[[dict[str, Any]], Frame]
# True and False are values for these, and switches for the rest.
_CELL_VALUES = ("positive", "control", "arm")


def with_index(frame: Any) -> Any:
    """pandas keeps ids that count up as a range, which Arrow would drop even if it has a name."""
    index = getattr(frame, "index", None)
    if type(index).__name__ != "RangeIndex" or frame.index.name in (None, *frame.columns):
        return frame
    import pandas

    return frame.set_axis(pandas.Index(frame.index.to_numpy(), name=frame.index.name))


def flags(**options: object) -> list[str]:
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for one in value if isinstance(value, list | tuple) else [value]:
            if isinstance(one, bool) and name not in _CELL_VALUES:
                words += [flag] * one
            elif one is not None:
                words.append(f"{flag}={os.fspath(one) if isinstance(one, PathLike) else one}")
    return words


def _toml(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(_entries(value)) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, date):
        return _toml(value.isoformat())
    return json.dumps(os.fspath(value) if isinstance(value, PathLike) else value, ensure_ascii=False)


def _entries(table: Mapping[str, object]) -> list[str]:
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items() if value is not None]


def exports(config: Config, tables: Mapping[str, Frame] | None) -> tuple[FilePath, str | None, list[tuple[str, Any]]]:
    frames = [(name, with_index(frame)) for name, frame in (tables or {}).items()]
    return ("config", "\n".join(_entries(config)), frames) if isinstance(config, Mapping) else (config, None, frames)


def _like(model: Any, table: Table) -> Any:
    """`table`, as the type that `model` has."""
    library = type(model).__module__.partition(".")[0].lstrip("_")
    if library == "polars":
        return table.to_polars().cast(model.schema)
    if library == "pandas":
        import pyarrow

        # The schema's metadata brings back the index and the dtypes.
        frame = table.to_arrow().cast(pyarrow.Schema.from_pandas(with_index(model))).to_pandas()
        return frame.astype({name: dtype for name, dtype in model.dtypes.items() if dtype == "category"})
    if library == "duckdb":
        import duckdb

        return duckdb.from_arrow(table.to_arrow())
    return table.to_arrow().cast(model.schema) if library == "pyarrow" else table


def replay(
    pipeline: Pipeline | None, tables: Mapping[str, Frame] | None, runs: int | None
) -> tuple[Callable[[list[tuple[str, _native.Table]]], Frame], int | None] | None:
    if pipeline is None:
        return None
    if not tables:
        raise ValueError("a pipeline is replayed on the frames in `tables`, and none is given")

    def run(copies: list[tuple[str, _native.Table]]) -> Any:
        return with_index(pipeline({name: _like(tables[name], Table(copy, [])) for name, copy in copies}))

    return run, runs
