name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # The two commands of `make test`, since Windows has no make.
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: .venv/bin/python }
          - { os: macos-latest, python: .venv/bin/python }
          - { os: windows-latest, python: .venv/Scripts/python }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: requirements.lock
      - name: Set up
        run: python packaging/prepare.py qt test
      - name: Test
        run: ${{ matrix.python }} -m pytest
