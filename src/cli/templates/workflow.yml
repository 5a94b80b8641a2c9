name: End-to-end tests
on: [push, pull_request]
permissions:
  contents: read
env:
  # tdscript is in no package registry, so it is built from this git repository, once for each commit.
  TDSCRIPT_GIT_URL: ""
  # A tag, a branch or a full commit hash of that repository.
  TDSCRIPT_GIT_REF: HEAD
jobs:
  tdscript:
    # This image includes Chrome.
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - name: Fetch tdscript
        id: source
        run: |
          : "${TDSCRIPT_GIT_URL:?Set it in this workflow to the URL of a git repository of tdscript.}"
          git init --quiet "$RUNNER_TEMP/tdscript"
          cd "$RUNNER_TEMP/tdscript"
          git fetch --quiet --depth 1 -- "$TDSCRIPT_GIT_URL" "$TDSCRIPT_GIT_REF"
          git checkout --quiet FETCH_HEAD
          echo "commit=$(git rev-parse HEAD)" >> "$GITHUB_OUTPUT"
      - uses: actions/cache/restore@v6
        id: binary
        with:
          path: ~/.cargo/bin/tdscript
          key: tdscript-binary-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.commit }}
      - name: Build tdscript
        if: steps.binary.outputs.cache-hit != 'true'
        run: |
          rustup update stable
          cargo +stable install --locked --path "$RUNNER_TEMP/tdscript"
      # A step of its own, so that the binary is saved even if a test fails.
      - uses: actions/cache/save@v6
        if: steps.binary.outputs.cache-hit != 'true'
        with:
          path: ~/.cargo/bin/tdscript
          key: ${{ steps.binary.outputs.cache-primary-key }}
      - run: tdscript check
      - run: tdscript run --retries 1 --junit results/junit.xml --html results/report
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: tdscript
          path: results
