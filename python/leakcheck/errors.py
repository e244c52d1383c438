"""Exceptions, by kind."""


class LeakcheckError(Exception):
    """There was no audit. It says where, what was found, and what to do."""

    def __init__(self, place: str, problem: str, fix: str) -> None:
        super().__init__(place, problem, fix)
        self.place, self.problem, self.fix = place, problem, fix

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}\n  fix: {self.fix}"


class ConfigError(LeakcheckError):
    """A config or a rule file is wrong."""


class InputError(LeakcheckError):
    """A table or an option holds something that cannot be audited."""


class FileError(LeakcheckError):
    """A file or a stream could not be read or written."""


class PipelineError(LeakcheckError):
    """The pipeline failed, or cannot be replayed. Its own exception is the ``__cause__``."""


class GateFailed(AssertionError):
    """The audit was done, and the gate did not pass."""
