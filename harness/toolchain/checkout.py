"""The engine in a folder, and in that folder's git history. Nothing here writes to either."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from harness import storage
from harness.toolchain.source import API_HEADER, CORE, Source, from_tree, is_source

EDITED = "+edits"  # follows the commit in the label of a tree that differs from it
_LABEL_DIGITS = 12
_PATHS = ("csrc", "src", "setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in")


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
        """With its uncommitted edits."""
        root = self.folder
        if (root / API_HEADER).is_file():
            paths = {CORE + p.relative_to(root).as_posix(): p for p in storage.visible_files(root)}
        else:
            found = [
                *root.glob("*"),
                *(p for n in _PATHS[:2] for p in storage.visible_files(root / n)),
            ]
            paths = {path.relative_to(root).as_posix(): path for path in found if not path.is_dir()}
        tree = {name: storage.read_bytes(path) for name, path in paths.items() if is_source(name)}
        label = root.name
        if self._git("ls-files", CORE + API_HEADER) and (head := self.commit("HEAD")):
            edits = self._git("status", "--porcelain", "--untracked-files=all", "-z", "--", *_PATHS)
            names = os.fsdecode(edits).split("\0")
            edited = any(n[:2] != "??" or n.endswith(tuple(tree)) for n in names if n)
            label = head[:_LABEL_DIGITS] + EDITED * edited
        return from_tree(label, tree)

    def commit(self, revision: str) -> str | None:
        found = self._git(
            "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
        )
        return found.decode().strip() or None

    def source_at(self, commit: str) -> Source:
        entries = (row.partition(b"\t") for row in self._git("ls-tree", "-rz", commit).split(b"\0"))
        blobs = {
            os.fsdecode(name): head.split()[2] for head, _, name in entries if b" blob " in head
        }
        blobs = {name: blob for name, blob in blobs.items() if is_source(name)}
        batch, start, tree = (
            self._git("cat-file", "--batch", given=b"\n".join(blobs.values())),
            0,
            {},
        )
        for name in blobs:
            body = batch.index(b"\n", start) + 1
            end = body + int(batch[start:body].split()[2])
            tree[name], start = batch[body:end], end + 1
        return from_tree(commit[:_LABEL_DIGITS], tree)

    def history(self, tip: str) -> list[str]:
        """The commits that changed what ships, newest first, along first parents."""
        return self._git("rev-list", "--first-parent", tip, "--", *_PATHS).decode().split()

    def commits_changing(self, path: Path, text: str = "") -> list[str]:
        """Those that changed a file or folder, or how often a text stands in it. Newest first."""
        pickaxe = [f"-S{text}", "--text"] if text else []
        listed = self._git("log", "--format=%H", "--no-show-signature", *pickaxe, "--", str(path))
        return listed.decode().split()

    def has_edits(self, path: Path) -> bool:
        """Whether tracked files there differ from the last commit."""
        return bool(self._git("status", "--porcelain", "--untracked-files=no", "--", str(path)))

    def title(self, commit: str) -> str:
        return self._git("log", "-1", "--format=%s", commit).decode(errors="replace").strip()

    def _git(self, *arguments: str, given: bytes = b"") -> bytes:
        """Nothing, where git is absent or refuses."""
        # A hook's GIT_DIR and GIT_INDEX_FILE belong to the folder in which it was started.
        ours = {n: v for n, v in os.environ.items() if n not in ("GIT_DIR", "GIT_INDEX_FILE")}
        command = ["git", "--no-optional-locks", "-C", str(self.folder), *arguments]
        try:
            done = subprocess.run(command, input=given, capture_output=True, env=ours)
        except FileNotFoundError:
            return b""
        return b"" if done.returncode else done.stdout
