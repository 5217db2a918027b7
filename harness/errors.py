"""The errors that users see, each with its exit code."""

from pathlib import Path

PASSED, FAILED, BAD_INPUT, INCOMPLETE = 0, 1, 2, 3
INTERRUPTED = 130  # as a shell reports Ctrl-C


class HarnessError(Exception):
    """A cause in plain words and, where one is known, the remedy."""

    exit_code = INCOMPLETE

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause}\n{remedy}" if remedy else cause)
        self.cause = cause
        self.remedy = remedy


class RefusedError(HarnessError):
    """The evidence speaks against what was asked."""

    exit_code = FAILED


class StoppedError(HarnessError):
    """The user interrupted a search, which has shown what it found until then."""

    exit_code = INTERRUPTED


class UsageError(HarnessError):
    """Bad usage or input."""

    exit_code = BAD_INPUT


class FileError(UsageError):
    """A file that cannot be understood."""

    def __init__(self, path: str | Path, line: int | None, cause: str, remedy: str = "") -> None:
        super().__init__(f"{path}:{line}: {cause}" if line else f"{path}: {cause}", remedy)
        self.line = line


class EvidenceError(HarnessError):
    """The evidence is incomplete: something could not be fetched, built or run."""


class UnreachableError(EvidenceError):
    """A server gave no usable answer, so asking it for more is futile."""


class NotFoundError(EvidenceError):
    """A server answered, and lacks the file."""


class CompileError(EvidenceError):
    """The compiler or the linker rejected the engine."""


class ProofError(EvidenceError):
    """A compiled engine does not have the arithmetic that its build declares."""
