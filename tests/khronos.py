"""Khronos's glTF validator, which scripts/test installs in the virtual environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

_SCRIPT = """
const {readFile} = require("fs/promises"), {dirname, join} = require("path"), validator = require("gltf-validator");
async function errorsIn(file) {
    const read = async path => new Uint8Array(await readFile(path));
    const externalResourceFunction = uri => read(join(dirname(file), decodeURIComponent(uri)));
    const report = await validator.validateBytes(await read(file), {externalResourceFunction, maxIssues: 0});
    const errors = report.issues.messages.filter(message => message.severity === 0);
    return errors.map(error => `${file}: ${error.code} at ${error.pointer}: ${error.message}`);
}
Promise.all(process.argv.slice(1).map(errorsIn)).then(errors => console.log(JSON.stringify(errors.flat())));
"""


def validation_errors(*paths):
    environment = os.environ | {"NODE_PATH": str(Path(sys.prefix) / "node" / "node_modules")}
    result = subprocess.run(["node", "-e", _SCRIPT, *paths], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
