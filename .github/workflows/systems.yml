# Tests each system, and builds what a release offers. A tag such as v0.2.0 drafts that release.
name: systems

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
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  everything:
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: "22" }
      - run: rustup component add clippy rustfmt rust-src && rustup target add wasm32-unknown-unknown
      - run: .ci/run

  system:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: x86_64-linux, runner: ubuntu-22.04 }
          - { name: aarch64-linux, runner: ubuntu-22.04-arm }
          - { name: aarch64-macos, runner: macos-14 }
          - { name: x86_64-windows, runner: windows-2022 }
    runs-on: ${{ matrix.runner }}
    env:
      NAME: ${{ matrix.name }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"

      - name: Build the wheel and the archive
        run: |
          pip wheel --no-deps --wheel-dir dist .
          mkdir "refcl-$NAME"
          cp README.md LICENSE-* "refcl-$NAME"
          find target/release -maxdepth 1 -type f \( -name refcl -o -name refcl.exe \
            -o -name '*refcl_icd.so' -o -name '*refcl_icd.dylib' -o -name 'refcl_icd.dll*' \) \
            -exec cp {} "refcl-$NAME" \;
          tar -czf "dist/refcl-$NAME.tar.gz" "refcl-$NAME"
      - name: Build the Debian package
        if: runner.os == 'Linux'
        run: packaging/build-deb && cp target/*.deb dist

      - name: Test the command and a host program
        run: |
          git clone --quiet --depth 1 https://github.com/KhronosGroup/OpenCL-Headers target/headers
          CC=gcc OPENCL_HEADERS=$PWD/target/headers tests/systems/smoke "refcl-$NAME/refcl"
      - name: Test the wheel
        run: |
          pip install dist/*.whl pytest pyopencl
          pytest tools/python/tests/test_{arguments,device}.py
      - name: Test the engine's loops, and take the digest
        run: |
          cargo test --locked -p refcl-builtins -p refcl-simd
          cargo run --locked --release -p refcl-digest -- --each >"digest-$NAME.txt"

      - uses: actions/upload-artifact@v4
        with: { name: "digest-${{ matrix.name }}", path: "digest-*.txt" }
      - uses: actions/upload-artifact@v4
        with: { name: "dist-${{ matrix.name }}", path: dist }

  same-bits:
    needs: system
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v4
        with: { pattern: "digest-*", merge-multiple: true }
      - run: diff --from-file digest-x86_64-linux.txt digest-*.txt

  release:
    if: github.ref_type == 'tag'
    needs: [everything, same-bits]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { pattern: "dist-*", merge-multiple: true, path: dist }
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft dist/*
        env:
          GH_TOKEN: ${{ github.token }}
