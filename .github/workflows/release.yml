name: release

on:
  release:
    types: [published]

permissions:
  contents: write

jobs:
  packages:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./packages/node/package.json").version')"
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/package all
        shell: bash -el {0}
      - run: gh release upload "$GITHUB_REF_NAME" build/packages/* --clobber
        env:
          GH_TOKEN: ${{ github.token }}
