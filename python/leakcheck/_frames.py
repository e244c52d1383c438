"""What each dataframe library needs on the way to Arrow, and on the way back."""

from typing import Any, Protocol

from . import _native
from .results import Table


class Frame(Protocol):
    """A pandas, polars, pyarrow or DuckDB table, or any other Arrow stream."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


def with_index(frame: Any) -> Any:
    """pandas keeps ids that count up as a range, which Arrow would drop even if it has a name."""
    is_ranged = type(getattr(frame, "index", None)).__name__ == "RangeIndex" and hasattr(frame, "columns")
    if not is_ranged or frame.index.name in (None, *frame.columns):
        return frame
    import pandas

    return frame.set_axis(pandas.Index(frame.index.to_numpy(), name=frame.index.name))


def like(model: Any, table: Table) -> Any:
    """`table`, as the type that `model` has. Categories gain the past values that no row holds today."""
    library = type(model).__module__.partition(".")[0].lstrip("_")
    if library == "polars":
        return table.to_polars().cast(model.schema)
    if library == "pandas":
        return _like_pandas(model, table.to_arrow())
    if library == "duckdb":
        import duckdb

        return duckdb.from_arrow(table.to_arrow())
    return _cast(table.to_arrow(), model.schema) if library == "pyarrow" else table


def _like_pandas(model: Any, table: Any) -> Any:
    import pandas
    import pyarrow

    # The schema's metadata brings back the index and the dtypes.
    frame = _cast(table, pyarrow.Schema.from_pandas(with_index(model))).to_pandas()
    for name, dtype in model.dtypes.items():
        if dtype == "category":
            values, known = frame[name].astype("category").cat, dtype.categories
            if isinstance(known, pandas.IntervalIndex):
                labels = pyarrow.table(_native.Table(pandas.DataFrame({"band": pandas.Categorical(known, known)})))
                values = values.rename_categories(dict(zip(labels["band"].to_pylist(), known, strict=True))).cat
            past = values.categories.difference(known)
            frame[name] = values.set_categories(known.append(past) if len(past) else known, ordered=dtype.ordered)
    return frame


def _cast(table: Any, schema: Any) -> Any:
    """Arrow casts only text to a dictionary. pandas' bands stay as their labels."""
    import pyarrow

    columns = []
    for values, dtype in zip(table.columns, schema.types, strict=True):
        if not pyarrow.types.is_dictionary(dtype):
            values = values.cast(dtype)
        elif not isinstance(dtype.value_type, pyarrow.ExtensionType):
            values = values.cast(dtype.value_type).dictionary_encode().cast(dtype)
        columns.append(values)
    return pyarrow.table(columns, names=schema.names, metadata=schema.metadata)
