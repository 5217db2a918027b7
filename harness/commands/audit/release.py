"""May this engine ship? The whole bank, strictly, on binaries that were compiled twice."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from harness import storage
from harness.commands.bisect.releases import Move, moved_since
from harness.errors import FAILED
from harness.parallel import in_parallel
from harness.subjects.lab import Engine
from harness.subjects.program import Program, judge_program
from harness.suite.session import Session
from harness.suite.suite import Suite
from harness.values.build import Build
from harness.values.run import Run, RunStatus

BUILDS = ("sse2", "x87", "sse2-library")


class Audit(NamedTuple):
    suite: Suite
    run: Run
    second_binaries: dict[str, str]  # by build, the hash of the second compile
    started: str
    finished: str
    program: Program | None = None
    against: str | None = None
    moves: Sequence[Move] = ()

    @property
    def irreproducible(self) -> list[str]:
        return [
            b.build for b in self.run.builds if self.second_binaries[b.build] != b.binary_sha256
        ]

    @property
    def exit_code(self) -> int:
        return FAILED if self.irreproducible else self.run.exit_code

    @property
    def status(self) -> RunStatus:
        return "FAILED" if self.irreproducible else self.run.status


def audit(session: Session, against: str | None, program: Program | None) -> Audit:
    started = _now()
    older = session.with_engine(against) if against else None
    label = older.source.label if older else None  # a bad name fails before the long work
    suite = Suite(session, BUILDS)
    _ = session.source, session.lab.backend  # once, before the threads start
    session.lab.progress.announce(f"compiling {', '.join(BUILDS)} twice from clean")
    compiled = in_parallel(lambda build: _compile_twice(session, build), suite.builds)
    suite.engines = [engine for engine, _ in compiled]
    run = suite.run(strict=True, fresh_oracle=True)
    judged = judge_program(suite, program) if program else []
    moves = moved_since(older, run.findings) if older else []
    # Only a label: the evidence must hold no path of this machine.
    options = ("--engine", session.source.label) if session.engine_choice else ()
    run = replace(run, findings=(*run.findings, *judged), options=options)
    hashes = {engine.provenance.build: second for engine, second in compiled}
    return Audit(suite, run, hashes, started, _now(), program, label, moves)


def _compile_twice(session: Session, build: Build) -> tuple[Engine, str]:
    lab = session.lab
    compilation = lab.compilation(session.source, build)
    first, second = compilation.fresh(lab.jobs), compilation.fresh(lab.jobs)
    return lab.install(first, session.source, build), storage.sha256(second)


def _now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
