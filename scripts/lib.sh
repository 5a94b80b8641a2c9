# What the scripts share. Source it from the checkout's root.

mkdir -p target/components
components=$(cd target/components && pwd -P)

# Installs those of the named Debian packages that are missing.
install_debian_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian: install the equivalents of $* yourself." >&2
    return
  fi
  local package missing=() sudo=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -y -qq \
    --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs the VS Code extension's packages, unless its package.json is unchanged.
install_extension_packages() {
  local installed=editors/vscode/node_modules/installed-package.json
  cmp -s editors/vscode/package.json "$installed" && return
  npm install --prefix editors/vscode --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel=error
  cp editors/vscode/package.json "$installed"
}
