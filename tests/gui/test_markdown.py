import random

import pytest
from markdown_it import MarkdownIt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QScrollArea

from picker.gui.kit import markdown_segments
from picker.gui.kit.markdown_blocks import Code, Prose
from picker.gui.kit.markdown_segments import STEP, Splitter
from picker.gui.kit.syntax import INKS, CodeListing, Span, spans_by_block
from picker.gui.kit.theme import apply_theme
from tests.support.gate import ended_session
from tests.support.window import click_row, press, settle, wait

HEAD = "| a | b |\n|---|---|\n"
LISTED_CODE = "1. Do this:\n\n   ```python\n" + "   def __init__(self): ...\n\n" * 900 + "   ```\n"
UNIT = "## Step {}\n\nSome **words** here.\n\n```python\nx = 1\n```\n\n"
BLOCKS = [
    "# Title\n\n",
    "Some words. " * 70 + "\n\n",
    "- one\n\n  more\n- two\n\n",
    "1. one\n\n2. two\n   ```\n   a\n\n   b\n   ```\n\n",
    "````md\n```\ninner\n\n```\n````\n",
    "~~~\r\nx\r\n~~~\r\n",
    "> quoted\n>\n> more\n\n",
    HEAD + "| 1 | 2 |\n" * 500 + "\n",
    "Setext\n===\n\n",
    "    indented\n\n    code\n\n",
]
html = MarkdownIt("commonmark", {"html": False}).enable("table").render


def split(text, piece=None):
    splitter = Splitter()
    for end in range(0, len(text), piece) if piece else ():
        splitter.read(text[:end])
    splitter.read(text)
    return splitter.settled + splitter.tail


@pytest.mark.parametrize("seed", range(8))
def test_the_pieces_read_as_the_whole_does_however_it_arrives(seed):
    chance = random.Random(seed)
    text = "".join(block + "Then.\n\n" for block in chance.choices(BLOCKS, k=25))
    for piece in (None, chance.randrange(150, 900)):
        sources = (
            s.text if s.language is None else f"`````{s.language}\n{s.text}`````" for s in split(text, piece)
        )
        assert "".join(map(html, sources)) == html(text)


def test_a_line_that_is_not_whole_yet_settles_nothing():
    text = "1. " + "long " * 300 + "\n\n2. two\n"
    assert [segment.text for segment in split(text, text.index("2.") + 1)] == [text]


@pytest.mark.parametrize("piece", [None, 30_000])
def test_code_that_is_too_long_for_its_list_item_stays_code(piece):
    lines = [f"def __init__(self, a{n}): return a*b*c\n" for n in range(3000)]
    text = "1. step\n\n   ```python\n" + "".join(f"   {line}" for line in lines) + "   ```\n\nafter"
    first, *code, last = split(text, piece)
    assert (first.text.strip(), last.text, {s.language for s in code}) == ("1. step", "after", {"python"})
    assert "".join(segment.text for segment in code) == "".join(lines)


def test_a_long_table_goes_on_under_its_head_and_a_long_list_at_its_number():
    rows = [f"| {n} | x |\n" for n in range(4000)]
    pieces = [segment.text for segment in split(HEAD + "".join(rows))]
    assert len(pieces) > 1 and all(piece.startswith(HEAD) for piece in pieces)
    assert "".join(piece.removeprefix(HEAD) for piece in pieces) == "".join(rows)
    later = split("".join(f"1. item {n}\n" for n in range(1, 4000)))[1:]
    assert len(later) > 1 and all(s.text.startswith(f"1. item {s.number}\n") for s in later)


