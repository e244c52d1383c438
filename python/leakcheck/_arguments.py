"""Python's arguments, in the forms that the native module takes."""

import inspect
import json
import os
import sys
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from os import PathLike
from typing import Any, Literal

from . import _native
from ._frames import Frame, like, with_index
from .results import Table

FilePath = str | PathLike[str]
Config = FilePath | Mapping[str, Any]
Pipeline = Callable[[dict[str, Any]], Frame]
Accounts = int | Literal["all"]
# True and False are values for these, and switches for the rest.
_CELL_VALUES = ("positive", "control", "arm")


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
    if isinstance(value, Decimal):
        return f"{value:f}"
    if type(value).__module__ == "numpy" and hasattr(value, "tolist"):
        return _toml(value.tolist())
    return json.dumps(os.fspath(value) if isinstance(value, PathLike) else value, ensure_ascii=False)


def _entries(table: Mapping[str, object]) -> list[str]:
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items() if value is not None]


def exports(config: Config, tables: Mapping[str, Frame] | None) -> tuple[FilePath, str | None, list[tuple[str, Any]]]:
    frames = [(name, with_index(frame)) for name, frame in (tables or {}).items()]
    return ("config", "\n".join(_entries(config)), frames) if isinstance(config, Mapping) else (config, None, frames)


def _source_files(pipeline: Pipeline) -> list[str]:
    """The file that defines `pipeline`, and then the other loaded modules that are in its folder."""
    code = getattr(inspect.unwrap(getattr(pipeline, "func", pipeline)), "__code__", None)
    if code is None:
        return []
    loaded = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    folder = os.path.dirname(os.path.abspath(code.co_filename))
    return [code.co_filename, *sorted(file for file in loaded if file and os.path.dirname(file) == folder)]


def replay(
    pipeline: Pipeline | None, tables: Mapping[str, Frame] | None, runs: int | None, accounts: Accounts | None
) -> tuple[Callable[[list[tuple[str, _native.Table]]], Frame], int | None, str | None, list[str]] | None:
    if pipeline is None:
        return None
    if not tables:
        raise ValueError("a pipeline is replayed on the frames in `tables`, and none is given")

    def run(copies: list[tuple[str, _native.Table]]) -> Any:
        return with_index(pipeline({name: like(tables[name], Table(copy, [])) for name, copy in copies}))

    return run, runs, None if accounts is None else str(accounts), _source_files(pipeline)
