"""Real kernels, with nothing of the user's own Jupyter."""

import base64
import io
import json
import sys

import numpy as np
from PIL import Image

from tests.programs import ROOT


def private_jupyter(folder):
    """Changes to the environment."""
    kernel = folder / "data/kernels/python3"
    kernel.mkdir(parents=True)
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {
        "argv": command,
        "display_name": "Python 3",
        "language": "python",
        "env": {"PYTHONPATH": str(ROOT)},
    }
    (kernel / "kernel.json").write_text(json.dumps(spec))
    return {
        "JUPYTER_CONFIG_DIR": folder / "config",
        "JUPYTER_DATA_DIR": folder / "data",
        "JUPYTER_PATH": folder / "data",
        "JUPYTER_RUNTIME_DIR": folder / "runtime",
        "JUPYTERLAB_SETTINGS_DIR": folder / "config/lab/user-settings",
        "JUPYTERLAB_WORKSPACES_DIR": folder / "config/lab/workspaces",
        "IPYTHONDIR": folder / "ipython",
    }


class Kernel:
    """A front end with no browser."""

    def __init__(self, client):
        self.client, self.messages = client, []

    def run(self, code, cell=None, **content):
        """Return what it published."""
        content = {"code": code, "silent": False, "store_history": True, "allow_stdin": True} | content
        messages = self.request("execute_request", content, metadata={"cellId": cell} if cell else {})
        errors = [line for each in of_type(messages, "error") for line in each["traceback"]]
        assert not errors, "\n".join(errors)
        assert not (text := printed(messages, "stderr")), text
        return messages

    def value(self, expression):
        return json.loads(printed(self.run(f"print(__import__('json').dumps({expression}))")))

    def request(self, kind, content, **fields):
        start, request = len(self.messages), self.post(kind, content, **fields)
        self.wait_for(
            lambda each: (
                each["content"].get("execution_state") == "idle"
                and each["parent_header"].get("msg_id") == request
            )
        )
        return self.messages[start:]

    def post(self, kind, content, metadata=None, subshell=None):
        message = self.client.session.msg(kind, content, metadata=metadata)
        if subshell:
            message["header"]["subshell_id"] = subshell
        self.client.shell_channel.send(message)
        return message["msg_id"]

    def wait_for(self, condition):
        while True:
            self.messages.append(message := self.client.get_iopub_msg(timeout=120))
            if condition(message):
                return message


def of_type(messages, *kinds):
    return [message["content"] for message in messages if message["msg_type"] in kinds]


def printed(messages, stream="stdout"):
    return "".join(each["text"] for each in of_type(messages, "stream") if each["name"] == stream)


def decoded(picture):
    """(h, w, 3) from a file's bytes, or from those in base 64."""
    file = io.BytesIO(base64.b64decode(picture) if isinstance(picture, str) else bytes(picture))
    return np.asarray(Image.open(file).convert("RGB"))


def batch(*events, **state):
    """As a page sends it."""
    usual = {"page": "a", "serial": 1, "seen": 0, "views": 1, "visible": True, "hides_still": True}
    return usual | state | {"events": [list(event) for event in events]}
