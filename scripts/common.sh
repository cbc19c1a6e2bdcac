# shellcheck shell=bash
# What the scripts share. They all run from the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() { printf '\n== %s\n' "$*" >&2; }

command -v cargo >/dev/null || { echo "Rust is needed: see https://rustup.rs" >&2; exit 1; }
target=${CARGO_TARGET_DIR:-$PWD/target}

# Installs those of the Debian packages that are missing. Elsewhere it can only name them.
need_packages() {
    if ! command -v apt-get >/dev/null; then
        say "This needs what Debian calls: $*"
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing with apt-get: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Sets CL_LAYOUT_PYTHON to a virtual environment that has these modules.
need_python() {
    export CL_LAYOUT_PYTHON=$target/python/bin/python
    local module
    for module in "$@"; do
        "$CL_LAYOUT_PYTHON" -c "import $module" 2>/dev/null && continue
        say "Installing into $target/python: $*"
        python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
        python3 -m venv "$target/python"
        "$CL_LAYOUT_PYTHON" -m pip install --quiet "$@"
        return
    done
}

# Installs conda-forge's packages into the folder $1, unless it is there. Callers take turns.
need_conda() (
    command -v micromamba >/dev/null || { echo "micromamba is needed, to install from conda-forge" >&2; exit 1; }
    mkdir -p "$target"
    exec 9>"$target/conda.lock"
    flock 9
    [[ -d $1/conda-meta ]] || micromamba create --quiet --yes --prefix "$1" --channel conda-forge "${@:2}"
)
