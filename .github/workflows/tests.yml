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
    name: ${{ matrix.command }} (${{ matrix.os }}, ${{ matrix.python }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11", command: .ci/run }
          - { os: ubuntu-latest, python: "3.12", command: make test CC=clang }
          - { os: ubuntu-24.04-arm, python: "3.13", command: make test }
          - { os: ubuntu-latest, python: "3.13", command: make sanitize }
          - { os: ubuntu-latest, python: "3.13", command: make test-variant CFLAGS=-DLANES_PLAIN }
          - { os: ubuntu-latest, python: "3.13", command: make test-variant CFLAGS=-DLANE_BYTES=64 }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update -q && sudo apt-get install -qy libsvm-tools
      - run: ${{ matrix.command }}
