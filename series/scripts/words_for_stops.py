"""What the .out says of a search that failed.

A real search that ends so takes another path on each platform, so the termcode is set by hand.
"""

from functools import partial

from _samples import sales

WORDS = {3: "FAILED", 4: "ITERATION LIMIT", 5: "CONSECUTIVE"}


def checks():
    for termcode in WORDS:
        yield f"termcode {termcode}", partial(check_words, termcode)


def check_words(termcode):
    model = sales().fit()
    model._result.termcode = termcode
    model._result.converged = False
    words = next(line for line in model.write_out().splitlines() if line.startswith("****"))
    assert WORDS[termcode] in words, words
