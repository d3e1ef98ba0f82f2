"""What the loopback servers answer with, and how a load fails on it."""

import pytest

import vsgpy as vsg

SECRET = {"X-Token": "secret"}


def failure(server, answer, name="a.glb", **options):
    """The message for a model that the server answers in this way. It must name the URL and hold no key."""
    server.files[name] = answer
    with pytest.raises(vsg.LoadError) as caught:
        vsg.load(f"{server.origin}/{name}?key=secret", headers=SECRET, **options)
    assert f"{server.origin}/{name}" in str(caught.value) and "secret" not in str(caught.value)
    return str(caught.value)


def answering(status, body=b"", **headers):
    return lambda handler: handler.reply(status, body, **headers)
