"""A ready-made program against the engine: as lines of text, as Markdown, and as JSON."""

from collections.abc import Iterator, Sequence

from harness.bugs.record import markdown
from harness.report.reply import Document
from harness.suite.agreement import Agreement, Parting
from harness.values.fit import SHORTFALL


def agreement_lines(agreements: Sequence[Agreement]) -> Iterator[str]:
    for found in agreements:
        yield found.title
        for one in found.partings:
            yield f"  {one.case}: {one.program} against {one.engine}; {_records(one)}"


def agreement_table(agreements: Sequence[Agreement]) -> str:
    lines = []
    for found in agreements:
        lines += [f"## {markdown(found.title)}", ""]
        lines += [
            f"They disagree if only one has a logL, or if those are over {SHORTFALL} apart.",
            "",
        ]
        if found.partings:
            lines += [_row("Case", found.program, found.build, "Explained by"), "|---|---|---|---|"]
            lines += [_row(p.case, p.program, p.engine, _records(p)) for p in found.partings]
            lines.append("")
    return "\n".join(lines)


def agreement_document(agreements: Sequence[Agreement]) -> list[Document]:
    return [
        found._asdict() | {"partings": [parting._asdict() for parting in found.partings]}
        for found in agreements
    ]


def _records(parting: Parting) -> str:
    return ", ".join(parting.bugs) or "no record"


def _row(*cells: str) -> str:
    return f"| {' | '.join(map(markdown, cells))} |"
