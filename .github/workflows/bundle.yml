name: Bundle

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu that Qt's wheels run on: a bundle needs the glibc that it was built with.
          - { os: ubuntu-22.04, python: .venv/bin/python }
          - { os: macos-latest, python: .venv/bin/python }
          - { os: windows-latest, python: .venv/Scripts/python }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - name: Set up
        run: python packaging/prepare.py qt screen bundle
      - name: Build
        run: ${{ matrix.python }} packaging/build.py folder downloads
      - name: Smoke-test
        run: ${{ matrix.python }} -m pytest tests/e2e/test_smoke.py
      - uses: actions/upload-artifact@v4
        with:
          name: picker-${{ runner.os }}
          path: dist/model-picker*
          if-no-files-found: error

  check:
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - run: bash .ci/run
