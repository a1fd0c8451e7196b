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

env:
  # Each release of Rust brings new lints, which would fail a commit that has not changed. The zip's
  # libraries are compiled by the Rust that rust/xtask/src/cross/tools.rs names.
  RUST_VERSION: 1.95.0

jobs:
  # One zip is built, and every later job tests or ships that very file.
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ env.RUST_VERSION }}
      - uses: Swatinem/rust-cache@v2
      # xtask makes its own environments, and only needs the program on PATH.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
          generate-run-shell: false
      - run: sudo apt-get update && sudo apt-get install -y gcc-mingw-w64-x86-64-posix
      - run: cargo xtask package --all-platforms --platform android
      - uses: actions/upload-artifact@v7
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
        godot: [4.3.0, 4.6.3, 4.7.0]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: ${{ env.RUST_VERSION }}
          components: rustfmt, clippy
      - uses: Swatinem/rust-cache@v2
      - uses: chickensoft-games/setup-godot@v2
        with:
          version: ${{ matrix.godot }}
          use-dotnet: false
          include-templates: true
      # The action's GODOT4 is a link. On Windows it has no ".exe", and on macOS it is outside the app.
      - name: Point xtask at Godot
        run: |
          if [ "$RUNNER_OS" = Windows ]; then
            godot=$(cygpath --windows "$HOME"/godot/*_win64.exe)
          else
            godot=$(realpath "$GODOT4")
          fi
          echo "GODOT4_BIN=$godot" >> "$GITHUB_ENV"
      - uses: actions/download-artifact@v7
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
        uses: actions/upload-pages-artifact@v5
        with:
          path: target/stage/page/exported

  release:
    if: startsWith(github.ref, 'refs/tags/')
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: checkpoints
      - run: gh release create "$GITHUB_REF_NAME" ./*.zip --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}

  # Only the repository's owner can turn Pages on. Until then the demo is not published, and nothing fails.
  find-pages:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-24.04
    permissions:
      pages: read
    outputs:
      enabled: ${{ steps.pages.outputs.enabled }}
    steps:
      - id: pages
        run: |
          if [ "$(gh api "repos/$GITHUB_REPOSITORY/pages" --jq .build_type)" = workflow ]; then
            echo "enabled=true" >> "$GITHUB_OUTPUT"
          else
            echo "::notice::To publish the demo, choose GitHub Actions under Settings > Pages > Source."
          fi
        env:
          GH_TOKEN: ${{ github.token }}

  page:
    if: needs.find-pages.outputs.enabled == 'true'
    needs: [test, find-pages]
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
