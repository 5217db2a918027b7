"""One record. An update replaces single keys, so all that a person wrote survives.

Upstream's front matter only looks like YAML: its titles hold unquoted colons, and its reader
takes one line at a time. So it is split by key here, and only our own values are YAML.
"""

import datetime
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import msgspec

from harness import storage
from harness.bugs.old_marks import with_code
from harness.errors import FileError
from harness.values.finding import Pin
from harness.values.text import visible

STATUSES = ("open", "in-progress", "fixed", "wontfix", "duplicate")
SEVERITIES = ("low", "medium", "high", "critical")
ID = re.compile(r"BUG-[0-9]{4}")

_FRONT = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"^([A-Za-z_][\w-]*)[ \t]*:", re.MULTILINE)
# Pins that would bury a record's text go into a file beside it, and its key says so.
_PIN_KEYS = ("pins", "observed")
_ATTACHED = "attached"
_MOST_PIN_BYTES = 20_000


class _Attachment(msgspec.Struct):
    pins: list[dict[str, object]]


class Record:
    """A file of the tracker. `attached` has the long lists of pins that are not yet saved."""

    def __init__(self, path: Path, text: str, attached: Mapping[str, tuple[Pin, ...]] = {}) -> None:
        if not (front := _FRONT.match(text)):
            raise FileError(path, 1, "has no front matter between two --- lines")
        self.path = path
        self.text = text
        self._attached = attached
        self.body = text[front.end() :]
        self._front = front[1]
        keys = list(_KEY.finditer(self._front))
        ends = [key.start() for key in keys[1:]] + [len(self._front)]
        self._spans = {key[1]: (key.start(), end) for key, end in zip(keys, ends, strict=False)}
        if "format" in self._spans and self.get("format") != str(storage.FORMAT):
            storage.check_format(self._value("format"), path)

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

    @property
    def id(self) -> str:
        return self.get("id")

    @property
    def status(self) -> str:
        return self.get("status").partition(" #")[0].strip()

    @property
    def is_open(self) -> bool:
        return self.status in ("open", "in-progress")

    @cached_property
    def pins(self) -> tuple[Pin, ...]:
        return self._pins("pins")

    @cached_property
    def observed(self) -> tuple[Pin, ...]:
        """What the harness last saw. `bugs accept` turns it into pins."""
        return self._pins("observed")

    @property
    def is_accepted(self) -> bool:
        return bool(self.get("accepted")) and (self.is_open or self.status == "wontfix")

    @property
    def active_pins(self) -> tuple[Pin, ...]:
        return self.pins if self.is_accepted else ()

    @property
    def slug(self) -> str:
        """Its file's name without the number, which a copy keeps in another tracker."""
        return self.path.name[len(self.id) :]

    def summary(self) -> str:
        """The first section, which unlike the commands below it holds no path."""
        return re.split(r"^## .*", self.body, flags=re.MULTILINE)[:2][-1].strip()

    def updated(self, body: str | None = None, **values: str | int | Sequence[Pin]) -> "Record":
        front, attached = self._front, dict(self._attached)
        for key, value in values.items():
            if not isinstance(value, str | int) and len(_render(key, value)) > _MOST_PIN_BYTES:
                attached[key], value = tuple(value), _ATTACHED
            current = Record(self.path, f"---\n{front}---\n")
            start, end = current._spans.get(key, (len(front), len(front)))
            comments = re.findall(r"^[ \t]*#.*\n", front[start:end], re.MULTILINE)
            front = front[:start] + _render(key, value) + "".join(comments) + front[end:]
        text = f"---\n{front}---\n{self.body if body is None else body}"
        return Record(self.path, text, attached)

    def renumbered(self, bug: str, folder: Path) -> "Record":
        path = folder / (bug + self.slug)
        attached = {key: self._pins(key) for key in _PIN_KEYS if self.get(key) == _ATTACHED}
        return Record(path, self.text, attached).updated(id=bug)

    def files(self) -> dict[Path, str | None]:
        """What saving it writes. None is a file that it does not need."""
        files: dict[Path, str | None] = {}
        for key in _PIN_KEYS:
            files[self._attachment(key)] = None
            if self.get(key) == _ATTACHED:
                rows = ",\n".join(msgspec.json.encode(pin).decode() for pin in self._pins(key))
                text = f'{{"format":{storage.FORMAT},"pins":[\n{rows}\n]}}\n'
                files[self._attachment(key)] = text
        return files | {self.path: self.text}

    def _attachment(self, key: str) -> Path:
        return self.path.with_suffix(f".{key}.json")

    def closed(self, engine: str) -> "Record":
        """The record as fixed. It keeps what it observed, to reopen if the fault returns."""
        return self.updated(
            status="fixed", fixed_in=engine, pins=(), observed=self.pins or self.observed
        )

    def problems(self) -> list[str]:
        """What upstream's `fue-bug check` would reject, and what the harness cannot use."""
        status, pins = self.status, self.pins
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
            "it has pins, but no reason in `accepted`": pins and not self.get("accepted"),
            "a pin runs over several lines, which fue-bug misreads": nested,
            "a pin with status ok has no loglik": any(
                pin.status == "ok" and pin.loglik is None for pin in (*pins, *self.observed)
            ),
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

    def _pins(self, key: str) -> tuple[Pin, ...]:
        if self.get(key) != _ATTACHED:
            pins = self._listed(key)
        elif key in self._attached:
            return self._attached[key]
        else:
            path = self._attachment(key)
            pins = storage.parse_json(storage.read_stored(path), _Attachment, path).pins
        # The first release had a word of its own for a program's reference.
        pins = [p | {"against": "reference"} if p.get("against") == "program" else p for p in pins]
        return tuple(map(with_code, storage.convert(pins, tuple[Pin, ...], self.path)))

    def _listed(self, key: str) -> list[dict[str, object]]:
        lines = self._block(key).split("\n")[1:-1]
        try:  # as we write them, they are JSON too, which is read twenty times as fast
            listed = msgspec.json.decode(
                f"[{','.join(line.removeprefix('  - ') for line in lines)}]"
            )
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            listed = None
        return storage.convert(listed or self._value(key) or (), list[dict[str, object]], self.path)


def _render(key: str, value: str | int | Sequence[Pin]) -> str:
    if isinstance(value, int):
        return f"{key}: {value}\n"
    if isinstance(value, str):
        plain = re.fullmatch(r"[a-z-]+|BUG-\d+|\d{4}-\d\d-\d\d|\d+(\.\d+){2,}", value)
        safe = plain and key not in ("accepted", "title") and value not in ("null", "no", "yes")
        return f"{key}: {value if safe else _flow(value)}\n"
    items = "".join(f"  - {_flow(msgspec.to_builtins(pin))}\n" for pin in value)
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
