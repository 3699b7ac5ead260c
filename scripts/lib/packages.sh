# shellcheck shell=bash
# Installs Debian packages: as root, through sudo, or else into a prefix under build/.
source scripts/lib/prefix.sh

is_installed() {
  [[ $(dpkg-query --show --showformat='<${db:Status-Status}>' "$1" 2>/dev/null) == *'<installed>'* ]]
}

can_sudo() {
  command -v sudo >/dev/null && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }
}

# install_with RUNNER PACKAGE...
install_with() {
  local apt=("$1" DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  shift
  # One unreachable source is no reason to stop: the install says if a package cannot be had.
  "${apt[@]}" update || true
  "${apt[@]}" install --no-install-recommends "$@" >/dev/null
}

# need_packages PACKAGE[:PROGRAM]...
# A package is not needed if its program is already on PATH, wherever that came from.
need_packages() {
  local need missing=()
  for need in "$@"; do
    if [[ $need == *:* ]] && command -v "${need#*:}" >/dev/null; then continue; fi
    is_installed "${need%:*}" || is_in_prefix "${need%:*}" || missing+=("${need%:*}")
  done
  if ((${#missing[@]} == 0)); then
    return
  elif ! command -v apt-get >/dev/null; then
    say "Without apt-get, assuming that you have what Debian calls: ${missing[*]}"
  elif ((EUID == 0)); then
    say "Installing ${missing[*]}"
    install_with env "${missing[@]}"
  elif say "Missing: ${missing[*]}" && can_sudo; then
    say "Installing them with sudo"
    install_with sudo "${missing[@]}"
  else
    say "Without sudo, unpacking them into build/prefix"
    unpack_into_prefix "${missing[@]}"
  fi
}
