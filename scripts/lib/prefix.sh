# shellcheck shell=bash
# Debian packages for a user who cannot install them: unpacked into build/prefix, and used there.
prefix=$PWD/build/prefix

is_in_prefix() { [[ -e $prefix/unpacked/$1 ]]; }

# Fetches the packages, and whatever they need that the system lacks.
download_packages() {
  local apt=(apt-get -qq -o Debug::NoLocking=true -o Dir::State::Lists="$prefix/apt/lists"
    -o Dir::Cache="$prefix/apt" -c "$prefix/apt/config")
  mkdir -p "$prefix"/apt/{lists,archives}/partial
  # The system's hooks expect root.
  echo '#clear APT::Update::Post-Invoke; #clear APT::Update::Post-Invoke-Success;' \
    >"$prefix/apt/config"
  "${apt[@]}" update || true
  "${apt[@]}" install --download-only --no-install-recommends "$@"
}

# Makes symbolic links and linker scripts name each file where it really is.
relocate_paths() {
  local file path
  while IFS= read -r -d '' file; do
    path=$(readlink "$file")
    [[ $path == /* ]] || path=$(realpath -ms "$(dirname "${file#"$prefix"}")/$path")
    if [[ -e $prefix$path ]]; then path=$prefix$path; fi
    if [[ -e $path ]]; then ln -sfn "$path" "$file"; fi
  done < <(find "$prefix/usr" -xtype l -print0)
  while IFS= read -r -d '' file; do
    while IFS= read -r path; do
      if [[ -e $prefix$path ]]; then sed -i "s| $path | \"$prefix$path\" |" "$file"; fi
    done < <(grep -oP ' \K/(usr|lib)[^ ]*(?= )' "$file")
  done < <(grep -rlZI --include='lib*.so' --include='lib[cm].a' '^GROUP' "$prefix/usr")
}

# Compilers search the prefix after the system's folders, which no variable can ask for:
# libstdc++ reaches the C headers by #include_next.
wrap_compilers() {
  local name compiler multiarch
  mkdir -p "$prefix/wrappers"
  for name in gcc g++ cc:gcc c++:g++ aarch64-linux-gnu-{gcc,g++}; do
    compiler=$(PATH=$prefix/usr/bin:/usr/bin command -v "${name#*:}") || continue
    multiarch=$("$compiler" -print-multiarch)
    {
      echo '#!/bin/bash'
      printf '%q ' exec "$compiler" -B "$prefix/usr/lib/$multiarch" \
        -idirafter "$prefix/usr/include/$multiarch" -idirafter "$prefix/usr/include"
      echo '"$@"'
    } >"$prefix/wrappers/${name%:*}"
    chmod +x "$prefix/wrappers/${name%:*}"
  done
}

write_activate() {
  local variable value
  while read -r variable value; do
    # shellcheck disable=SC2016  # Expanded when the file is sourced.
    printf 'export %s=%q${%s:+:$%s}\n' "$variable" "$value" "$variable" "$variable"
  done >"$prefix/activate" <<END
PATH $prefix/wrappers:$prefix/usr/bin
LD_LIBRARY_PATH $prefix/usr/lib/$1:$prefix/usr/lib
CMAKE_PREFIX_PATH $prefix/usr
PKG_CONFIG_PATH $prefix/usr/lib/$1/pkgconfig:$prefix/usr/share/pkgconfig
END
}

unpack_into_prefix() {
  local archive package multiarch unpacked=()
  multiarch=$(uname -m)-linux-gnu
  download_packages "$@"
  mkdir -p "$prefix"/{unpacked,usr/{bin,lib}}
  ln -sfn usr/bin "$prefix/bin"
  ln -sfn usr/lib "$prefix/lib"
  for archive in "$prefix"/apt/archives/*.deb; do
    package=$(dpkg-deb --field "$archive" Package)
    # Upgrades are left out: a second C library would not match the system's loader.
    if is_installed "$package" || is_in_prefix "$package"; then continue; fi
    dpkg-deb --fsys-tarfile "$archive" | tar -x --keep-directory-symlink -C "$prefix"
    unpacked+=("$prefix/unpacked/$package")
  done
  relocate_paths
  wrap_compilers
  write_activate "$multiarch"
  touch "$prefix/unpacked" "${unpacked[@]}"
  activate_prefix
  say "To use them outside these scripts: source build/prefix/activate"
}

activate_prefix() {
  if [[ -e $prefix/activate && :$PATH: != *:"$prefix/wrappers":* ]]; then
    # shellcheck source=/dev/null
    source "$prefix/activate"
  fi
}

activate_prefix
