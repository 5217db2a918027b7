"""A fit gives the same answer while another thread fits another model.

The threads run in a process of their own, since a failure can end it in many ways.
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fue
from _samples import noise

_OVERLAPS = 15  # a few may pass by luck
_MOST_LONG_FITS = 200  # an engine's lock may never let the other thread in


def observe():
    # The Python engine keeps no state between calls, and is far too slow for this.
    if fue.engine_backend() == "c":
        assert threads_agree()
    return {}


def threads_agree():
    command = [sys.executable, str(Path(__file__))]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, timeout=40, check=False)
    except subprocess.TimeoutExpired:
        return False
    return done.returncode == 0


def loglik(data):
    return fue.Model(fue.TimeSeries(data), ar=[[0.1, 0.1]], estimate_mu=True).fit().loglik


def fit_in_two_threads():
    long, short = noise(4000), noise(50)
    long_alone, short_alone = loglik(long), loglik(short)
    short_results = []

    def fit_the_long_series():
        """On a busy machine the threads often take turns, so only a real overlap counts."""
        overlaps = 0
        for _ in range(_MOST_LONG_FITS):
            before = len(short_results)
            assert loglik(long) == long_alone
            overlaps += len(short_results) > before
            if overlaps == _OVERLAPS:
                return

    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(fit_the_long_series)
        while not other.done():
            short_results.append(loglik(short))
        other.result()
    assert all(result == short_alone for result in short_results)


if __name__ == "__main__":
    fit_in_two_threads()
