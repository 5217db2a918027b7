"""What the engine's codes mean."""

TERMCODES = {
    1: "the gradient test was met",
    2: "the iterates froze, which need not be a maximum",
    3: "the line search found no better point",
    4: "the iteration limit was reached",
    5: "five steps in a row had maximum length, so the likelihood may be unbounded",
}
FINITE_DIFFERENCES = 1
SE_METHODS = {
    0: "the search's BFGS Hessian",
    FINITE_DIFFERENCES: "a finite-difference Hessian",
    2: "BFGS, as the optimum is on the boundary",
    3: "BFGS, as the Hessian is not positive definite",
    4: "none, as the optimum is on the boundary",
    5: "none, as the Hessian is not positive definite",
}


def termcode_in_words(termcode: int | None) -> str:
    return TERMCODES.get(termcode or 0, "no known stopping rule")
