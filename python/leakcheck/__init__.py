"""Finds the features of a churn model that were written after the renewal began.

Keyword arguments mirror the command's flags. A frame is anything with ``__arrow_c_stream__``.
"""

from ._native import VERSION as __version__
from .commands import audit, build, rewind, scan, uplift
from .errors import ConfigError, FileError, GateFailed, InputError, LeakcheckError, PipelineError
from .results import Report, Rewound, Table, UpliftReport

__all__ = [
    "ConfigError",
    "FileError",
    "GateFailed",
    "InputError",
    "LeakcheckError",
    "PipelineError",
    "Report",
    "Rewound",
    "Table",
    "UpliftReport",
    "__version__",
    "audit",
    "build",
    "rewind",
    "scan",
    "uplift",
]
