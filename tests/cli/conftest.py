import pytest

from vsgpy.cli import loading


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """`serve(model)` makes every path load as that model, and returns the calls. The test runs in tmp_path."""
    monkeypatch.chdir(tmp_path)

    def serve(model):
        calls = []
        monkeypatch.setattr(loading, "load", lambda path, **options: calls.append((path, options)) or model)
        return calls

    return serve
