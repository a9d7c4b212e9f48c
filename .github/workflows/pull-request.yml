name: Pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # PyPI's torch is a CUDA build of several gigabytes.
  PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          # OneFlow needs 3.10. The last one is the default.
          python-version: |
            3.10
            3.11
      # Runners from Ubuntu 26.04 on have no conda.
      - uses: mamba-org/setup-micromamba@v3
        with:
          environment-name: tools
          create-args: --channel conda-forge actionlint
          init-shell: none
      - run: echo "$MAMBA_ROOT_PREFIX/envs/tools/bin" >> "$GITHUB_PATH"
      - run: pip install tox
      - run: tox

  versions:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { env: oldest-frameworks, python: "3.11" }
          - { env: newest, python: "3.14" }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: pip install tox
      - run: tox --skip-missing-interpreters false -e ${{ matrix.env }}

  replay:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.10
            3.11
      - run: pip install tox
      - run: tox -e oneflow,replay -- --python oneflow=.tox/oneflow/bin/python
      - name: Show the summary
        if: always() && hashFiles('.tensorfuzz/replay/summary.md') != ''
        run: cat .tensorfuzz/replay/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: replay
          include-hidden-files: true
          path: |
            corpus
            .tensorfuzz/replay
