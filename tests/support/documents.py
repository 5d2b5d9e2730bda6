"""One short document, as Markdown, HTML, Word and PDF."""

import docx
from markdown_it import MarkdownIt

TABLE = [("Grade", "Hotel"), ("Staff", "£95"), ("Director", "£140")]
PARAGRAPH = (
    "Every trip must be approved by a line manager before anything is booked. "
    "Use of a private car is reimbursed at £0.45 per mile."
)
MARKDOWN = f"""# Travel rules for everyone who works at the café

{PARAGRAPH}

## Rates

| Grade | Hotel |
| --- | --- |
| Staff | £95 |
| Director | £140 |

You may not claim:

- fines
- laundry
"""
HTML = f"""<!doctype html>
<meta charset="utf-8"><title>Unseen</title>
<style>td, th {{ border: 1px solid }} table {{ border-collapse: collapse }}</style>
<script>let unseen;</script>
{MarkdownIt().enable("table").render(MARKDOWN)}"""


def write_word(path):
    document = docx.Document()
    document.add_heading(MARKDOWN.splitlines()[0].lstrip("# "), 1)
    document.add_paragraph(PARAGRAPH)
    document.add_heading("Rates", 2)
    for row, texts in zip(document.add_table(3, 2).rows, TABLE, strict=True):
        row.cells[0].text, row.cells[1].text = texts
    document.add_paragraph("You may not claim:")
    for item in ("fines", "laundry"):
        document.add_paragraph(item, "List Bullet")
    document.save(path)


def write_pdf(path, *pages):
    """Each page is a line of text, or None for a picture."""
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with PdfPages(path) as file:
        for text in pages:
            figure = Figure()
            if text:
                figure.text(0.1, 0.5, text)
            else:
                figure.add_axes((0, 0, 1, 1)).set_axis_off()
                figure.axes[0].imshow([[0, 1], [1, 0]], aspect="auto")
            file.savefig(figure)
