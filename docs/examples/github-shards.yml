name: End-to-end tests in shards
on: [push, pull_request]
permissions:
  contents: read
env:
  # Fill in the URL of an archive that scripts/package built for x86_64-unknown-linux-gnu.
  TDSCRIPT_ARCHIVE_URL: ""
jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - run: curl -fsSL "${TDSCRIPT_ARCHIVE_URL:?}" | sudo tar -xz --no-same-owner -C /usr/local/bin tdscript
      # Every shard starts from what all the shards of an earlier run learned.
      - uses: actions/cache/restore@v6
        with:
          path: .tdscript/cache
          key: tdscript-${{ github.run_id }}
          restore-keys: tdscript-
      - run: >-
          tdscript run --retries 1 --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          --json results/shard-${{ matrix.shard }}.json
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          include-hidden-files: true
          path: |
            results
            .tdscript/cache

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - run: curl -fsSL "${TDSCRIPT_ARCHIVE_URL:?}" | sudo tar -xz --no-same-owner -C /usr/local/bin tdscript
      # Caches merge by copying them into one directory.
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
      - uses: actions/cache/save@v6
        with:
          path: .tdscript/cache
          key: tdscript-${{ github.run_id }}-${{ github.run_attempt }}
      - run: tdscript report merge results/shard-*.json --junit junit.xml --html report
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            junit.xml
            report
