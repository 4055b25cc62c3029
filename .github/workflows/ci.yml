name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    # It has the packages clang-format-14 and clang-tidy-14, which `make lint` installs.
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # Hadoop, Spark, the linters, and the files that clang-tidy has passed.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/weft
          key: weft-${{ runner.os }}-${{ hashFiles('tests/interop/hadoop/**', 'scripts/linters.txt', 'tests/browser/requirements.txt') }}

      - run: .ci/run
