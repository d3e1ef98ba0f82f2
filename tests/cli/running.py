"""Commands run in this process."""

from click.testing import CliRunner

from vsgpy.cli import main


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
