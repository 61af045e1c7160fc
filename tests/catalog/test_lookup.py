import pytest

from picker.catalog.lookup import matching, nearest_first
from tests.catalog.kit import entry

ENTRIES = [
    entry("acme:big-5-mini"),
    entry("acme:big-5", ("smart-one",)),
    entry("hub:acme/big-5"),
    entry("lab:big.5"),
    entry("box:tiny:8b"),
    entry("box:tiny:8-b"),
    entry("box:tiny:8b-q4"),
    entry("lab:smart-one"),
]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (" acme:big-5 ", ["acme:big-5"]),
        ("smart-one", ["acme:big-5"]),
        ("big-5", ["acme:big-5"]),
        ("tiny:8b", ["box:tiny:8b"]),
        ("TINY:8B", ["box:tiny:8b", "box:tiny:8-b"]),
        ("BIG_5", ["acme:big-5", "lab:big.5"]),
        ("ACME:big5", ["acme:big-5"]),
        ("SmartOne", ["acme:big-5", "lab:smart-one"]),
        ("big", ["acme:big-5-mini", "acme:big-5", "hub:acme/big-5", "lab:big.5"]),
        ("big 5 mini", ["acme:big-5-mini"]),
        ("smart", ["lab:smart-one"]),
        ("-./", []),
    ],
)
def test_a_whole_name_wins_over_a_part(query, expected):
    assert [match.id for match in matching(query, ENTRIES)] == expected


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize(
    ("typed", "first", "nearest"),
    [
        ("BIG-5-MNII", (), "acme:big-5-mini"),
        ("smrat-one", (), "acme:big-5"),
        ("q4", (), "box:tiny:8b-q4"),
        ("big-5", ("box:tiny:8b",), "box:tiny:8b"),
    ],
)
def test_the_nearest_comes_first_in_a_list_of_any_length(others, typed, first, nearest):
    entries = [*(entry(f"l:m{number}") for number in range(others)), *ENTRIES]
    found = nearest_first(typed, entries, 3, first)
    assert (found[0].id, len(found)) == (nearest, 3)


def test_with_nothing_typed_the_list_keeps_its_order():
    assert nearest_first("", ENTRIES, 2) == ENTRIES[:2]


@pytest.mark.parametrize("others", [0, 300])
@pytest.mark.parametrize(("typed", "nearest"), [("sonnet 4.6", [2, 3]), ("sonet", [1, 2, 3])])
def test_words_are_compared_whatever_parts_them_and_ties_keep_the_lists_order(others, typed, nearest):
    ids = ["hub:p/sonar", "acme:claude-sonnet-5", "acme:claude-sonnet-4-6", "h:claude-sonnet-4.6"]
    entries = [*map(entry, ids), *(entry(f"l:m{number}") for number in range(others))]
    assert nearest_first(typed, entries, len(nearest)) == [entries[position] for position in nearest]
