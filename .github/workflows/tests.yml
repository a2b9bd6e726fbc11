name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.command }} (${{ matrix.os }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, command: .ci/run }
          - { os: ubuntu-latest, command: make test CC=clang }
          - { os: ubuntu-24.04-arm, command: make test }
          - { os: ubuntu-latest, command: make sanitize }
          - { os: ubuntu-latest, command: make test-variant CFLAGS=-DLANES_PLAIN }
          - { os: ubuntu-latest, command: make test-variant CFLAGS=-DLANE_BYTES=64 }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: sudo apt-get update -q && sudo apt-get install -qy libsvm-tools
      - run: ${{ matrix.command }}
