name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the Cargo version, and that the changelog has it
        run: |
          version=$(sed -n 's/^version = "\(.*\)"$/\1/p' Cargo.toml)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "The tag is $GITHUB_REF_NAME, and Cargo.toml has $version." >&2
            exit 1
          fi
          if ! grep -qxF "## $version" CHANGELOG.md; then
            echo "CHANGELOG.md has no entry for $version." >&2
            exit 1
          fi

  ci:
    needs: version
    uses: ./.github/workflows/ci.yml

  advisories:
    needs: version
    uses: ./.github/workflows/advisories.yml

  bundle:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/tools
      # The runner's own glibc is newer than Lambda's.
      - name: Build on Amazon Linux 2023
        run: |
          docker run --rm --workdir /usher \
            --volume "$PWD:/usher:ro" \
            --volume "$(rustc --print sysroot):/rust:ro" \
            --volume "$RUNNER_TEMP/target:/target" \
            amazonlinux:2023 bash -ec '
              dnf install --assumeyes --quiet gcc
              PATH=/rust/bin:$PATH cargo build --release --locked --workspace --target-dir /target'
      - run: tools/build-bundle --binaries "$RUNNER_TEMP/target/release"
      - name: Test what the archive holds
        run: |
          mkdir "$RUNNER_TEMP/bundle"
          tar -xzf target/bundle/*.tar.gz -C "$RUNNER_TEMP/bundle" --strip-components 1
          tests/install "$RUNNER_TEMP/bundle"
          tests/run --bundle "$RUNNER_TEMP/bundle"
      - name: Take the release notes from the changelog
        run: |
          awk -v heading="## ${GITHUB_REF_NAME#v}" '/^## / { on = $0 == heading; next } on' \
            CHANGELOG.md >target/bundle/notes.md
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: |
            target/bundle/*.tar.gz
            target/bundle/*.tar.gz.sha256
            target/bundle/notes.md
          if-no-files-found: error

  # A job of its own, so that no dependency's build script runs beside a token that can write.
  publish:
    needs: [ci, advisories, bundle]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check ./*.sha256
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md \
            --title "Usher ${GITHUB_REF_NAME#v}" ./*.tar.gz ./*.sha256
