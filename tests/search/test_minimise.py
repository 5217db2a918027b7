from hypothesis import given
from hypothesis import strategies as st

from harness.search.minimise import BATCH, shrink, without_a_run


def smallest_subset(items, still, batch=BATCH):
    return shrink(tuple(items), without_a_run, still, batch)


def one_at_a_time(shows, asked):
    def still(subsets):
        for subset in subsets:
            asked.append(subset)
            yield shows(subset)

    return still


@given(st.sets(st.integers(0, 29), min_size=1, max_size=5), st.integers(1, 20))
def test_it_finds_the_items_that_fail_only_together(needed, batch):
    asked = []
    found = smallest_subset(range(30), one_at_a_time(needed.issubset, asked), batch)
    assert found == tuple(sorted(needed))
    assert len(set(asked)) == len(asked)
    assert () not in asked
    assert smallest_subset(range(30), lambda many: list(map(needed.issubset, many))) == found


@given(st.integers(0, 20))
def test_one_culprit_costs_a_binary_search(culprit):
    asked = []
    assert smallest_subset(range(21), one_at_a_time({culprit}.issubset, asked)) == (culprit,)
    assert len(asked) <= 10


def test_of_two_independent_culprits_it_keeps_one():
    assert smallest_subset(range(4), lambda many: [1 in s or 3 in s for s in many]) == (1,)


def test_it_shrinks_until_no_candidate_shows_the_fault():
    def smaller(number):
        return range(number - 1, max(number - 30, 0), -1)

    assert shrink(1000, smaller, lambda many: [number % 13 == 12 for number in many], 4) == 12
