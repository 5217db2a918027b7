"""One record. An update replaces single keys, so all that a person wrote survives.

Upstream's front matter only looks like YAML: its titles hold unquoted colons, and its reader
takes one line at a time. So it is split by key here, and only our own values are YAML.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from harness import storage
from harness.errors import FileError
from harness.format1 import pins as format1
from harness.values.fault import Aspect, Fault, Kind
from harness.values.finding import Occurrence
from harness.values.text import visible

STATUSES = ("open", "in-progress", "fixed", "wontfix", "duplicate")
SEVERITIES = ("low", "medium", "high", "critical")
ID = re.compile(r"BUG-[0-9]{4}")

_FRONT = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"^([A-Za-z_][\w-]*)[ \t]*:", re.MULTILINE)
_LISTS = ("expected", "observed")


class _Line(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, kw_only=True):
    """One fault, in each of these cases on each of these builds."""

    check: str
    aspect: Aspect = "fit"
    kind: Kind
    mark: str = ""
    builds: list[str]
    cases: list[str]


class Record:
    """A file of the tracker. `attached` has the files of format 1 that go with it to a new path."""

    def __init__(self, path: Path, text: str, attached: Mapping[str, str] = {}) -> None:
        front = _FRONT.match(text)
        if not front:
            raise FileError(path, 1, "has no front matter between two --- lines")
        self.path = path
        self.text = text
        self._attached = attached
        self.body = text[front.end() :]
        self._front = front[1]
        keys = list(_KEY.finditer(self._front))
        ends = [key.start() for key in keys[1:]] + [len(self._front)]
        self._spans = {key[1]: (key.start(), end) for key, end in zip(keys, ends, strict=False)}
        self.is_of_format_1 = self.get("format") == "1" or "pins" in self._spans
        if self.get("format") not in ("", "1", str(storage.RESULT_FORMAT)):
            storage.check_format(self._value("format"), path, newest=storage.RESULT_FORMAT)

    def get(self, key: str) -> str:
        """A plain value, read as upstream's tool reads it."""
        first_line = self._block(key).partition("\n")[0]
        text = first_line.partition(":")[2].strip()
        if re.fullmatch(r'"[^"\\]*"', text):
            return text[1:-1].strip()
        if text[:1] in ("'", '"', ">", "|"):
            try:
                return str(self._value(key)).strip()
            except FileError:
                return text
        return "" if text in ("null", "~") or text.startswith("#") else text

    @cached_property
    def id(self) -> str:
        return self.get("id")

    @cached_property
    def status(self) -> str:
        return self.get("status").partition(" #")[0].strip()

    @property
    def is_open(self) -> bool:
        return self.status in ("open", "in-progress")

    @property
    def merged_into(self) -> str:
        """The id of the record that has taken over its fault, if it is a duplicate."""
        return self.get("duplicate_of") if self.status == "duplicate" else ""

    @cached_property
    def listed(self) -> tuple[Occurrence, ...]:
        """Where its fault is expected, for as long as the record is accepted."""
        return self._occurrences("expected")

    @cached_property
    def observed(self) -> tuple[Occurrence, ...]:
        """Where the harness last saw its fault. `bugs accept` makes those expected."""
        return self._occurrences("observed")

    @cached_property
    def is_accepted(self) -> bool:
        return bool(self.get("accepted")) and (self.is_open or self.status == "wontfix")

    @property
    def expected(self) -> tuple[Occurrence, ...]:
        return self.listed if self.is_accepted else ()

    @property
    def place(self) -> str:
        """Its path in the workspace."""
        return f"{self.path.parent.name}/{self.path.name}"

    @cached_property
    def slug(self) -> str:
        """Its file's name without the number, which a copy keeps in another tracker."""
        return self.path.name[len(self.id) :]

    def summary(self) -> str:
        """The first section, which unlike the commands below it holds no path."""
        return re.split(r"^## .*", self.body, flags=re.MULTILINE)[:2][-1].strip()

    def updated(
        self, body: str | None = None, **values: str | int | Sequence[Occurrence]
    ) -> "Record":
        """A record of format 1 is converted when one of its lists changes."""
        front = self._front
        if self.is_of_format_1 and values.keys() & _LISTS:
            front = re.sub(r"^pins(?=[ \t]*:)", "expected", front, flags=re.MULTILINE)
            lists = {key: self._occurrences(key) for key in _LISTS if self._has(key)}
            values = {"format": storage.RESULT_FORMAT, **lists, **values}
        for key, value in values.items():
            current = Record(self.path, f"---\n{front}---\n")
            start, end = current._spans.get(key, (len(front), len(front)))
            comments = re.findall(r"^[ \t]*#.*\n", front[start:end], re.MULTILINE)
            front = front[:start] + _render(key, value) + "".join(comments) + front[end:]
        text = f"---\n{front}---\n{self.body if body is None else body}"
        return Record(self.path, text, self._attached)

    def renumbered(self, bug: str, folder: Path) -> "Record":
        attached = {key: self._attachment(key) for key in self._attached_keys()}
        return Record(folder / (bug + self.slug), self.text, attached).updated(id=bug)

    def files(self) -> dict[Path, str | None]:
        """What saving it writes. None is a file that it does not need."""
        files: dict[Path, str | None] = {}
        for key in format1.KEYS.values():
            is_attached = key in self._attached_keys()
            files[format1.attachment(self.path, key)] = (
                self._attachment(key) if is_attached else None
            )
        return files | {self.path: self.text}

    def closed(self, engine: str) -> "Record":
        """The record as fixed. It keeps where it was seen, to reopen if the fault returns."""
        seen = merged(self.listed, self.observed)
        return self.updated(status="fixed", fixed_in=engine, expected=(), observed=seen)

    def problems(self) -> list[str]:
        """What upstream's `fue-bug check` would reject, and what the harness cannot use."""
        status = self.status
        self._occurrences("observed")  # which raises if the list cannot be read
        nested = re.search(r"^[ \t]+status[ \t]*:", self._front, re.MULTILINE)
        rules = {
            "the id is not of the form BUG-NNNN": not ID.fullmatch(self.id),
            "the file's name does not start with its id": not self.path.name.startswith(self.id),
            "the title is empty": not self.get("title"),
            "the component is empty": not self.get("component"),
            f"the status is not one of {', '.join(STATUSES)}": self.get("status") not in STATUSES,
            f"the severity is not one of {', '.join(SEVERITIES)}": (
                self.get("severity") not in SEVERITIES
            ),
            "`reported` is not a date (YYYY-MM-DD)": not _is_date(self.get("reported")),
            "it is fixed, but `fixed_in` is empty": status == "fixed" and not self.get("fixed_in"),
            "it expects failures, but `accepted` has no reason": (
                self.listed and not self.get("accepted")
            ),
            "an entry runs over several lines, which fue-bug misreads": nested,
        }
        return [problem for problem, broken in rules.items() if broken]

    def _block(self, key: str) -> str:
        start, end = self._spans.get(key, (0, 0))
        return self._front[start:end]

    def _value(self, key: str) -> object:
        if key not in self._spans:
            return None
        line = self._front.count("\n", 0, self._spans[key][0]) + 2
        document = storage.parse_yaml(self._block(key), self.path, line)
        return document.get(key) if isinstance(document, dict) else document

    def format_1_pins(self, key: str = "pins") -> tuple[format1.Pin, ...]:
        if not self.is_of_format_1:
            return ()
        if key in self._attached_keys():
            return format1.attached_pins(self._attachment(key), format1.attachment(self.path, key))
        return storage.convert(self._listed(key), tuple[format1.Pin, ...], self.path)

    def _attached_keys(self) -> list[str]:
        return [key for key in format1.KEYS.values() if self.get(key) == format1.ATTACHED]

    def _attachment(self, key: str) -> str:
        return self._attached.get(key) or storage.read_stored(format1.attachment(self.path, key))

    def _has(self, key: str) -> bool:
        return format1.KEYS[key] in self._spans

    def _occurrences(self, key: str) -> tuple[Occurrence, ...]:
        if self.is_of_format_1:
            return tuple(pin.occurrence() for pin in self.format_1_pins(format1.KEYS[key]))
        occurrences = []
        for line in storage.convert(self._listed(key), list[_Line], self.path):
            fault = Fault(line.check, line.aspect, line.kind, line.mark)._asdict()
            for case in line.cases:
                occurrences += [Occurrence(case=case, build=b, **fault) for b in line.builds]
        return tuple(occurrences)

    def _listed(self, key: str) -> list[dict[str, object]]:
        lines = self._block(key).split("\n")[1:-1]
        try:  # as we write them, they are JSON too, which is read twenty times as fast
            listed = msgspec.json.decode(
                f"[{','.join(line.removeprefix('  - ') for line in lines)}]"
            )
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            listed = None
        return storage.convert(listed or self._value(key) or (), list[dict[str, object]], self.path)


