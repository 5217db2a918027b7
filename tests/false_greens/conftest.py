import shutil

import pytest

from harness.bank.workspace import USUAL_BUILDS
from harness.bugs.fix import mended, with_needed_fixes
from harness.bugs.store import Store
from harness.toolchain.checkout import Checkout
from tests.support import CHECKOUT, cli, commit, keep_only, write_engine


class Project:
    """A git checkout of the engine with part of the shipped bank, as a maintainer has it."""

    def __init__(self, folder, bank, patterns, builds):
        self.folder = write_engine(folder, whole=True)
        shutil.copytree(bank, folder, ignore=shutil.ignore_patterns("bugs"), dirs_exist_ok=True)
        shutil.copytree(bank / "bugs", folder / "harness_bugs")
        for manifest in folder.glob("reference_runs/*.yaml"):
            manifest.unlink()
        keep_only(folder, [f"*/{pattern}" for pattern in patterns], builds)
        self.builds = [word for build in builds for word in ("-b", build)]
        commit(folder, "the start")

    def __call__(self, *arguments, **options):
        return cli(*arguments, cwd=self.folder, **options)

    def edit(self, *edits):
        """The release with these edits, in place of any before."""
        write_engine(self.folder, *edits, whole=True)

    def patch(self, bug):
        """Apply a shipped record's fix to the engine as it now is."""
        source = Checkout(self.folder).source().tree()
        fixed = mended(source, with_needed_fixes(bug, Store(CHECKOUT).records()))
        for name in (name for name in fixed if fixed[name] != source[name]):
            (self.folder / name).write_bytes(fixed[name])

    def accept(self, *cases, **options):
        return self("accept", *cases, *self.builds, "--reason", "intended", **options)

    def statuses(self):
        return {r["id"]: r["status"] for r in self("bugs", "list", "--json").json["bugs"]}


@pytest.fixture
def project(tmp_path, bank_template):
    """project(*cases, builds=...) has baselines for those cases on those builds alone."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    return lambda *cases, builds=USUAL_BUILDS: Project(
        tmp_path / "fue", bank_template, cases, builds
    )
