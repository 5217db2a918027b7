"""The ARMA likelihood to 60 digits, by Durbin and Levinson's recursion: the oracle's own oracle."""

from mpmath import mp

from harness.oracle.noise import Noise


def loglik(model, conventions):
    """At the model's seeds. The series is the oracle's; all that a unit root hurts is not."""
    with mp.workdps(60):
        series = list(map(mp.mpf, Noise(model, conventions).at(model).tolist()))
        ar, ma = (operator(model, side, conventions.pi) for side in ("ar", "ma"))
        gamma = autocovariances(ar, ma, count := len(series))
        weights, variance, squares, log_determinant = [], gamma[0], 0, 0
        for t, value in enumerate(series):
            squares += (value - mp.fdot(weights, series[:t][::-1])) ** 2 / variance
            log_determinant += mp.log(variance)
            partial = (gamma[t + 1] - mp.fdot(weights, gamma[t:0:-1])) / variance
            weights = [a - partial * b for a, b in zip(weights, weights[::-1], strict=True)]
            weights.append(partial)
            variance *= 1 - partial**2
        constant = mp.mpf(conventions.log_two_pi) + 1
        return float(-(count * (constant + mp.log(squares / count)) + log_determinant) / 2)


def operator(model, side, pi):
    terms = [mp.one]
    for name, step in ((side, 1), (f"yearly_{side}", model.period), (f"fixed_{side}", 0)):
        for factor in model.factors(name):
            values = [mp.mpf(c.value) for c in factor.coefficients]
            if not step:
                cosine = mp.cos(2 * mp.mpf(pi) * factor.frequency / model.period)
                values.insert(0, 2 * cosine * mp.sqrt(-values[0]))
            before, terms = terms, terms + [mp.zero] * (len(values) * (step or 1))
            for lag, value in enumerate(values, 1):
                for power, term in enumerate(before):
                    terms[power + lag * (step or 1)] -= value * term
    return terms


def autocovariances(ar, ma, count):
    p, psi = len(ar) - 1, []
    for term in ma:
        psi.append(term - mp.fdot(ar[1:], psi[::-1]))
    cross = [mp.fdot(ma[lag:], psi) for lag in range(max(count, p) + 1)]
    system = mp.zeros(p + 1)
    for row in range(p + 1):
        for lag, term in enumerate(ar):
            system[row, abs(row - lag)] += term
    gamma = list(mp.lu_solve(system, cross[: p + 1]))
    for lag in range(p + 1, count + 1):
        gamma.append(cross[lag] - mp.fdot(ar[1:], gamma[::-1]))
    return gamma
