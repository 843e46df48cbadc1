# shellcheck shell=bash
# Sourced by the other scripts: the packages that each job needs, and how to install those that are missing.
# An entry PACKAGE:COMMAND is satisfied by that command, wherever it came from.
# shellcheck disable=SC2034

build_packages=(g++:g++ cmake:cmake ninja-build:ninja ccache:ccache
  libasio-dev nlohmann-json3-dev libcli11-dev libsystemd-dev libexpected-dev libutf8proc-dev)
test_packages=(systemd openssh-server openssh-client:ssh bsdutils:script
  zsh:zsh gdb:gdb python3:python3 direnv:direnv libgtest-dev nodejs:node npm:npm tmux:tmux vim-tiny:vi make:make util-linux:setpriv mount:mount)
lint_packages=(clang-format-19:clang-format-19 clang-tidy-19:clang-tidy-19 shellcheck:shellcheck git:git)

is_installed() {
  if [[ $1 == *:* ]]; then
    command -v "${1#*:}" >/dev/null
  else
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
  fi
}

# Reads no standard input and writes no standard output, which may belong to an MCP client.
install_missing() {
  local entry missing=() as_root=()
  for entry; do
    is_installed "$entry" || missing+=("${entry%:*}")
  done
  if ((${#missing[@]} == 0)); then return; fi

  if ! command -v apt-get >/dev/null; then
    echo "paddock: this system has no apt-get. Install its own packages for: ${missing[*]}" >&2
    return
  fi
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "paddock: there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "paddock: installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
  # One broken source fails the update, and need not fail the install.
  "${as_root[@]}" apt-get -qq update </dev/null >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=120 install --no-install-recommends "${missing[@]}" </dev/null >&2
}
