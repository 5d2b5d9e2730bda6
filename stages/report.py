"""Draw the figures and write the HTML report."""

from pathlib import Path

from parasure.reports.run_page import write_report


def main() -> None:
    write_report(Path())
