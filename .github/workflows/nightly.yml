name: Nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long each shard fuzzes. A job may take six hours in all.
        default: 5h

permissions:
  contents: read

concurrency: nightly

env:
  # PyPI's torch is a CUDA build of several gigabytes.
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

jobs:
  all-tests:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.10
            3.11
      - uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: tools
          create-args: --channel conda-forge actionlint
          init-shell: none
      - run: echo "$MAMBA_ROOT_PREFIX/envs/tools/bin" >> "$GITHUB_PATH"
      - run: pip install tox
      - run: tox -e oneflow,all-tests
      - run: tox -e oldest -- -n 2 tests/check tests/cli

  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # OneFlow needs 3.10. The last one is the default.
          python-version: |
            3.10
            3.11
      - uses: actions/cache/restore@v4
        with:
          path: .tensorfuzz/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-
      - run: pip install tox
      - name: Fuzz
        env:
          TIME: ${{ inputs.time || '5h' }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: >-
          tox -e oneflow,nightly -- --time "$TIME" --shard "$SHARD"
          --target "oneflow:*" --python oneflow=.tox/oneflow/bin/python
      - name: Show the summary
        if: always() && hashFiles('.tensorfuzz/nightly/summary.md') != ''
        run: cat .tensorfuzz/nightly/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          include-hidden-files: true
          path: |
            .tensorfuzz/corpus
            .tensorfuzz/nightly

  merge:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install .
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: tensorfuzz corpus merge shards/*/corpus
      - uses: actions/cache/save@v4
        with:
          path: .tensorfuzz/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        with:
          name: corpus
          include-hidden-files: true
          path: .tensorfuzz/corpus
