"""The words of a filed record: title, severity and evidence."""

import re
from collections.abc import Sequence

from harness import storage
from harness.bugs.record import SEVERITIES, fenced, markdown
from harness.bugs.sighting import Sighting, Sightings
from harness.values.fault import KIND_WORDS, Difference, Kind, gravest
from harness.values.fit import termcode_in_words
from harness.values.run import Rerun
from harness.values.text import command

_SHOWN_RESULTS = 40
_BLOCK = re.compile(r"<!-- evidence (\w+) -->\n(.*?)<!-- end of evidence -->\n", re.DOTALL)
_SEVERITY: dict[Kind, str] = {
    "false_convergence": "critical",
    "fault": "critical",
    "lower_optimum": "high",
    "wrong_value": "high",
    "higher_optimum": "medium",
    "other_estimates": "medium",
    "other_output": "medium",
    "interface": "medium",
    "settings": "medium",
    "other_stop": "low",
    "uncertainty": "low",
}
_IMPACT: dict[Kind, str] = {
    "false_convergence": "Users are told that a fit converged when it did not.",
    "fault": "A model that had one kind of outcome now has another, or has no answer.",
    "lower_optimum": "Users get estimates that are worse than before.",
    "wrong_value": "The engine reports a number that does not belong to its own estimates.",
    "higher_optimum": "Published results will not be reproduced, though the new fit may be better.",
    "other_estimates": "The likelihood stands, but other reported numbers have moved.",
    "other_output": "The fit stands, but what is made from it has changed.",
    "interface": "Callers that read the result's fields must change.",
    "settings": "Callers that rely on the engine's defaults get another search.",
    "other_stop": "The search takes another path, or gives another reason for stopping.",
    "uncertainty": "Standard errors change, and so may the tests that rest on them.",
}


def severity(results: Sequence[Sighting]) -> str:
    rated = (_rate(difference) for result in results for difference in result.open_differences())
    return max(rated, key=SEVERITIES.index)


def _rate(difference: Difference) -> str:
    expected, observed = difference.expected, difference.observed
    if isinstance(expected, float) and isinstance(observed, float):
        lost = expected - observed if difference.quantity == "loglik" else 0
        if difference.kind == "lower_optimum" and lost > 1:
            return "critical"
        if difference.kind == "uncertainty" and abs(observed - expected) > 0.1 * abs(expected):
            return "medium"
    if difference.kind == "other_stop" and difference.quantity == "termcode":
        return "medium"
    return _SEVERITY[difference.kind]


def title(results: Sequence[Sighting]) -> str:
    kind = KIND_WORDS[gravest([result.kind for result in results])]
    cases = list(dict.fromkeys(result.case for result in results))
    where = cases[0] if len(cases) == 1 else f"{len(cases)} cases"
    builds = ", ".join(dict.fromkeys(result.build for result in results))
    return f"{kind[0].upper()}{kind[1:]} in {where} on {builds}"


def new_body(results: Sequence[Sighting], seen: Sightings) -> str:
    return sections(
        Summary=f"{markdown(title(results))}.",
        Impact=_IMPACT[gravest([result.kind for result in results])],
        Reproduction=_block(results, seen).rstrip(),
        Validation="`fue-harness bugs close` with this record's id checks that it is gone.",
    )


def sections(**texts: str) -> str:
    """Upstream's six sections."""
    names = ("Summary", "Impact", "Reproduction", "Root cause", "Fix", "Validation")
    return "".join(f"\n## {name}\n\n{texts.get(name, 'Not known yet.')}\n" for name in names)


def renewed_body(body: str, results: Sequence[Sighting], seen: Sightings) -> str:
    """Replace the evidence, unless a person has written in it: its hash tells."""
    block = _block(results, seen)
    for found in _BLOCK.finditer(body):
        if found[1] == _mark(found[2]):
            return body[: found.start()] + block + body[found.end() :]
    return f"{body.rstrip()}\n\n## Latest evidence\n\n{block}"


def _mark(text: str) -> str:
    return storage.sha256(text.encode(errors="replace"))[:12]


def _block(results: Sequence[Sighting], seen: Sightings) -> str:
    ranks = list(KIND_WORDS)
    results = sorted(results, key=lambda result: ranks.index(result.kind))
    case, build = results[0].case, results[0].build
    rerun = Rerun(seen.options, seen.subjects)
    parts = ["From the workspace's folder, this reproduces it:"]
    parts += [fenced([rerun.command("run", case, build)]), "This looks for the cause:"]
    parts += [fenced(_investigations(case, "sse2" if build in seen.subjects else build, seen))]
    rows = ["| Case | Build | Stop | Quantity | Expected | Observed |", "|---|---|---|---|---|---|"]
    for result in results[:_SHOWN_RESULTS]:
        pin = result.unexplained[0]
        stop = f"{pin.termcode}, {termcode_in_words(pin.termcode)}" if pin.termcode else pin.status
        place = [result.case, result.build, stop]
        for d in result.open_differences()[:3]:
            cells = [*place, d.quantity, f"{d.expected} ({d.against})", str(d.observed)]
            rows.append("| " + " | ".join(map(markdown, cells)) + " |")
            place = ["", "", ""]
    parts.append("\n".join(rows))
    if len(results) > _SHOWN_RESULTS:
        parts.append(f"The front matter lists all {len(results)} results.")
    parts += [
        fenced(
            [
                f"{build.build}: {build.platform()}",
                f"engine {build.engine}, sha256 {build.engine_sha256}",
            ]
        )
        for build in seen.builds
        if any(result.build == build.build for result in results)
    ]
    text = "\n\n".join(parts).replace("<!--", "<!\u200b--") + "\n"
    return f"<!-- evidence {_mark(text)} -->\n{text}<!-- end of evidence -->\n"


def _investigations(case: str, build: str, seen: Sightings) -> list[str]:
    other = "x87" if build == "sse2" else "sse2"
    return [
        command("diagnose", case, "--build", build, *seen.options),
        command("explain", case, "--between", build, other, *seen.options),
        command("bisect", case, "--build", build, *seen.options),
    ]
