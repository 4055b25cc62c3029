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
    runs-on: ubuntu-latest
    # Ubuntu's chromium is a snap. The tests of isolation need mounts and cgroups, and an init to reap.
    container:
      image: debian:12
      options: --init --privileged
    timeout-minutes: 120
    steps:
      # Without git the checkout would be an archive, in which the linters find no files.
      - run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git make
          git config --system --add safe.directory "$GITHUB_WORKSPACE"

      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # Hadoop, Spark, the linters, and the files that clang-tidy has passed.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/weft
          key: weft-${{ github.sha }}
          restore-keys: weft-

      - run: .ci/run
