# Builds the installers for a tag, and attaches them to a draft release.
# UNTESTED: this workflow has never run. Only the Linux commands have been tried, by hand, and nothing is signed.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Linux, runner: ubuntu-22.04, bundle: deb, extension: deb }
          - { name: macOS (untested), runner: macos-latest, bundle: dmg, extension: dmg }
          - { name: Windows (untested), runner: windows-latest, bundle: nsis, extension: exe }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: scripts/package --bundles ${{ matrix.bundle }}
      - name: Run the main job
        run: |
          export HOOKPROOF_WORKSPACE="$RUNNER_TEMP/workspace"
          target/release/hookproof demo
          target/release/hookproof replay state:dead_letter
          target/release/hookproof check
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.bundle }}
          path: target/release/bundle/${{ matrix.bundle }}/*.${{ matrix.extension }}
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: installers
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" installers/* --draft --verify-tag --notes "The macOS and Windows installers are untested and unsigned."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
