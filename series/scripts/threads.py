"""A fit gives the same answer while another thread fits another model.

The threads run in a process of their own, since a failure can end it in many ways.
"""

import subprocess
import sys
import threading
from pathlib import Path

import fue
from _samples import noise

_ROUNDS = 15  # on a busy machine, a few may pass by luck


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
    """One long fit spans many short ones, so that they overlap even on a single core."""
    long, short = noise(4000), noise(50)
    alone = {"long": {loglik(long)}, "short": {loglik(short)}}
    together = {"long": set(), "short": set()}
    for _ in range(_ROUNDS):
        other = threading.Thread(target=lambda: together["long"].add(loglik(long)))
        other.start()
        while other.is_alive():
            together["short"].add(loglik(short))
        assert together == alone


if __name__ == "__main__":
    fit_in_two_threads()
