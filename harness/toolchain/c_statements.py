"""The statements of a C file and their conditions, found without preprocessing it."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>/\*.*?\*/ | //[^\n]* | \\\r?\n)
    | ^[ \t]*\#[ \t]*(?P<directive>\w*)(?P<rest>(?:\\\r?\n | /\*.*?\*/ | [^\n])*)
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | \w+ | && | \|\| | <<= | >>= | [=!<>]= | \S""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_HEADS = ("if", "for", "while", "switch")
_CHOOSING = {"?", "&&", "||"}
_BEFORE_A_VALUE = {"=", "<<=", ">>=", "return"}
# The compiler works out the conditions of the first three. An assertion is not meant to fail.
_WITHOUT_BRANCHES = {"case", "static", "_Static_assert", "assert"}


class Item(NamedTuple):
    """A token, or a pair of brackets with the items between them."""

    text: str  # of the token, or the opening bracket
    start: int
    end: int
    block: int  # where the #if or #else that holds it starts, or 0
    inner: Sequence["Item"] = ()

    def code(self) -> str:
        if not self.inner:
            return self.text
        return f"{self.text}{_code(self.inner)})"


class CStatement(NamedTuple):
    """A simple statement, a label, or the head of a function or of a compound statement."""

    items: Sequence[Item]
    function: int | None  # where the body of its function starts

    @property
    def keyword(self) -> str:
        return self.items[0].text

    @property
    def syntax(self) -> str:
        """Without comments and layout. A formatter may split a long string in two."""
        return _code(self.items).replace('" "', "")

    @property
    def section(self) -> tuple[int | None, int]:
        """The preprocessor keeps or drops all the statements of a section together."""
        return self.function, self.items[0].block

    @property
    def may_branch(self) -> bool:
        return self.keyword not in _WITHOUT_BRANCHES

    def uses(self, names: Collection[str]) -> bool:
        return any(word in names for word in re.findall(r"\w+", self.syntax))

    def conditions(self) -> Iterator[Sequence[Item]]:
        """Each expression whose truth decides what runs next, down to the operands of && and ||."""
        if not self.may_branch:
            return
        if self.keyword not in ("if", "while", "for"):
            yield from _conditions(self.items, is_tested=False)
            return
        tested = 1 if self.keyword == "for" else 0
        for number, part in enumerate(_split(self.items[-1].inner, ";")):
            yield from _conditions(part, is_tested=number == tested)


def statements(text: str) -> list[CStatement]:
    """Without braces and the preprocessor's lines, which execute nothing by themselves."""
    found: list[CStatement] = []
    items: list[Item] = []
    function, depth = None, 0
    for item in _grouped(_tokens(text)):
        is_brace = item.text in ("{", "}") and not item.inner
        if item.text == "{" and is_brace and (depth or not items or items[-1].text == "("):
            function = function if depth else item.start
            depth += 1
        if not is_brace and item.text != ";":
            items.append(item)
        if items and (is_brace or item.text == ";" or _is_complete(items)):
            found.append(CStatement(items, function))
            items = []
        if item.text == "}" and depth:
            depth -= 1
            function = function if depth else None
    return found


def macros(text: str) -> Iterator[tuple[str, ...]]:
    """The tokens of each #define, of which the first is its name."""
    for token in _TOKEN.finditer(text):
        if token["directive"] == "define":
            yield tuple(item.text for item in _tokens(token["rest"]))


def _is_complete(items: Sequence[Item]) -> bool:
    """Whether they are a label or a head, which no semicolon ends."""
    first = items[0].text
    if first in _HEADS:
        return len(items) == 2
    if items[-1].text == ":":
        return first == "case" or len(items) == 2
    return first in ("else", "do")


def _tokens(text: str) -> Iterator[Item]:
    blocks: list[int] = []
    for token in _TOKEN.finditer(text):
        directive = token["directive"]
        if directive is None and not token["comment"]:
            yield Item(token[0], token.start(), token.end(), blocks[-1] if blocks else 0)
        elif directive:
            if directive.startswith(("el", "endif")):
                del blocks[-1:]
            if directive.startswith(("el", "if")):
                blocks.append(token.start())


def _grouped(tokens: Iterator[Item]) -> list[Item]:
    """Braces make a group only in an expression, as those of an initialiser do."""
    levels: list[list[Item]] = [[]]
    for token in tokens:
        in_expression = len(levels) > 1 or (levels[0] and levels[0][-1].text == "=")
        if token.text in ("(", "[") or (token.text == "{" and in_expression):
            levels.append([token])
        elif token.text in (")", "]", "}") and len(levels) > 1:
            opening, *inner = levels.pop()
            levels[-1].append(opening._replace(end=token.end, inner=inner))
        else:
            levels[-1].append(token)
    return [item for level in levels for item in level]


def _code(items: Sequence[Item]) -> str:
    return " ".join(item.code() for item in items)


def _split(items: Sequence[Item], *separators: str) -> list[list[Item]]:
    parts: list[list[Item]] = [[]]
    for item in items:
        if item.text in separators:
            parts.append([])
        else:
            parts[-1].append(item)
    return parts


def _conditions(items: Sequence[Item], is_tested: bool) -> Iterator[Sequence[Item]]:
    """`is_tested` says that the truth of the whole expression is asked for."""
    operands = _operands(items, is_tested)
    for operand, is_operand_tested in operands:
        yield from _conditions(operand, is_operand_tested)
    if operands:
        return
    is_constant = all(item.text.isdigit() for item in items)
    if is_tested and not is_constant:
        yield items
    for item in items:
        if item.inner:
            yield from _conditions(item.inner, is_tested=False)


def _operands(items: Sequence[Item], is_tested: bool) -> list[tuple[Sequence[Item], bool]]:
    """Those of the operator that binds most loosely, if the expression chooses among any."""
    texts = [item.text for item in items]
    if not _CHOOSING.intersection(texts):
        bare = [item for item in items if item.text != "!"]
        is_bracket = len(bare) == 1 and bare[0].text == "("
        return [(bare[0].inner, is_tested)] if is_bracket else []
    if "," in texts or ";" in texts:
        *earlier, last = _split(items, ",", ";")
        return [*((part, False) for part in earlier), (last, is_tested)]
    question = texts.index("?") if "?" in texts else len(texts)
    for place, text in enumerate(texts[:question]):
        if text in _BEFORE_A_VALUE:
            return [(items[:place], False), (items[place + 1 :], is_tested)]
    if "?" not in texts:
        return [(part, True) for part in _split(items, "&&", "||")]
    colon = _colon_of(texts, question)
    if_true, if_false = items[question + 1 : colon], items[colon + 1 :]
    # In gcc's `a ?: b`, the value of `a` counts, and not only its truth.
    return [(items[:question], bool(if_true)), (if_true, is_tested), (if_false, is_tested)]


def _colon_of(texts: Sequence[str], question: int) -> int:
    depth = 0
    for place in range(question, len(texts)):
        depth += (texts[place] == "?") - (texts[place] == ":")
        if not depth:
            return place
    return len(texts)
