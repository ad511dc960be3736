# A tag such as v0.2.0 gives a GitHub release with the files of scripts/release for each platform, and a container image
# for each Linux one. Nothing is sent to a package registry.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false

      - name: Install musl
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools

      - name: Build
        run: |
          rustup target add "$TARGET"
          pipx install maturin==1.12.6
          scripts/release dist "$TARGET"

      - name: Try the binary
        run: |
          tar -xzf "dist/waitlint-$GITHUB_REF_NAME-$TARGET.tar.gz" -C "$RUNNER_TEMP" waitlint
          "$RUNNER_TEMP/waitlint" --waiter argocd <fixtures/quickstart/ingress.yaml | grep argocd.argoproj.io/

      - name: Build and try the image
        if: runner.os == 'Linux'
        run: |
          image=waitlint:$GITHUB_REF_NAME
          docker build --tag "$image" --file packaging/Dockerfile dist
          docker run --rm --volume "$PWD/fixtures/quickstart:/work:ro" "$image" \
            waitlint check --waiter helm3 --fail-on never /work/blog | grep deadlock
          docker save "$image" | gzip >"dist/waitlint-image-$GITHUB_REF_NAME-$TARGET.tar.gz"

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/waitlint-*
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh run download "$GITHUB_RUN_ID" --dir artifacts
          mkdir dist
          mv artifacts/*/* dist
          (cd dist && shasum -a 256 waitlint-* >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
