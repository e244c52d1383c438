"""What the commands return."""

import html
import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from . import _native
from .errors import GateFailed


class _Rendered:
    def __init__(self, native: _native.Report | _native.UpliftReport) -> None:
        self._native = native

    def _render(self, extension: str) -> str:
        text = self._native.render(extension)
        if text is None:
            raise ValueError(f"this report has no .{extension} format; try .html or .json")
        return text

    def to_dict(self) -> dict[str, Any]:
        """The report, as ``--json`` writes it."""
        report: dict[str, Any] = json.loads(self._render("json"))
        return report

    def save(self, path: str | PathLike[str]) -> None:
        """Writes it in the format that the name ends in: html, json, txt or, for a gate, md, sarif or xml (JUnit)."""
        Path(path).write_text(self._render(Path(path).suffix[1:].lower()), encoding="utf-8")

    def __repr__(self) -> str:
        return self._render("txt")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script apart from the notebook's.
        page, style = html.escape(self._render("html")), "width:100%;height:46rem;border:0"
        return f'<iframe title="leakcheck report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


class Report(_Rendered):
    """What `audit` or `scan` found. It is true if the gate passed."""

    @property
    def passed(self) -> bool:
        """Whether the gate passed."""
        return bool(self.to_dict()["passed"])

    def __bool__(self) -> bool:
        return self.passed

    def raise_for_failure(self) -> None:
        """Raises `GateFailed`, with the summary, unless the gate passed."""
        if not self.passed:
            raise GateFailed(repr(self))


class UpliftReport(_Rendered):
    """What `uplift` found."""


class Table:
    """A table for any Arrow reader. ``messages`` says what was left out of it, and why."""

    def __init__(self, native: _native.Table, messages: list[str]) -> None:
        self._native, self.messages = native, messages

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._native.__arrow_c_stream__(requested_schema)

    def __len__(self) -> int:
        return len(self._native)

    def __repr__(self) -> str:
        return "\n".join([f"<leakcheck.Table of {len(self):,} rows>", *self.messages])

    def to_arrow(self) -> Any:
        """A ``pyarrow.Table``."""
        import pyarrow

        return pyarrow.table(self)

    def to_pandas(self) -> Any:
        """A ``pandas.DataFrame``, by way of pyarrow."""
        return self.to_arrow().to_pandas()

    def to_polars(self) -> Any:
        """A ``polars.DataFrame``."""
        import polars

        return polars.DataFrame(self)


@dataclass(frozen=True)
class Rewound:
    """The files that `rewind` wrote, relative to its output, and what it could not rebuild."""

    files: list[Path]
    messages: list[str]
