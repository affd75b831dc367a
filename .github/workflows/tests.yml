name: tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - name: Simulate, fit and report
        run: python bootstrap.py trialrig demo "${{ runner.temp }}/démo study"
      - name: Lint, types and all tests
        if: runner.os == 'Linux'
        run: .ci/run
      - name: The tests that need no X server and no pseudo-terminal
        if: runner.os != 'Linux'
        run: python bootstrap.py pytest
