name: Release

# A tag creates a GitHub release. A manual run only builds. Neither publishes to a registry.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The container fixes the oldest glibc that the binary supports, whatever the runner has.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-latest, container: "rust:1.100-bookworm" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, container: "rust:1.100-bookworm" }
          - { target: aarch64-apple-darwin, runner: macos-26 }
          - { target: x86_64-apple-darwin, runner: macos-26-intel }
          # With a static C runtime, the binary needs no Visual C++ redistributable.
          - { target: x86_64-pc-windows-msvc, runner: windows-latest, rustflags: -C target-feature=+crt-static }
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    defaults:
      run:
        shell: bash
    env:
      RUSTFLAGS: ${{ matrix.rustflags }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - if: ${{ !matrix.container }}
        run: rustup update stable --no-self-update
      - run: scripts/package
      - name: The tag is the version
        if: github.ref_type == 'tag'
        run: test -f "target/packages/tdscript-$GITHUB_REF_NAME-$TARGET.tar.gz"
      - name: The npm packages give a working binary
        run: |
          npm install --global --offline --prefix target/npm ./target/packages/*.tgz
          PATH=$PWD/target/npm/bin:$PWD/target/npm:$PATH
          cd "$(mktemp -d)"
          tdscript init
          tdscript check
      - name: Keep one copy of the npm launcher
        if: matrix.target != 'x86_64-unknown-linux-gnu'
        run: rm target/packages/tdscript-[0-9]*.tgz
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/packages

  release:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: sha256sum -- tdscript-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- tdscript-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
