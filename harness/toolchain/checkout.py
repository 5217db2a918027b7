"""The engine in a folder, and in that folder's git history. Nothing here writes to either."""

import os
import posixpath
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from harness import download, storage
from harness.errors import UsageError
from harness.toolchain.source import API_HEADER, CORE, Source, from_tree, is_leftover, ships

EDITED = "+edits"  # follows the commit in the label of a tree that differs from it
_LABEL_DIGITS = 12
_PATHS = ("csrc", "src", "setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in")
# These options override the user's settings that would change what `git log` prints.
_LOG = ("log", "--no-show-signature", "--no-follow", "--root", "--encoding=UTF-8")
_LINK_MODE = b"120000"
_WORKSPACE_MARK = "builds/engines.yaml"
_WORKSPACE_FOLDERS = ("builds/", "series/", "reference_runs/", "bugs/", "harness_bugs/")


class Checkout(NamedTuple):
    """A folder that holds csrc/, or csrc/ alone."""

    folder: Path

    @classmethod
    def at(cls, folder: Path) -> "Checkout":
        folder = folder.resolve()
        return cls(
            folder.parent if folder.name == "csrc" and (folder / API_HEADER).is_file() else folder
        )

    @classmethod
    def holding(cls, start: Path) -> "Checkout | None":
        found = (f for f in (start, *start.parents) if (f / CORE / API_HEADER).is_file())
        return next(map(cls, found), None)

    def source(self) -> Source:
        """The working tree, with its uncommitted edits and without the files that git ignores."""
        root = self.folder
        if (root / API_HEADER).is_file():
            paths = {CORE + p.relative_to(root).as_posix(): p for p in storage.visible_files(root)}
            return from_tree(root.name, {name: _read(paths[name]) for name in filter(ships, paths)})
        new = self._names("ls-files", "-z", "--others", "--exclude-standard")
        rows = (row.partition("\t") for row in self._names("ls-files", "-z", "--eol"))
        line_ends = {name: ends.split()[:2] for ends, _, name in rows}
        if CORE + API_HEADER not in (*line_ends, *new):
            return self._without_git()
        tree = {}
        for name in _of_the_engine([*line_ends, *new]):
            # A listed folder is a link to one, or a submodule.
            for path in (
                [root / name] if (root / name).is_file() else storage.visible_files(root / name)
            ):
                tree[path.relative_to(root).as_posix()] = _read(path)
            if line_ends.get(name) == ["i/lf", "w/crlf"]:  # git converted it for this machine
                tree[name] = tree[name].replace(b"\r\n", b"\n")
        if CORE + API_HEADER not in line_ends or not (head := self.commit("HEAD")):
            return from_tree(root.name, tree)
        edits = self._names("diff", "-z", "--name-only", "--no-renames", "--relative", "HEAD")
        is_edited = any(map(ships, _of_the_engine([*edits, *new])))
        return from_tree(head[:_LABEL_DIGITS] + (EDITED if is_edited else ""), tree)

    def _without_git(self) -> Source:
        root = self.folder
        if (root / ".git").exists() and not self._git("rev-parse", "--git-dir"):
            raise UsageError(
                f"git cannot list the files of {root.name}, so its source is not known",
                "Run `git status` there to see why.",
            )
        below = (path for name in ("csrc", "src") for path in storage.visible_files(root / name))
        paths = (path for path in (*root.iterdir(), *below) if path.is_file())
        names = _of_the_engine(path.relative_to(root).as_posix() for path in paths)
        return from_tree(root.name, {name: _read(root / name) for name in names})

    def commit(self, revision: str) -> str | None:
        found = self._git(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
        return found.decode().strip() or None

    def source_at(self, commit: str) -> Source:
        rows = (row.partition(b"\t") for row in self._git("ls-tree", "-rz", commit).split(b"\0"))
        entries = {os.fsdecode(name): head.split() for head, _, name in rows if b" blob " in head}
        names = _of_the_engine(entries)
        batch = self._git("cat-file", "--batch", given=b"\n".join(entries[n][2] for n in names))
        start, tree = 0, {}
        for name in names:
            body = batch.index(b"\n", start) + 1
            end = body + int(batch[start:body].split()[2])
            tree[name], start = batch[body:end], end + 1
        links = {name: tree.pop(name) for name in names if entries[name][0] == _LINK_MODE}
        return from_tree(commit[:_LABEL_DIGITS], _with_links(tree, links))

    def history(self, tip: str, since: str | None = None) -> list[str]:
        """The commits that changed what ships, newest first, along first parents."""
        excluded = [f"^{since}"] if since else []
        return self._words("rev-list", "--first-parent", tip, *excluded, "--", *_PATHS)

    def parents(self, commit: str) -> list[str]:
        """None at the start of the history, or where a shallow clone cuts it off."""
        return self._words("rev-parse", f"{commit}^@")

    def is_shallow(self) -> bool:
        return self._words("rev-parse", "--is-shallow-repository") == ["true"]

    def is_cut_off(self, commit: str) -> bool:
        """Whether a shallow clone starts here. Such a commit seems to bring every file."""
        return self.is_shallow() and not self.parents(commit)

    def commits_changing(self, path: Path, text: str = "") -> list[str]:
        """Those that changed a file or folder, or how often a text stands in it. Newest first."""
        pickaxe = [f"-S{text}", "--text"] if text else []
        return self._words(*_LOG, "--format=%H", *pickaxe, "--", str(path))

    def ignored_folders(self, folders: Iterable[Path]) -> list[Path]:
        """Among these and their parents, those that an ignore rule hides. They need not exist."""
        with_parents = {path for folder in folders for path in (folder, *folder.parents)}
        inside = sorted(path for path in with_parents if self.folder in path.parents)
        asked = b"".join(os.fsencode(path) + b"/\0" for path in inside)
        listed = self._git("check-ignore", "-z", "--stdin", "--no-index", given=asked)
        return [Path(os.fsdecode(name)) for name in listed.split(b"\0")[:-1]]

    def has_edits(self, path: Path) -> bool:
        """Whether tracked files there differ from the last commit."""
        return bool(self._git("status", "--porcelain", "--untracked-files=no", "--", str(path)))

    def title(self, commit: str) -> str:
        return self._git(*_LOG, "-1", "--format=%s", commit).decode(errors="replace").strip()

    def _words(self, *arguments: str) -> list[str]:
        return self._git(*arguments).decode().split()

    def _names(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(*arguments)).split("\0")[:-1]

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        """git's output, which is empty where git is absent or has no answer."""
        # A hook's GIT_DIR and GIT_INDEX_FILE belong to the folder in which it was started.
        ours = {n: v for n, v in os.environ.items() if n not in ("GIT_DIR", "GIT_INDEX_FILE")}
        command = ["git", "--no-optional-locks", "-C", str(self.folder), *arguments]
        try:
            done = subprocess.run(command, input=given, capture_output=True, env=ours)
        except FileNotFoundError:
            return b""
        if done.returncode and b"safe.directory" in done.stderr:
            command_to_trust = done.stderr.decode(errors="replace").strip().splitlines()[-1]
            raise UsageError(
                f"git will not read {self.folder.name}, because another user owns the repository",
                f"If you trust it: {command_to_trust.strip()}",
            )
        return b"" if done.returncode else done.stdout


def _of_the_engine(names: Iterable[str]) -> list[str]:
    """Without leftovers, and without any workspace that the checkout holds."""
    kept = [name for name in names if not is_leftover(name)]
    homes = [name.removesuffix(_WORKSPACE_MARK) for name in kept if name.endswith(_WORKSPACE_MARK)]
    ours = tuple(home + folder for home in homes for folder in _WORKSPACE_FOLDERS)
    return [name for name in kept if not name.startswith(ours)]


def _read(path: Path) -> bytes:
    return storage.read_bytes(path, download.MAX_BYTES)


def _with_links(tree: dict[str, bytes], links: dict[str, bytes]) -> dict[str, bytes]:
    """Each link has the content of the file or folder that it leads to, as in a working tree."""
    for _ in links:  # one may lead to another
        for name, text in links.items():
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name), os.fsdecode(text)))
            inside = [other for other in tree if f"{other}/".startswith(f"{target}/")]
            if not name.startswith(f"{target}/"):
                tree |= {name + other.removeprefix(target): tree[other] for other in inside}
    return tree
