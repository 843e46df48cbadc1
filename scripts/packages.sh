# shellcheck shell=bash
# Sourced by the other scripts: the packages that each job needs, and how to install those that are missing.
# An entry PACKAGE:COMMAND is satisfied by that command, wherever it came from. macOS has bash 3.2.
# shellcheck disable=SC2034

if [[ $OSTYPE == darwin* ]]; then
  # A host that was started from the Dock has neither of Homebrew's folders in its PATH.
  for folder in /opt/homebrew/bin /usr/local/bin; do
    if ! command -v brew >/dev/null && [[ -x $folder/brew ]]; then PATH=$PATH:$folder; fi
  done
  build_packages=(cmake:cmake ninja:ninja ccache:ccache asio nlohmann-json cli11 tl-expected utf8proc)
  test_packages=(googletest)
else
  build_packages=(g++:g++ cmake:cmake ninja-build:ninja ccache:ccache
    libasio-dev nlohmann-json3-dev libcli11-dev libsystemd-dev libexpected-dev libutf8proc-dev)
  test_packages=(libgtest-dev nodejs:node npm:npm systemd openssh-client:ssh tmux:tmux zsh:zsh
    vim-tiny:vi gdb:gdb python3:python3 direnv:direnv make:make bsdutils:script util-linux:setpriv mount:mount
    fish:fish zsh-autosuggestions zsh-syntax-highlighting vim ipython3 sqlite3:sqlite3 sudo:sudo git:git procps:ps
    faketime:faketime python3-minimal)
fi
# Only CI installs these, since they are large or bring a service along. The tests that need them skip without them.
ci_packages=(xvfb:Xvfb x11-apps:xedit x11-utils:xlsclients xclip:xclip chromium:chromium gpg-agent:gpg-agent screen:screen
  openssh-server podman:podman crun:crun busybox-static iproute2)
cross_packages=(libgtest-dev dpkg-dev)
mingw_packages=(g++-mingw-w64-x86-64-posix)
wine_packages=(wine:wine wine64 nodejs:node npm:npm)
lint_packages=(clang-format-19:clang-format-19 clang-tidy-19:clang-tidy-19 libclang-rt-19-dev shellcheck:shellcheck git:git
  nodejs:node npm:npm)
packaging_packages=(git:git dpkg-dev file:file nodejs:node npm:npm man-db:man python3:python3 python3-venv
  binutils:readelf qemu-user:qemu-aarch64)
fuzz_packages=(libgtest-dev clang-19:clang++-19 libclang-rt-19-dev)
host_packages=(libgtest-dev nodejs:node npm:npm tmux:tmux procps:pgrep iproute2 mount:mount zsh:zsh bubblewrap:bwrap socat:socat)
guest_packages=(libgtest-dev qemu-system-x86:qemu-system-x86_64 debootstrap e2fsprogs)

is_installed() {
  if [[ $1 == *:* ]]; then
    command -v "${1#*:}" >/dev/null
  elif [[ $OSTYPE == darwin* ]]; then
    brew list --versions "$1" &>/dev/null
  else
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
  fi
}

# Reads no standard input and writes no standard output, which may belong to an MCP client.
install_missing() {
  local entry missing=()
  for entry; do
    is_installed "$entry" || missing+=("${entry%:*}")
  done
  if ((${#missing[@]} == 0)); then return; fi
  if [[ $OSTYPE == darwin* ]]; then
    install_with_brew "${missing[@]}"
  elif command -v apt-get >/dev/null; then
    install_with_apt "${missing[@]}"
  else
    echo "paddock: this system has no apt-get. Install its own packages for: ${missing[*]}"
  fi </dev/null >&2
}

install_with_brew() {
  if ! command -v brew >/dev/null; then
    echo "paddock: install Homebrew first. It is needed for: $*"
    return 1
  fi
  echo "paddock: installing with brew: $*"
  brew install "$@"
}

install_with_apt() {
  local as_root=()
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "paddock: there is no sudo. As root, run: apt-get install $*"
      return 1
    fi
    as_root=(sudo)
  fi
  echo "paddock: installing with ${as_root[*]:+sudo }apt-get: $*"
  # One broken source fails the update, and need not fail the install.
  "${as_root[@]}" apt-get -qq update || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=120 install --no-install-recommends "$@"
}

# Puts a package of conda-forge's, given as NAME or NAME=VERSION, into build/tools/NAME, or the folder named second.
fetch_tool() {
  local prefix=$PWD/build/tools/${2:-${1%=*}}
  if [[ -d $prefix/bin ]]; then return; fi
  if ! command -v micromamba >/dev/null; then
    echo "paddock: this needs $1 in PATH, or else micromamba to fetch it" >&2
    return 1
  fi
  echo "paddock: installing with micromamba, into $prefix: $1" >&2
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1" </dev/null >&2
}

# For the tools that Debian lacks. One that is not in PATH is fetched.
need_tool() {
  if command -v "${1%=*}" >/dev/null; then return; fi
  fetch_tool "$1" || return
  PATH=$PATH:$PWD/build/tools/${1%=*}/bin
}

install_npm_packages() {
  if [[ $1/node_modules/.package-lock.json -nt $1/package-lock.json ]]; then return; fi
  echo "paddock: installing with npm, into $1/node_modules" >&2
  npm --prefix "$1" ci --ignore-scripts --no-audit --no-fund >&2
}

build_node_package() {
  install_npm_packages packages/node
  packages/node/node_modules/.bin/tsc --project packages/node >&2
  # For bundlers, which cannot turn a require into an import.
  packages/node/node_modules/.bin/tsc --project packages/node/tsconfig.esm.json --outDir packages/node/dist/esm >&2
}
