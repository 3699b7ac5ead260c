# shellcheck shell=bash
# Sourced first by every script: moves to the project's root, and gives the set-up steps.
set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Prints the script's opening comment, and exits with the given status.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "scripts/${0##*/}"
  exit "$1"
}

source scripts/lib/packages.sh
source scripts/lib/python.sh
source scripts/lib/rust.sh
source scripts/lib/node.sh

need_build_tools() {
  need_packages g++:g++ cmake:cmake ninja-build:ninja pkg-config:pkg-config python3:python3 \
    lua5.4:lua5.4 libcli11-dev libexpected-dev libffi-dev libfmt-dev liblua5.4-dev libutfcpp-dev \
    libtomlplusplus-dev libxbyak-dev libxxhash-dev rapidjson-dev \
    ca-certificates libcctz-dev libclang-19-dev libcurl4-openssl-dev tzdata "$@"
  need_python_headers
  need_node_headers
}

# configure PRESET FOLDER PYTHON [CMAKE_OPTION]...
configure() {
  local preset=$1 folder=$2 python=$3 headers
  shift 3
  headers=$(python_headers "$python")
  cmake --preset "$preset" -B "$folder" --log-level=WARNING -DPython_EXECUTABLE="$python" \
    -DPython_INCLUDE_DIR="$headers" -DISTHMUS_NODE_HEADERS="$node_headers" "$@" >/dev/null
}

# compile FOLDER [TARGET]...
compile() {
  # Ninja's default is two jobs more than there are cores, which only costs memory.
  CCACHE_BASEDIR=$PWD ninja -C "$1" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}"
}

# Points each host at the build in a folder.
use_build() {
  export ISTHMUS_BUILD=$PWD/$1 PYTHONPATH=$PWD/$1/python LUA_CPATH="$PWD/$1/lua/?.so"
  export NODE_PATH=$PWD/$1/node
}
