import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.text.repeated_sections import Author, right_undos, text_of
from vaultindex.text.merging import Ambiguous, Overlap, without_edit


def lines(letters):
    return "".join(f"{letter}\n" for letter in letters)


@pytest.mark.parametrize(
    ("before", "after", "current", "undone"),
    [
        ("ab", "abX", "abXy", "aby"),
        ("ab", "abX", "abyX", "aby"),
        ("ab", "aXb", "yXz", "yz"),
        ("abc", "aXc", "yXz", "ybz"),
        ("abc", "ac", "yacz", "yabcz"),
        ("abc", "ac", "yc", "ybc"),
        ("abc", "ac", "az", "abz"),
        ("abc", "ac", "abcz", "abcz"),
        ("abc", "aXc", "abcz", "abcz"),
        ("abc", "ac", "yz", "ybz"),
        ("abc", "ac", "abzc", "abzc"),
        ("abcd", "aXYd", "aXzYd", "abzcd"),
    ],
)
def test_an_edit_is_taken_back_from_under_later_ones(before, after, current, undone):
    assert without_edit(lines(before), lines(after), lines(current)) == lines(undone)


@pytest.mark.parametrize(("before", "after", "current"), [("ab", "aX", "aY"), ("a", "aXY", "aX")])
def test_the_same_lines_changed_again_are_a_conflict(before, after, current):
    with pytest.raises(Overlap):
        without_edit(lines(before), lines(after), lines(current))


def test_line_ends_follow_the_note_as_it_is_now():
    assert without_edit("a\nb", "a\nX", "\ufeffa\r\nX\r\nc") == "\ufeffa\r\nb\r\nc"


STEPS = st.lists(
    st.tuples(st.integers(0, 12), st.sampled_from(["add", "drop", "change"])), max_size=5
)


def edited(text, steps, mark):
    text = list(text)
    for number, (at, kind) in enumerate(steps):
        text[at : at + (kind != "add")] = [] if kind == "drop" else [f"{mark}{number}"]
    return text


@given(STEPS, STEPS)
def test_later_lines_all_survive_and_the_edits_own_all_go(ours, theirs):
    before = list("abcdefghij")
    after = edited(before, ours, "our")
    current = edited(after, theirs, "their")
    try:
        undone = without_edit(lines(before), lines(after), lines(current)).split()
    except Overlap:
        assert after != before
        assert current != after
        return
    dropped_by_them = set(after) - set(current)
    assert sorted(undone) == sorted(
        (set(before) - dropped_by_them) | {line for line in current if "their" in line}
    )


@pytest.mark.parametrize(
    ("before", "after", "current", "undone"),
    [
        ("1ab2ab", "1ab2a", "0ab1ab2a", "0ab1ab2ab"),
        ("1ab2ab3ab", "1ab2a3ab", "2a3ab4ab", "2ab3ab4ab"),
        ("hab" * 2, "habhaX", "habhabhaX", "hab" * 3),
        ("a b", "a X b", "a X y b", "a y b"),
    ],
)
def test_rare_lines_tell_repeated_sections_apart(before, after, current, undone):
    assert without_edit(lines(before), lines(after), lines(current)) == lines(undone)


@pytest.mark.parametrize(
    ("before", "after", "current"),
    [("habhXab", "habhab", "habhabhab"), ("habhab", "hab", "hayb")],
)
def test_a_place_that_could_be_one_of_several_is_refused(before, after, current):
    with pytest.raises(Ambiguous):
        without_edit(lines(before), lines(after), lines(current))


LINE_EDITS = ("add", "drop", "change", "tick")
ALL_EDITS = (*LINE_EDITS, "add section", "drop section")


@pytest.mark.parametrize(
    ("has_dates", "later_kinds", "later_count", "share_undone"),
    [
        (True, ALL_EDITS, 1, 0.98),
        (True, ("add", "change", "tick", "add section"), 4, 0.95),
        (False, ALL_EDITS, 1, 0.7),
    ],
)
def test_among_like_sections_an_undo_is_right_or_refused(
    has_dates, later_kinds, later_count, share_undone
):
    author, outcomes = Author(random.Random(17), has_dates), Counter()
    for _ in range(1000):
        before = [line for _ in range(5) for line in author.section()]
        current = after = author.edited(before, ALL_EDITS)
        for _ in range(later_count):
            current = author.edited(current, later_kinds)
        texts = [text_of(version) for version in (before, after, current)]
        right = right_undos(before, after, current)
        if not right or texts[2] == texts[0]:
            continue
        try:
            outcomes["right" if without_edit(*texts) in right else "wrong"] += 1
        except (Ambiguous, Overlap):
            outcomes["refused"] += 1
    assert not outcomes["wrong"]
    assert outcomes["right"] > share_undone * outcomes.total()
