# Sourced by the other scripts: installs what is missing and puts a virtual environment on the PATH.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=${VSGPY_VENV:-$ROOT/.venv}

is_debian_like() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# need_packages NAME...: Debian's names.
need_packages() {
    if ! is_debian_like; then
        echo "If anything below fails, install your system's equivalents of these Debian packages: $*" >&2
        return
    fi
    local missing=() package sudo=()
    for package in "$@"; do
        dpkg-query -W -f='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing system packages with apt-get: ${missing[*]}" >&2
    if [ "$(id -u)" != 0 ]; then
        if ! command -v sudo >/dev/null; then
            echo "That needs root. Ask for: apt-get install ${missing[*]}" >&2
            exit 1
        fi
        sudo=(sudo)
    fi
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

find_python() {
    local python
    for python in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}

# need_environment [EXTRAS]: installs again only when pyproject.toml has changed.
need_environment() {
    local python stamp="$VENV/installed-${1:-base}"
    if [ ! -x "$VENV/bin/pip" ]; then
        find_python >/dev/null || need_packages python3 python3-venv
        if ! python=$(find_python); then
            echo "vsgpy needs Python 3.11 or later, with its venv module." >&2
            exit 1
        fi
        echo "Making a virtual environment in $VENV" >&2
        "$python" -m venv "$VENV"
    fi
    export PATH="$VENV/bin:$PATH"
    if ! cmp -s "$ROOT/pyproject.toml" "$stamp"; then
        echo "Installing vsgpy${1:+[$1]} and its dependencies there" >&2
        pip install --quiet --disable-pip-version-check --editable "$ROOT${1:+[$1]}"
        cp "$ROOT/pyproject.toml" "$stamp"
    fi
}

# After need_environment: the ktx2 extra has no decoder where that has no wheel, so there it is compiled.
need_ktx2_decoder() {
    python -c 'import opengl_basisu' 2>/dev/null && return
    need_packages g++ python3-dev
    echo "Compiling the KTX2 decoder" >&2
    pip install --quiet --disable-pip-version-check --editable "${ROOT}[ktx2-source]"
}

# After need_environment: Khronos's validator, which tests run on the files that are saved.
need_gltf_validator() {
    local version=2.0.0-dev.3.10
    command -v node >/dev/null || need_packages nodejs
    grep -qs "\"version\": \"$version\"" "$VENV/node/node_modules/gltf-validator/package.json" && return
    command -v npm >/dev/null || need_packages npm
    echo "Installing the glTF validator" >&2
    npm install --silent --prefix "$VENV/node" --no-save --no-package-lock --ignore-scripts "gltf-validator@$version"
}
