name: Weekly

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  all-tests:
    runs-on: ubuntu-latest
    timeout-minutes: 360
    container:
      image: rust:1.100-bookworm
      # Some tests create mount namespaces, and Chromium's sandbox needs user namespaces.
      options: --init --shm-size 1g --privileged
    steps:
      - uses: actions/checkout@v7
        with:
          # Cargo cannot install from a shallow clone.
          fetch-depth: 0
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: rustup component add clippy rustfmt
      # The checkout belongs to the runner's user, and the container's is root.
      - run: git config --global --add safe.directory '*'
      - run: scripts/test --all