@pytest.mark.parametrize(
    ("start", "unit"),
    [
        ("", UNIT),
        ("```\n", "code\n"),
        ("", "- item\n"),
        (HEAD, "| 1 | 2 |\n"),
        ("", "word "),
        ("", "x"),
        ("", "\n"),
    ],
)
def test_what_is_parsed_for_each_piece_does_not_grow_with_the_text(start, unit, monkeypatch):
    sizes, blocks = [], markdown_segments._Blocks
    monkeypatch.setattr(
        markdown_segments, "_Blocks", lambda source: sizes.append(len(source)) or blocks(source)
    )
    text = start + unit * (10 * STEP // len(unit))
    split(text, STEP // 2)
    assert max(sizes) < STEP + 100 and sum(sizes) < 5 * len(text)


def opened(home, open_window, answer):
    home.context().store.messages.add(ended_session(home, model="coder-large"), "assistant", answer)
    driver = open_window()
    click_row(driver.window.sidebar.sessions, 0)
    driver.wait_for_answers()
    settle()
    return driver.window.pages.page.transcript


def in_sight(transcript):
    shown = [prose for prose in transcript.findChildren(Prose) if not prose.visibleRegion().isEmpty()]
    return "\n".join(prose.toPlainText() for prose in sorted(shown, key=Prose.y))


def test_code_in_a_long_list_item_stays_code_and_a_link_finds_its_definition(home, lab, open_window):
    transcript = opened(
        home, open_window, f"See [it][1].\n\n```\nx\n```\n\n{LISTED_CODE}\n[1]: https://example.com\n"
    )
    link, listed = transcript.findChildren(Prose)
    assert link.toPlainText() == "See it." and "https://example.com" in link.toHtml()
    assert listed.toPlainText().count("__init__") == 900


def test_a_big_answer_builds_only_what_is_in_sight_and_all_of_it_can_be_reached(home, lab, open_window):
    transcript = opened(home, open_window, "".join(map(UNIT.format, range(3000))))
    wait(lambda: "Step 2999" in in_sight(transcript))
    bar = transcript.findChild(QScrollArea).verticalScrollBar()
    bar.triggerAction(bar.SliderAction.SliderToMinimum)
    wait(lambda: in_sight(transcript).startswith("Step 0\n"))
    settle()
    assert len(transcript.findChildren(Prose)) < 15


def test_scrolling_up_through_guessed_heights_moves_the_text_by_just_that_much(home, lab, open_window):
    transcript = opened(home, open_window, "".join(map(UNIT.format, range(300))))
    bar = transcript.findChild(QScrollArea).verticalScrollBar()
    for _ in range(40):
        mark = min((c for c in transcript.findChildren(Code) if not c.visibleRegion().isEmpty()), key=Code.y)
        before = mark.mapToGlobal(mark.rect().topLeft()).y()
        bar.triggerAction(bar.SliderAction.SliderSingleStepSub)
        settle()
        assert mark.mapToGlobal(mark.rect().topLeft()).y() - before == bar.singleStep()


def test_code_that_is_too_long_for_one_view_is_copied_whole(home, lab, open_window):
    code = "\n".join(f"line {number}" for number in range(40_000))
    transcript = opened(home, open_window, f"```text\n{code}\n```\nDone.")
    wait(lambda: "Done." in in_sight(transcript))
    press(transcript.findChildren(Code)[-1], "Copy the code")
    assert QGuiApplication.clipboard().text() == code


def inks(view, line):
    block = view.document().find(line).block()
    return [part.format.foreground().color().name() for part in block.layout().formats()]


def test_code_and_diffs_are_coloured_in_both_themes_and_in_a_list_too(home, lab, open_window):
    diff = "```diff\n same\n" + "-old\n" * 500 + "+new\n```"
    transcript = opened(
        home, open_window, f"- step\n  ```py\n  pass\n  ```\n\n```Python\nreturn 1\n```\n{diff}"
    )
    code, diff = (each.view for each in sorted(transcript.findChildren(Code), key=Code.y))
    for is_dark, theme in enumerate(("light", "dark")):
        apply_theme(theme)
        settle()
        keyword, number, inserted = (
            INKS[n][is_dark] for n in ("Keyword", "Literal.Number", "Generic.Inserted")
        )
        assert inks(code, "return") == [keyword, number]
        assert inks(transcript.findChild(Prose), "pass") == [keyword]
        assert (inks(diff, "same"), inks(diff, "+new")) == ([], [inserted])
        assert diff.document().lastBlock().blockFormat().background().color().name() == inserted
    apply_theme("light")


def test_spans_count_as_qt_does_and_skip_what_is_unknown_or_minified():
    spans = spans_by_block([CodeListing(3, "python", '🙂 + 1\n"""a\nb"""')])
    assert (spans[3], spans[5]) == ([Span(5, 1, "Literal.Number")], [Span(0, 4, "Literal.String")])
    assert spans_by_block([CodeListing(0, "no-such", "if"), CodeListing(1, "js", "if(1);" * 200)]) == {}
