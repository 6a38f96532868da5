# Builds the wheels and the sdist, tries each wheel on its own platform, and keeps them as
# artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      # host/wit and the licences are symbolic links, which Git for Windows may write as text.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - if: runner.os == 'Linux'
        run: bindings/python/build-wheels
      # Only on Linux can a program without Python load the module, so these carry the C library too.
      - if: runner.os != 'Linux'
        env:
          LIBRARY: ${{ runner.os == 'Windows' && 'linquant.dll' || 'liblinquant.dylib' }}
        run: |
          cargo build --locked --release --package linquant-c --features precompiled
          plugins=bindings/python/python/linquant/hdf5/plugins
          mkdir -p "$plugins"
          cp "target/release/$LIBRARY" "$plugins"
          python -m pip wheel --no-deps --wheel-dir dist ./bindings/python
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.os }}
          path: dist
          if-no-files-found: error

  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: |
          python -m pip install --constraint bindings/python/requirements.txt h5py pytest
          python -m pip install --no-index --only-binary :all: --find-links dist linquant
          linquant verify
          python -m pytest tests/python/test_frozen_hdf5.py
