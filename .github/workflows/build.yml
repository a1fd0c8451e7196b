name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  platform:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu sets the oldest glibc that the released library runs on.
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: rustfmt, clippy
      - uses: Swatinem/rust-cache@v2
      - uses: chickensoft-games/setup-godot@v2
        with:
          version: 4.6.3
          use-dotnet: false
          include-templates: true
      - name: Point xtask at Godot
        run: python -c "import os; print('GODOT4_BIN=' + os.path.realpath(os.environ['GODOT4']))" >> "$GITHUB_ENV"

      - name: Lint and test
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Test
        if: runner.os != 'Linux'
        run: cargo xtask test

      - name: Build the release library
        run: cargo xtask build --release
      - name: Make it universal
        if: runner.os == 'macOS'
        run: |
          rustup target add x86_64-apple-darwin
          cargo build --release --package checkpoints --target x86_64-apple-darwin
          library=godot_project/addons/checkpoints/bin/macos/libcheckpoints.dylib
          lipo -create target/{.,x86_64-apple-darwin}/release/libcheckpoints.dylib -output "$library"
          codesign --force --sign - "$library"
      - uses: actions/upload-artifact@v4
        with:
          name: library-${{ runner.os }}
          path: godot_project/addons/checkpoints/bin/
          if-no-files-found: error

  package:
    needs: platform
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: dtolnay/rust-toolchain@stable
      - uses: actions/download-artifact@v4
        with:
          pattern: library-*
          merge-multiple: true
          path: target/libraries
      - run: cargo xtask package --libraries target/libraries
      - uses: actions/upload-artifact@v4
        with:
          name: checkpoints
          path: target/dist/*.zip
          if-no-files-found: error
