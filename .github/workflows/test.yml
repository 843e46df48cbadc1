name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Install what scripts/test would skip without
        run: source scripts/packages.sh && install_missing "${ci_packages[@]}"
      - run: sudo env "PATH=$PATH" CI=true scripts/test
        shell: bash -el {0}

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test
      - run: build/release/bin/paddock doctor --self-test
        if: ${{ !cancelled() }}

  windows:
    runs-on: windows-2022
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: npm --prefix tests/clients ci --ignore-scripts
      - run: >-
          cmake -B build/msvc -DVCPKG_TARGET_TRIPLET=x64-windows-static-md
          --toolchain "$env:VCPKG_INSTALLATION_ROOT/scripts/buildsystems/vcpkg.cmake"
      - run: cmake --build build/msvc --config Release --parallel
      - run: ctest --test-dir build/msvc --build-config Release --output-on-failure --no-tests=error
      - run: build/msvc/bin/Release/paddock.exe doctor --self-test
        if: ${{ !cancelled() }}
