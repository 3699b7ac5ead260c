# shellcheck shell=bash
# Python interpreters, their headers, and virtual environments for the pinned tools.

# The interpreter behind the `python3` on PATH, which may be a version manager's script.
default_python() { python3 -c 'import sys; print(sys.executable)'; }

python_headers() {
  local folder
  folder=$("$1" -c 'import sysconfig; print(sysconfig.get_path("include"))')
  # shellcheck disable=SC2154  # prefix.sh sets it.
  if [[ ! -e $folder/Python.h && -e $prefix$folder/Python.h ]]; then folder=$prefix$folder; fi
  echo "$folder"
}

need_python_headers() {
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    die "Isthmus needs Python 3.11 or later, and the python3 on PATH is $(python3 --version)"
  [[ -e $(python_headers python3)/Python.h ]] || need_packages libpython3-dev
}

# A pip for the given Python. Debian ships its own apart from the interpreter.
pip_wheel() {
  local bundled
  bundled=$("$1" -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')/ensurepip/_bundled
  { compgen -G "$bundled/pip-*.whl" || compgen -G "/usr/share/python-wheels/pip-*.whl" ||
    compgen -G "$prefix/usr/share/python-wheels/pip-*.whl"; } | tail -n 1
}

# need_venv FOLDER PYTHON REQUIREMENTS [VENV_OPTION]
need_venv() {
  local folder=$1 python=$2 requirements=$3 identity pip
  identity="$PWD $python $("$python" --version)"
  if [[ ! -e $folder/identity || $(<"$folder/identity") != "$identity" ]]; then
    "$python" -c 'import venv' 2>/dev/null || need_packages python3
    "$python" -m venv --clear --without-pip "${@:4}" "$folder"
    echo "$identity" >"$folder/identity"
  fi
  if cmp -s "$requirements" "$folder/${requirements##*/}"; then return; fi
  pip_wheel "$python" >/dev/null || need_packages python3-pip-whl
  pip=$(pip_wheel "$python")/pip
  say "Installing $(cut -d = -f 1 "$requirements" | uniq | xargs) into $folder"
  PYTHONPATH='' "$folder/bin/python" "$pip" install --quiet --disable-pip-version-check \
    --only-binary :all: --requirement "$requirements"
  cp "$requirements" "$folder"
}

# need_conda FOLDER PACKAGE...
need_conda() {
  local folder=$1
  shift
  if [[ -e $folder/requested && $(<"$folder/requested") == "$*" ]]; then return; fi
  command -v micromamba >/dev/null || die "micromamba is needed to install $* from conda-forge"
  say "Installing $* from conda-forge into $folder"
  micromamba create --quiet --yes --prefix "$PWD/$folder" --channel conda-forge "$@"
  echo "$*" >"$folder/requested"
}