def merged(older: Sequence[Occurrence], newer: Sequence[Occurrence]) -> tuple[Occurrence, ...]:
    """A newer occurrence takes the place of one of the same fault in the same result."""
    by_result: dict[tuple[str, str], list[Occurrence]] = defaultdict(list)
    for where in (*older, *newer):
        others = [other for other in by_result[where.result] if not other.is_of(where.fault)]
        by_result[where.result] = [*others, where]
    occurrences = [where for group in by_result.values() for where in group]
    return tuple(sorted(occurrences, key=lambda where: (where.result, where.fault)))


def _lines(occurrences: Sequence[Occurrence]) -> list[_Line]:
    """The cases that have one fault on the same builds share a line."""
    builds: dict[tuple[Fault, str], set[str]] = defaultdict(set)
    for where in occurrences:
        builds[where.fault, where.case].add(where.build)
    cases: dict[tuple[Fault, tuple[str, ...]], list[str]] = defaultdict(list)
    for fault, case in sorted(builds):
        cases[fault, tuple(sorted(builds[fault, case]))].append(case)
    return [
        _Line(**fault._asdict(), builds=list(names), cases=cases[fault, names])
        for fault, names in cases
    ]


def _render(key: str, value: str | int | Sequence[Occurrence]) -> str:
    if isinstance(value, int):
        return f"{key}: {value}\n"
    if isinstance(value, str):
        plain = re.fullmatch(r"[a-z-]+|BUG-\d+|\d{4}-\d\d-\d\d|\d+(\.\d+){2,}", value)
        safe = plain and key not in ("accepted", "title") and value not in ("null", "no", "yes")
        return f"{key}: {value if safe else _flow(value)}\n"
    items = "".join(f"  - {_flow(msgspec.to_builtins(line))}\n" for line in _lines(value))
    return f"{key}:\n{items}" if items else f"{key}: []\n"


def _flow(value: object) -> str:
    """YAML on one line: JSON, with the characters that YAML takes for breaks escaped."""
    text = msgspec.json.format(msgspec.json.encode(value).decode(), indent=0)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text)


def _is_date(text: str) -> bool:
    try:
        datetime.date.fromisoformat(text)
    except ValueError:
        return False
    return True


def markdown(text: str) -> str:
    """Users' text as Markdown that shows it and does nothing else."""
    return re.sub(r"[\\`*_{}\[\]<>()#!|~&$@:]", lambda mark: f"\\{mark[0]}", visible(text))


def fenced(lines: Sequence[str]) -> str:
    text = "\n".join(map(visible, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
