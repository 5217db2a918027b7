"""A workspace, an engine and a factory of subjects: what every command works with."""

import os
from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from harness.bank.cases import Bank, input_files, load_file, printable
from harness.bank.workspace import RECIPES, USUAL_BUILDS, Workspace, find_workspace, is_wheel_name
from harness.errors import EvidenceError, UsageError
from harness.parallel import in_parallel
from harness.subjects.factory import DEFAULT_TIMEOUT, BackendChoice, SubjectFactory
from harness.subjects.program import Program, find_program, ready_made
from harness.subjects.subject import Progress, Subject
from harness.suite.stored import has_baselines, load_baselines
from harness.toolchain.checkout import Checkout
from harness.toolchain.engines import RELEASE_PREFIX, load_source
from harness.toolchain.published import newest_python
from harness.toolchain.source import Source, is_distribution
from harness.values.build import Build
from harness.values.finding import Baseline, Case
from harness.values.run import Rerun

if TYPE_CHECKING:
    from harness.suite.replies import RepliedWheel

Recipe = Build | Program  # how a subject is made


class Session:
    """`engine` and `against` are as typed, and `options` are what else a rerun needs."""

    def __init__(
        self,
        workspace: Workspace,
        factory: SubjectFactory,
        engine: str | Source | None = None,
        options: tuple[str, ...] = (),
        nearby: Checkout | None = None,
        against: str | None = None,
        replies: Path | None = None,
    ) -> None:
        self.workspace = workspace
        self.factory = factory
        self.engine_choice = engine
        self.against = against
        self.replies = replies
        self._options = options
        self._baselines: dict[str, Mapping[str, Baseline]] = {}
        self._nearby = nearby  # the checkout that holds the current folder or the workspace

    @cached_property
    def source(self) -> Source:
        if isinstance(self.engine_choice, Source):
            return self.engine_choice
        return load_source(
            self.engine_choice,
            self.workspace.releases(),
            self._nearby,
            self.factory.progress.announce,
        )

    @cached_property
    def base(self) -> Source:
        """What a release is compared with: --against, or else the pinned release."""
        if self.against:
            return self.with_engine(self.against).source
        if self.tests_pinned_by_default:
            return self.source
        return self.with_release(self.workspace.releases().pinned).source

    @cached_property
    def last_accepted(self) -> Source:
        """--against, or the last commit that changed the baselines, or else the pinned release."""
        checkout, baselines = self.checkout, self.workspace.baselines
        if not checkout or self.against:
            return self.base
        commits = checkout.commits_changing(baselines)
        if commits and checkout.has_edits(baselines):  # `accept` has run since the last commit
            return checkout.source_at(checkout.commit("HEAD") or commits[0])
        if commits and not checkout.is_cut_off(commits[0]):
            return checkout.source_at(commits[0])
        return self.base

    @cached_property
    def replied(self) -> "Mapping[str, RepliedWheel]":
        """The wheels that gave the replies of --replies, by their short names."""
        if not self.replies:
            return {}
        from harness.suite.replies import replied_wheels

        return replied_wheels(self, self.replies)

    @property
    def checkout(self) -> Checkout | None:
        """The folder that the engine comes from, or else the one nearby."""
        if isinstance(self.engine_choice, str):
            folder = Path(self.engine_choice)
            if folder.is_dir() and not is_distribution(folder):
                return Checkout.at(folder)
        return self._nearby

    @property
    def tests_pinned_by_default(self) -> bool:
        return not (self.engine_choice or self._nearby)

    def anew(self) -> "Session":
        """The same, with nothing read from the workspace yet."""
        return self.with_engine(self.engine_choice)

    def with_engine(self, choice: str | Source | None) -> "Session":
        # Replies are of an engine that the user named, and not of one that we derive from it.
        replies = None if isinstance(choice, Source) else self.replies
        others = (self._options, self.checkout, self.against, replies)
        return Session(self.workspace, self.factory, choice, *others)

    def with_release(self, version: str) -> "Session":
        is_ambiguous = Path(version).exists()  # with a file or folder of that name
        return self.with_engine(RELEASE_PREFIX + version if is_ambiguous else version)

    def program(self, binary: str | None, made_by: str | None) -> list[Program]:
        if made_by and not binary:
            raise UsageError("--made-by describes a program, and needs --binary")
        return (
            [find_program(binary, made_by and self.workspace.build(made_by).name)] if binary else []
        )

    def recipes(
        self, builds: Sequence[str] | None, binary: str | None, made_by: str | None
    ) -> list[Recipe]:
        """The builds and the program that the user named. If it is empty, the command chooses."""
        programs = self.program(binary, made_by)
        names = dict.fromkeys(builds or self.replied)
        if self.replied and self.replied.keys().isdisjoint(names):
            wheels = ", ".join(self.replied)
            raise UsageError("--build names no wheel of the replies", f"They are of {wheels}.")
        return [*map(self.build, names), *programs]

    def build(self, name: str) -> Build:
        """One of the workspace's, or a single wheel."""
        if not self.is_single_wheel(name):
            return self.workspace.build(name)
        from harness.suite.single_wheels import build_named

        return build_named(self, name)

    def is_single_wheel(self, name: str) -> bool:
        return is_wheel_name(name) and name not in self.workspace.build_names()

    def twin_of(self, name: str) -> str:
        """For a single wheel, our build for its platform."""
        if not self.is_single_wheel(name):
            return ""
        from harness.suite.single_wheels import twin_of

        return twin_of(self, name)

    def subject(self, recipe: Recipe | str, *, fresh: bool = False) -> Subject:
        if isinstance(recipe, Program):
            return ready_made(recipe, self.factory.pace)
        build = self.build(recipe) if isinstance(recipe, str) else recipe
        if self.is_single_wheel(build.name):
            from harness.suite.single_wheels import subject_for

            return subject_for(self, build)
        source = self.with_libraries(self.source) if build.subject == "package" else self.source
        return self.factory.subject(source, self.settled(build), fresh=fresh)

    def with_libraries(self, source: Source) -> Source:
        """Those that its version forgot to require. So a release's tag gives that one's results."""
        undeclared = self.workspace.releases().undeclared.get(str(source.version()), ())
        return replace(source, undeclared=undeclared)

    def settled(self, build: Build) -> Build:
        """The build, with a version in place of `python: newest`."""
        if build.python != "newest":
            return build
        newest = newest_python(self.wheels())
        if not newest:
            raise EvidenceError(
                f"{build.name} needs a release with binary wheels, and none is pinned"
            )
        return replace(build, python=newest)

    def wheels(self) -> list[str]:
        """The names of a release's published wheels. Other engines go by the pinned release's."""
        releases = self.workspace.releases()
        return list(self.source.published or releases.wheels_of(releases.pinned))

    def subjects(self, recipes: Sequence[Recipe | str], *, fresh: bool = False) -> list[Subject]:
        return in_parallel(lambda recipe: self.subject(recipe, fresh=fresh), recipes)

    def baselines(self, build: str) -> Mapping[str, Baseline]:
        """Those that the build has of its own."""
        if build not in self._baselines:
            self._baselines[build] = load_baselines(self.workspace, build)
        return self._baselines[build]

    def baselines_for(self, recipe: Recipe) -> Mapping[str, Baseline]:
        """A build that shares another's has its own only where it is known to differ."""
        own = self.baselines(recipe.name)
        if not held_to(recipe):
            return own
        twin = self.twin_of(recipe.name)
        shared = self.baselines_for(self.build(twin)) if twin else self.baselines(held_to(recipe))
        differing = {
            case: replace(own[case], before=shared[case].fit) for case in own if case in shared
        }
        return ChainMap(differing, shared)  # type: ignore[arg-type]

    def case(self, choice: str) -> Case:
        """A file, or a case of the bank."""
        path = Path(choice)
        return load_file(path) if path.exists() and not path.is_dir() else self._bank.one(choice)

    def cases(self, choices: Sequence[str]) -> list[Case]:
        """Files, folders of them, and cases or folders of the bank."""
        cases = []
        for choice in choices:
            path = Path(choice)
            if path.is_dir():
                files = input_files(path)
                if not files:
                    raise UsageError(f"the folder {choice} holds no .inp, .pre or script case")
                cases += [self._file_in(path, file) for file in files]
            elif path.exists():
                cases.append(load_file(path))
            else:
                cases += map(self._bank.load, self._bank.named(choice))
        return list({(case.name, case.path): case for case in cases}.values())

    def _file_in(self, folder: Path, file: Path) -> Case:
        """A case of the bank keeps its name. Any other file is named from the folder on."""
        series = self.workspace.series.resolve()
        if file.resolve().is_relative_to(series):
            return self._bank.load(self._bank.named(str(file))[0])
        return load_file(file, printable(file.relative_to(folder).as_posix()))

    @cached_property
    def _bank(self) -> Bank:
        return Bank(self.workspace)

    def rerun(self, recipes: Sequence[Recipe], spell: Callable[[str], str] | None = None) -> Rerun:
        """`spell` writes paths for a reader elsewhere, whom our other options do not concern."""
        engine: tuple[str, ...] = ()
        choice = self.engine_choice
        if isinstance(choice, str):
            engine = ("--engine", spell(choice) if spell and Path(choice).exists() else choice)
        elif spell and self._nearby and not self.workspace.root.is_relative_to(self._nearby.folder):
            engine = ("--engine", spell(str(self._nearby.folder)))
        subjects = {r.name: r.options(spell or str) for r in recipes if isinstance(r, Program)}
        for name in filter(self.is_single_wheel, (recipe.name for recipe in recipes)):
            subjects[name] = ("--build", name)
            if name in self.replied:
                subjects[name] += ("--replies", (spell or str)(str(self.replies)))
        options = engine + (() if spell else self._options)
        return Rerun(options, subjects, tuple(self.accepted_by_default()), self.workspace.writable)

    def accepted_by_default(self) -> list[str]:
        """The usual builds, and any other that has baselines and shares none."""
        workspace = self.workspace
        others = [name for name in workspace.build_names() if name not in USUAL_BUILDS]
        unusual = [name for name in others if has_baselines(workspace, name)]
        return [*USUAL_BUILDS, *(name for name in unusual if not workspace.build(name).baselines)]


def held_to(recipe: Recipe) -> str:
    """The build whose baselines it shares, if there is one."""
    return recipe.baselines if isinstance(recipe, Build) else ""


def open_session(
    workspace: str | None,
    engine: str | None,
    backend: BackendChoice = "auto",
    jobs: int | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
    against: str | None = None,
    replies: Path | None = None,
) -> Session:
    """Its factory is a context manager, which the caller ends."""
    given = {
        "--against": against,
        "--workspace": workspace,
        "--backend": backend != "auto" and backend,
    }
    options = tuple(word for name, value in given.items() if value for word in (name, str(value)))
    checkout = Checkout.holding(Path.cwd())
    found = find_workspace(
        Path(workspace) if workspace else None, checkout.folder if checkout else None
    )
    checkout = checkout or (Checkout.holding(found.root) if found.writable else None)
    factory = SubjectFactory(RECIPES, backend, jobs, timeout, progress)
    if found.finish_writing():
        factory.progress.announce(
            "an earlier command was interrupted; its files are now all written"
        )
    return Session(found, factory, engine, options, checkout, against, replies)


def is_strict(choice: bool | None) -> bool:
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    return in_ci if choice is None else choice
