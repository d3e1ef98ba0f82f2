"""A real JupyterLab on the loopback address, in Debian's headless Chromium."""

import io
import json
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import nbformat
import numpy as np
import psutil
from PIL import Image
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException

from tests.notebook.kernels import private_jupyter
from tests.programs import environment, is_running

PATIENCE = 120  # seconds; only a failure takes so long
LIVE = ".vsgpy-live .vsgpy-frame img"


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while True:
        with suppress(StaleElementReferenceException):
            if result := condition():
                return result
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@contextmanager
def ended_with_children(pid):
    """Kernels and browsers start process groups of their own."""
    process = psutil.Process(pid)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in (family := [*process.children(recursive=True), process]):
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            eventually(lambda: not any(map(is_running, family)))


@contextmanager
def serving(folder):
    """Yields the server's process, and its address with %s for a path."""
    token, changes = secrets.token_hex(), private_jupyter(folder)
    (folder / "notebooks").mkdir()
    options = {
        "ServerApp.ip": "127.0.0.1",
        "ServerApp.port": 0,
        "ServerApp.root_dir": folder / "notebooks",
        "ServerApp.allow_root": True,
        "ServerApp.terminals_enabled": False,
        "LabApp.open_browser": False,
        "LabApp.expose_app_in_browser": True,
        "LabApp.extension_manager": "readonly",
        "LabApp.news_url": None,
        "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    settings = folder / "config/lab/user-settings/@jupyterlab/apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text(
        '{"fetchNews": "false", "checkForUpdates": false}'
    )
    command = [sys.executable, "-m", "jupyterlab", *(f"--{name}={value}" for name, value in options.items())]
    with (
        (folder / "server.log").open("w") as log,
        subprocess.Popen(
            command, env=environment(**changes, JUPYTER_TOKEN=token), stdout=log, stderr=log
        ) as server,
        ended_with_children(server.pid) as process,
    ):

        def port():
            assert server.poll() is None, (folder / "server.log").read_text()
            return next((each.laddr.port for each in listening(process)), None)

        yield process, f"http://127.0.0.1:{eventually(port)}/lab/%s?reset&token={token}"


def listening(*processes):
    return [each for process in processes for each in process.net_connections() if each.status == "LISTEN"]


@contextmanager
def browsing(folder):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.unhandled_prompt_behavior = "accept"
    for option in (
        "--headless=new",
        "--no-sandbox",  # there is none for root, or in most containers
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--remote-debugging-pipe",
        "--window-size=1300,1100",
        f"--user-data-dir={folder / 'browser'}",
    ):
        options.add_argument(option)
    # Given the driver's path, Selenium looks for nothing to download.
    driver = shutil.which("chromedriver")
    assert driver and options.binary_location, "these tests need Debian's chromium and chromium-driver"
    service = webdriver.ChromeService(driver, env=environment(HOME=folder, XDG_CONFIG_HOME=None))
    with webdriver.Chrome(options, service) as browser, ended_with_children(service.process.pid):
        browser.set_script_timeout(PATIENCE)
        try:
            yield browser
        finally:
            browser.quit()


class Notebook:
    """One that is open in the browser."""

    def __init__(self, browser, address, path):
        self.browser, self.path, self._url = browser, path, address % f"tree/{path.name}"
        kernel = {"name": "python3", "display_name": "Python 3"}
        cells = [nbformat.v4.new_code_cell() for _ in range(4)]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)
        self.open()

    def open(self):
        self.browser.get(self._url)
        status = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
        eventually(lambda: self.browser.execute_script(f"return {status}") == "idle")

    def script(self, text, *arguments):
        names = "const app = jupyterapp, panel = app.shell.currentWidget, notebook = panel.content;"
        return self.browser.execute_script(names + text, *arguments)

    def command(self, name, cell):
        self.script(
            "notebook.activeCellIndex = arguments[1]; return app.commands.execute(arguments[0]).then(() => 0)",
            name,
            cell,
        )

    def run(self, cell, code):
        """Return its outputs."""
        self.script("notebook.widgets[arguments[0]].model.sharedModel.setSource(arguments[1])", cell, code)
        self.command("notebook:run-cell", cell)
        outputs = self.script("return notebook.widgets[arguments[0]].model.outputs.toJSON()", cell)
        assert not any(output["output_type"] == "error" for output in outputs), outputs
        return outputs

    def value(self, expression):
        (output,) = self.run(3, f"import json; print(json.dumps({expression}))")
        return json.loads("".join(output["text"]))

    def shown(self, selector):
        return [each for each in self.browser.find_elements("css selector", selector) if each.is_displayed()]

    def view(self, number=0):
        return eventually(lambda: self.shown(LIVE)[number:])[0]

    def pixels(self, number=0):
        """As the screen has them."""
        return np.asarray(Image.open(io.BytesIO(self.view(number).screenshot_as_png)).convert("RGB")).astype(
            int
        )
