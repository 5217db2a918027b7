"""The report of `diagnose`."""

import math

from harness.check.diff import REAL_GAIN
from harness.commands.diagnose.diagnosis import Diagnosis
from harness.commands.diagnose.remedies import Refit
from harness.report.console import say, table
from harness.report.documents import fit_summary
from harness.report.reply import Document
from harness.values.codes import termcode_in_words

TEST_HEADER = ("test", "value", "tolerance", "met", "dominated by")
TRIAL_HEADER = ("refit with", "status", "termcode", "iterations", "logL")
_LOWER = "lower"


def _loglik(trial: Refit) -> float | None:
    return trial.loglik if math.isfinite(trial.loglik) else None


def diagnosis_document(diagnosis: Diagnosis) -> Document:
    best = diagnosis.best or diagnosis.original
    return {
        "case": diagnosis.case.name,
        "build": diagnosis.build,
        **fit_summary(diagnosis.original.fit),
        "cause": diagnosis.cause,
        "best_loglik": _loglik(best),
        "best_converged": best.converged,
        "remedy": diagnosis.best and diagnosis.best.change,
        "conclusion": " ".join(conclusion(diagnosis)),
        "tests": diagnosis.tests,
        "crawl_from": diagnosis.crawl_from,
        "symptoms": diagnosis.symptoms,
        "digits": diagnosis.digits,
        "experiments": [
            {"stage": t.stage, "change": t.change} | fit_summary(t.fit) | {"loglik": _loglik(t)}
            for t in diagnosis.trials
        ],
    }


def opening(diagnosis: Diagnosis) -> list[str]:
    fit = diagnosis.original.fit
    lines = [fit.in_words()]
    if fit.status == "ok":
        lines.append(f"Termcode {fit.termcode}: {termcode_in_words(fit.termcode)}.")
    if diagnosis.crawl_from is not None:
        lines.append(f"The search began to stall at iteration {diagnosis.crawl_from}.")
    return lines


def test_rows(diagnosis: Diagnosis) -> list[list[str]]:
    rows = []
    for test in diagnosis.tests:
        met = "yes" if test.met else "no"
        parameter = test.dominated_by or "none"
        if test.dominated_by and not test.value:
            parameter += ", in the step before"
        rows.append([test.name, f"{test.value:.3g}", f"{test.tolerance:.3g}", met, parameter])
    return rows


def shown_trials(diagnosis: Diagnosis) -> list[tuple[str, Refit]]:
    """Each with its label. Of the many ARMA starts, one stands for all that end alike, or lower."""
    groups: dict[Refit | str, list[Refit]] = {}
    for trial in diagnosis.trials:
        key: Refit | str = f"{trial.loglik:.2f}"
        if trial.stage != "arma" or trial is diagnosis.best:
            key = trial
        elif trial.loglik < diagnosis.original.loglik - REAL_GAIN:
            key = _LOWER
        groups.setdefault(key, []).append(trial)

    shown = []
    for key, group in groups.items():
        top = max(group, key=lambda trial: trial.loglik)
        others = f", and {len(group) - 1} {'lower' if key == _LOWER else 'alike'}"
        shown.append((top.change + others if len(group) > 1 else top.change, top))
    return shown


def trial_rows(diagnosis: Diagnosis) -> list[list[object]]:
    return [
        [
            label,
            t.fit.status,
            t.fit.termcode,
            t.fit.iterations,
            None if t.fit.loglik is None else f"{t.loglik:.6f}",
        ]
        for label, t in shown_trials(diagnosis)
    ]


def digit_lines(diagnosis: Diagnosis) -> list[str]:
    digits = diagnosis.digits
    if not digits:
        return []
    lines = [
        f"Digits that survive {digits.refits} refits with other rounding "
        f"({digits.other_outcomes} ended otherwise): logL {digits.loglik}"
    ]
    for title, counts in (("estimates", digits.estimates), ("standard errors", digits.std_errors)):
        listed = ", ".join(f"{name} {count}" for name, count in counts.items())
        lines += [f"  {title}: {listed}"] if counts else []
    return lines


def conclusion(diagnosis: Diagnosis) -> list[str]:
    original, best = diagnosis.original, diagnosis.best
    lines = [f"Cause: {diagnosis.cause}."]
    if original.fit.status == "nothing_free":
        lines.append("Nothing is free, so there was no search.")
    elif diagnosis.ill_posed:
        lines.append("No starting value or scale can fix it: change the model.")
    elif diagnosis.cause == "none":
        stop = "converged" if original.fit.converged else "froze at what the oracle finds a maximum"
        lines.append(f"The fit {stop}, and no other starting value does better.")
    elif best:
        gain = f", {best.loglik - original.loglik:.6g} higher" if _loglik(original) else ""
        how = "converges" if best.converged else "does not converge, but stops"
        lines.append(f"With {best.change}, the fit {how} at logL {best.loglik:.6f}{gain}.")
    elif diagnosis.trials:
        lines.append("No other starting value or scale fixes it.")
    for trial in diagnosis.trials:
        if trial.stage == "longer" and diagnosis.cause != "none":
            helps = "converges" if trial.converged else "still does not converge"
            lines.append(f"With {trial.change} alone, it {helps}.")
    return lines


def show_diagnosis(diagnosis: Diagnosis) -> None:
    say(f"{diagnosis.case.name} on {diagnosis.build}", "bold")
    for line in opening(diagnosis):
        say(line)
    for header, rows in (
        (TEST_HEADER, test_rows(diagnosis)),
        (TRIAL_HEADER, trial_rows(diagnosis)),
    ):
        if rows:
            say()
            table(header, rows)
    say()
    for line in (*digit_lines(diagnosis), *(f"Model: {text}" for text in diagnosis.symptoms)):
        say(line)
    say(" ".join(conclusion(diagnosis)), "bold")
