name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  full:
    name: every check, on Linux
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The checks read the release and the pinned commit.
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: git clone --filter=blob:none https://github.com/open-mpi/hwloc "$RUNNER_TEMP/hwloc" && git -C "$RUNNER_TEMP/hwloc" checkout 3b37b02
      - run: TOPOLOGY_ARCHIVES=$RUNNER_TEMP/hwloc/tests/hwloc/linux bash .ci/run

  native:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04-arm, macos-latest, windows-latest]
        go: ["1.26", "1.27", "1.28.0-rc.1"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: ${{ matrix.go }}
      - run: go test -short work
      - run: go test -short -race work
      - run: go test -short work
        env:
          CGO_ENABLED: "0"
      - name: treadle build, whose tests -short skips
        run: go test -timeout 30m ./cmd/treadle/internal/instrument ./cmd/treadle/internal/patch/...
      - name: the commands that build
        run: go test -run "TestBuildCommands|TestExec" ./cmd/treadle
      - run: go run ./cmd/treadle bench --quick
