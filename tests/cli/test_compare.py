"""`parasure compare` on documents, and its page."""

import os
from pathlib import Path

import pytest

from parasure import ParasureError
from support.browser import NARROW, WIDE, opened
from support.commands import invoke
from support.documents import HTML, MARKDOWN, write_word

pytestmark = pytest.mark.filterwarnings("ignore:This model has no calibration for passages")

MARKUP = "Type <img src=x onerror=alert(1)> and </script><b>then</b> {{ 1 + 1 }} to go on."
FILLER = "\n\n".join(f"Ferry {n} sails from pier {n + 1} at noon." for n in range(60))


@pytest.fixture
def compare(small_bundle, tmp_path, monkeypatch):
    """To the small bundle, two sentences say the same unless one has `not`."""
    monkeypatch.chdir(tmp_path)
    for name, word in (("old.md", "so"), ("new.md", "not")):
        text = f"# Buses\n\n{MARKUP}\n\n{FILLER}\n\n## Delays\n\nBus 300 is\n{word} delayed.\n"
        Path(name).write_text(text)
    return lambda *arguments: invoke("compare", *arguments, "--model", small_bundle).stdout


def test_each_change_is_printed_with_its_place(compare):
    shown = compare("old.md", "new.md")
    assert "old.md, line 127, under “Delays”\n   - Bus 300 is so delayed." in shown
    assert "new.md, line 127, under “Delays”\n   + Bus 300 is not delayed." in shown
    assert "Ferry" not in shown
    assert "claims no error rate" in shown


def test_a_document_in_another_format_has_no_change(compare):
    Path("a.md").write_text(MARKDOWN)
    Path("a.html").write_text(HTML)
    write_word("a.docx")
    for other in ("a.html", "a.docx"):
        assert "Found no change." in compare("a.md", other)


def test_an_old_version_can_come_through_a_pipe(compare):
    output, input_ = os.pipe()
    with os.fdopen(output), os.fdopen(input_, "w") as pipe:
        pipe.write(Path("old.md").read_text())
        pipe.close()
        assert f"/dev/fd/{output}, line 127" in compare(f"/dev/fd/{output}", "new.md")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("old.md", "mew.md"), "no file at mew.md"),
        (("a.pdf", "b.pdf"), "no file at a.pdf"),
        ((".", ".."), r"\. is a folder"),
        (("old.md", "empty.md"), "empty.md has no text"),
        (("old.md", "new.md", "-o", "new.md"), "ends in .html"),
        (("old.md", "page.html", "-o", "page.html"), "the input itself"),
    ],
)
def test_a_slip_is_an_error_and_loses_nothing(compare, arguments, message):
    Path("empty.md").touch()
    Path("page.html").write_text(HTML)
    with pytest.raises(ParasureError, match=message):
        compare(*arguments)
    assert Path("page.html").read_text() == HTML


@pytest.mark.parametrize("width", [WIDE, NARROW])
def test_the_page_steps_through_the_changes_and_keeps_markup_as_text(compare, browser, width):
    compare("old.md", "new.md", "-o", "page.html")
    with opened(browser, Path("page.html").resolve(), width) as page:
        assert page.get_by_text(MARKUP).count() == 2
        for step, word in ((None, "so"), ("Next", "not"), ("Next", "so"), ("Previous", "not")):
            if step:
                page.get_by_role("button", name=step).click()
            current = page.locator(".current")
            assert current.inner_text() == f"Bus 300 is {word} delayed."
            assert 0 < current.bounding_box()["y"] < 800
        first, second = (pane.bounding_box() for pane in page.locator(".pane").all())
        assert (first["y"] == second["y"]) == (width == WIDE)
