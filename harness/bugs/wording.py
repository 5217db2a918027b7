"""The words of a filed record: title, severity and evidence."""

import re
from collections.abc import Sequence

from harness import storage
from harness.bugs.record import SEVERITIES, fenced, markdown
from harness.bugs.run_results import FailedResult, RunResults
from harness.values.codes import termcode_in_words
from harness.values.fault import Difference, Kind, gravest, gravity
from harness.values.run import Rerun
from harness.values.text import capitalised, command

_SHOWN_RESULTS = 20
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


def severity(results: Sequence[FailedResult]) -> str:
    rated = (_rate(difference) for result in results for difference in result.unexcused)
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


def title(results: Sequence[FailedResult]) -> str:
    """The first objection is the cause, and the other differences follow from it."""
    found = [difference for result in results for difference in result.unexcused]
    objections = [d for d in results[0].unexcused if d.is_objection]
    cases = list(dict.fromkeys(result.case for result in results))
    where = cases[0] if len(cases) == 1 else f"{len(cases)} cases"
    builds = ", ".join(dict.fromkeys(result.build for result in results))
    return f"{capitalised(str(gravest(objections or found).fault))} in {where} on {builds}"


def new_body(results: Sequence[FailedResult], seen: RunResults) -> str:
    summary = f"{markdown(title(results))}."
    similar = sorted({bug for result in results for bug in result.similar_bugs})
    if similar:
        summary += f" On other cases, this check fails because of {' or '.join(similar)}."
    impact = _IMPACT[min((result.kind for result in results), key=gravity)]
    if all(result.is_of_a_script for result in results):
        impact = "Users who call the package as the script does get an error or another answer."
    return sections(
        Summary=summary,
        Impact=impact,
        Reproduction=_block(results, seen).rstrip(),
        Validation="`fue-harness bugs close` with this record's id checks that it is gone.",
    )


def sections(**texts: str) -> str:
    """Upstream's six sections."""
    names = ("Summary", "Impact", "Reproduction", "Root cause", "Fix", "Validation")
    return "".join(f"\n## {name}\n\n{texts.get(name, 'Not known yet.')}\n" for name in names)


def renewed_body(body: str, results: Sequence[FailedResult], seen: RunResults) -> str:
    """Replace the evidence, unless a person has written in it: its hash tells."""
    block = _block(results, seen)
    for found in _BLOCK.finditer(body):
        if found[1] == _mark(found[2]):
            return body[: found.start()] + block + body[found.end() :]
    return f"{body.rstrip()}\n\n## Latest evidence\n\n{block}"


def _mark(text: str) -> str:
    return storage.sha256(text.encode(errors="replace"))[:12]


def _block(results: Sequence[FailedResult], seen: RunResults) -> str:
    results = sorted(results, key=lambda result: gravity(result.kind))
    case, build = results[0].case, results[0].build
    rerun = Rerun(seen.options, seen.subjects)
    parts = ["From the workspace's folder, this reproduces it:"]
    parts += [fenced([rerun.command("run", case, build)]), "This looks for the cause:"]
    parts += [fenced(_investigations(case, "sse2" if build in seen.subjects else build, seen))]
    rows = ["| Case | Build | Stop | Quantity | Expected | Observed |", "|---|---|---|---|---|---|"]
    for result in results[:_SHOWN_RESULTS]:
        stop = str(result.status)
        if result.termcode:
            stop = f"{result.termcode}, {termcode_in_words(result.termcode)}"
        place = [result.case, result.build, stop]
        objections_first = sorted(result.unexcused, key=lambda d: d.against != "oracle")
        for d in objections_first[:3]:
            cells = [*place, d.quantity, f"{d.expected} ({d.against})", str(d.observed)]
            rows.append("| " + " | ".join(map(markdown, cells)) + " |")
            place = ["", "", ""]
    parts.append("\n".join(rows))
    if len(results) > _SHOWN_RESULTS:
        parts.append(f"The key `observed` has all {len(results)} results.")
    parts += [
        fenced(
            [
                f"{build.build}: {build.platform()}",
                f"engine {build.engine}, {build.hash_in_words()}",
            ]
        )
        for build in seen.builds
        if any(result.build == build.build for result in results)
    ]
    text = "\n\n".join(parts).replace("<!--", "<!\u200b--") + "\n"
    return f"<!-- evidence {_mark(text)} -->\n{text}<!-- end of evidence -->\n"


def _investigations(case: str, build: str, seen: RunResults) -> list[str]:
    bisect = command("bisect", case, "--build", build, *seen.options)
    if any(made.build == build and made.artifact for made in seen.builds):
        return [bisect]  # the other two trace a search, which only a build of the C core shows
    other = "x87" if build == "sse2" else "sse2"
    return [
        command("diagnose", case, "--build", build, *seen.options),
        command("explain", case, "--between", build, other, *seen.options),
        bisect,
    ]
