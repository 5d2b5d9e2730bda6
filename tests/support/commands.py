"""The `parasure` command, in the tests' own process."""

from typer.testing import CliRunner

from parasure.cli.main import app


def invoke(*arguments):
    """What the command would report as an error is raised."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result
