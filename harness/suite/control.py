"""Tell a changed engine from a changed platform, by running the baselines' own engine here.

A rounding band is wide enough to hide a small fault. The control is not: on one platform,
an unchanged engine gives the same numbers.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from harness.check.change import Change, differences
from harness.errors import EvidenceError
from harness.suite.session import Session
from harness.values.build import Build
from harness.values.finding import Baseline, Case
from harness.values.fit import Fit


class Control:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._sessions: dict[tuple[str, str], Session | None] = {}

    def sharpened(
        self,
        build: Build,
        doubtful: Sequence[tuple[Case, Baseline, Fit]],
        changes: Mapping[str, Change],
    ) -> dict[str, Change]:
        """The changes of fits that passed only within a band, where a control can be had."""
        groups = defaultdict(list)
        for case, baseline, fit in doubtful:
            groups[baseline.engine, baseline.engine_sha256].append((case, fit))
        sharper = {}
        for engine, group in groups.items():
            requests = [case.request() for case, _ in group]
            try:
                if not (session := self._release(*engine)):
                    continue
                controls = session.lab.fit(session.engines([build])[0], requests)
            except EvidenceError as error:
                self._sessions[engine] = None
                self._session.lab.progress.announce(f"no control run: {error.cause}")
                continue
            for (case, fit), control in zip(group, controls, strict=True):
                found = differences(case.request().model, control, fit)
                sharper[case.name] = changes[case.name]._replace(differences=found)
        return sharper

    def _release(self, label: str, digest: str) -> Session | None:
        """Baselines that were accepted from a checkout have no control."""
        if (label, digest) not in self._sessions:
            released = label in self._session.workspace.releases().releases
            session = self._session.with_engine(label)
            self._sessions[label, digest] = (
                session if released and session.source.digest() == digest else None
            )
        return self._sessions[label, digest]
