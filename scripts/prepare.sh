# What scripts/demo and scripts/test share. Source it from the root of the checkout.

RENDERER_PACKAGES="mesa-vulkan-drivers libvulkan1 libwayland-client0 libasound2 libxkbcommon-x11-0"

# Prints the first Python whose minor version is from $1 to $2.
find_python() {
    local candidate
    for candidate in python3.{12,13,14,11} python3 python "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.*/bin/python; do
        "$candidate" -c "import sys; assert $1 <= sys.version_info[1] <= $2; print(sys.executable)" 2>/dev/null && return
    done
    return 1
}

# Prints a Python as find_python does. If there is none, it gets the oldest that will do.
get_python() {
    local own="$PWD/.tools/python-3.$1"
    find_python "$1" "$2" && return
    if [ ! -x "$own/bin/python" ] && command -v micromamba >/dev/null; then
        echo "Getting Python 3.$1 with micromamba" >&2
        micromamba create -qy -p "$own" -c conda-forge "python=3.$1" pip >&2 || true
    fi
    [ -x "$own/bin/python" ] && echo "$own/bin/python" && return
    if command -v uv >/dev/null; then
        echo "Getting Python 3.$1 with uv" >&2
        uv python install --no-bin "3.$1" >&2 && uv python find --no-project "3.$1" && return
    fi
    echo "This needs Python 3.$1. Install it from python.org, or install uv or micromamba, and run this again." >&2
    return 1
}

# Installs Debian packages that are missing, or says how to.
system_packages() {
    command -v apt-get >/dev/null || return 0
    local name missing=() as_root=() options=()
    [ "$1" = --no-recommends ] && options=(--no-install-recommends) && shift
    for name in "$@"; do
        # Newer releases have renamed some libraries with the suffix t64.
        apt-cache show "${name}t64" >/dev/null 2>&1 && name="${name}t64"
        dpkg -s "$name" 2>/dev/null | grep -q '^Status: install ok' || missing+=("$name")
    done
    [ ${#missing[@]} = 0 ] && return
    [ "$(id -u)" = 0 ] || as_root=(sudo -n)
    "${as_root[@]}" apt-get update -qq >&2 &&
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qqy "${options[@]}" "${missing[@]}" >/dev/null ||
        echo "Some system packages are missing. Run: sudo apt-get install ${missing[*]}" >&2
}

# Makes .venv and passes the arguments to pip, unless that was done since the requirements last changed.
python_packages() {
    local python stamp
    if [ ! -x .venv/bin/python ]; then
        python=$(get_python 12 99) || exit 1
        "$python" -m venv .venv
    fi
    if ! .venv/bin/python -c "import sys; sys.exit(sys.version_info < (3, 12))"; then
        echo "Bevy needs Python 3.12, and .venv has an older one. Move .venv away, and run this again." >&2
        exit 1
    fi
    stamp=".venv/installed-$({ echo "$@"; cat ./*.txt core/pyproject.toml plugins/*/pyproject.toml; } | cksum | cut -d' ' -f1)"
    [ -e "$stamp" ] && return
    echo "Installing Python packages into .venv" >&2
    GAMEMCP_RELEASE=1 .venv/bin/python -m pip install --quiet --disable-pip-version-check "$@" >&2
    touch "$stamp"
}

# Installs the packages of the package.json $1 into the folder $2, if there is npm.
npm_packages() {
    if command -v npm >/dev/null && ! cmp -s "$1" "$2/installed.json"; then
        mkdir -p "$2"
        cp "$1" "$2/package.json"
        npm install --prefix "$2" --no-audit --no-fund --loglevel error
        cp "$1" "$2/installed.json"
    fi
}
