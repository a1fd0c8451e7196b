name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # One zip is built, and every later job tests or ships that very file.
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@stable
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y gcc-mingw-w64-x86-64-posix
      - run: cargo xtask package --all-platforms --platform android
      - uses: actions/upload-artifact@v4
        with:
          name: checkpoints
          path: target/dist/*.zip
          if-no-files-found: error

  test:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
        godot: [4.3.0, 4.6.3]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: rustfmt, clippy
      - uses: Swatinem/rust-cache@v2
      - uses: chickensoft-games/setup-godot@v2
        with:
          version: ${{ matrix.godot }}
          use-dotnet: false
          include-templates: true
      - name: Point xtask at Godot
        run: python -c "import os; print('GODOT4_BIN=' + os.path.realpath(os.environ['GODOT4']))" >> "$GITHUB_ENV"
      - uses: actions/download-artifact@v5
        with:
          name: checkpoints
          path: package
      - run: cargo xtask test --zip package/*.zip
      - name: Lint, and test in a browser
        if: runner.os == 'Linux' && matrix.godot == '4.6.3'
        run: |
          pipx install gdtoolkit==4.5.0
          cargo xtask lint
          cargo xtask test web --zip package/*.zip
          cargo xtask demo --web --export-only --zip package/*.zip
      - if: runner.os == 'Linux' && matrix.godot == '4.6.3'
        uses: actions/upload-pages-artifact@v4
        with:
          path: target/stage/page/exported

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: checkpoints
      - run: gh release create "$GITHUB_REF_NAME" ./*.zip --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  page:
    if: github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4
