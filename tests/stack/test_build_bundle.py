"""tools/build-bundle, in a small repository and on stand-ins for the release binaries."""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest
from samtranslator.yaml_helper import yaml_parse

from harness.processes import environment
from harness.stand_ins import ARM64, executable
from template.checks import FUNCTION
from template.intrinsics import with_parameters
from template.source import FUNCTIONS, ROOT, resources, transform

NAME = "usher-1.2.3-x86_64"
REAL = ["tools/build-bundle", "tools/function_zips.py", "tools/notices.py", "infra/template.yaml"]
REAL += [str(path.relative_to(ROOT)) for path in ROOT.glob("infra/state-machines/*")]
STAND_INS = [
    "CHANGELOG.md",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "README.md",
    "docs/tags.md",
    "events/launch.json",
    "examples/release.sh",
    "smoke/template.yaml",
    "infra/terraform/stack/main.tf",
    "schemas/report.json",
]
# Each function links `direct`, and so `indirect`. No binary holds code of the others.
FUNCTION_NEEDS = """
[dependencies]
direct.path = "../../crates/direct"
macros.path = "../../crates/macros"
[dev-dependencies]
for-tests.path = "../../crates/for-tests"
[build-dependencies]
for-builds.path = "../../crates/for-builds"
[target.'cfg(target_arch = "aarch64")'.dependencies]
for-arm.path = "../../crates/for-arm"
"""
CRATES = {
    "direct": '[dependencies]\nindirect.path = "../indirect"',
    "macros": "[lib]\nproc-macro = true",
    **dict.fromkeys(["indirect", "for-tests", "for-builds", "for-arm"], ""),
}
WORKSPACE = """
[workspace]
members = ["functions/*"]
exclude = ["crates"]
resolver = "2"
[workspace.package]
version = "1.2.3"
"""


class Clone:
    def __init__(self, root):
        self.root = root
        self.script = "tools/build-bundle"
        self.out = root / "target" / "bundle"
        self.bundle = self.out / NAME
        for name in REAL:
            self.write(name, (ROOT / name).read_bytes())
        for name in STAND_INS:
            self.write(name, name.encode())
        self.write("Cargo.toml", WORKSPACE.encode())
        for name in FUNCTIONS:
            self.package(f"functions/{name}", "main.rs", FUNCTION_NEEDS)
        for name, rest in CRATES.items():
            self.package(f"crates/{name}", "lib.rs", f'license = "MIT"\n{rest}')
            self.write(f"crates/{name}/LICENSE", f"The terms of {name}.".encode())
        subprocess.run(["cargo", "generate-lockfile", "--offline", "--quiet"], cwd=root, check=True)
        (root / "examples/release.sh").chmod(0o755)
        self.git("init", "--quiet")
        self.git("add", ".")
        self.compile(executable())

    def write(self, name, content):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(content)

    def package(self, folder, target, rest):
        header = f'[package]\nname = "{folder.split("/")[1]}"\nversion = "0.1.0"\nedition = "2021"'
        self.write(f"{folder}/Cargo.toml", f"{header}\n{rest}".encode())
        self.write(f"{folder}/src/{target}", b"")

    def notices(self):
        return (self.bundle / "notices/crates.txt").read_text()

    def git(self, *arguments):
        subprocess.run(["git", *arguments], cwd=self.root, env=environment(), check=True)

    def compile(self, header):
        for name in ["usher", *(f"usher-{name}" for name in FUNCTIONS)]:
            self.write(f"built/{name}", header + name.encode())

    def run(self, *options, umask=0o022):
        command = [sys.executable, self.script, *options]
        rust = {k: v for k, v in os.environ.items() if re.match("HOME$|CARGO_HOME|RUSTUP_", k)}
        env = environment(**rust)
        return subprocess.run(
            command, cwd=self.root, env=env, umask=umask, capture_output=True, text=True
        )

    def build(self, *options, umask=0o022):
        result = self.run("--binaries", "built", *options, umask=umask)
        assert result.returncode == 0, result.stderr

    def refusal(self, *options):
        result = self.run("--binaries", "built", *options)
        assert result.returncode == 1
        assert "Traceback" not in result.stderr
        assert not self.out.exists()
        return result.stderr


@pytest.fixture
def clone(tmp_path):
    return Clone(tmp_path)


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def verified(folder, sums):
    output = subprocess.check_output(["sha256sum", "-c", sums], cwd=folder, env=environment())
    return {line.removesuffix(": OK") for line in output.decode().splitlines()}


def test_the_bundle_holds_the_tracked_files_and_the_binaries_and_nothing_else(clone):
    clone.write("infra/terraform/stack/terraform.tfstate", b"untracked")
    clone.write(f"target/bundle/{NAME}/functions/stale.zip", b"from an earlier build")

    clone.build()

    assert files(clone.bundle) == {
        *("ARCHITECTURE", "SHA256SUMS", "VERSION", "bin/usher", "template.yaml"),
        *("notices/crates.txt", "notices/rust-standard-library.html"),
        *(name.removeprefix("infra/") for name in STAND_INS),
        *(name.removeprefix("infra/") for name in REAL if "state-machines" in name),
        *(f"functions/{name}-1.2.3.zip" for name in FUNCTIONS),
    }
    assert (clone.bundle / "VERSION").read_text() == "1.2.3\n"
    assert (clone.bundle / "ARCHITECTURE").read_text() == "x86_64\n"
    executables = {name for name in files(clone.bundle) if os.access(clone.bundle / name, os.X_OK)}
    assert executables == {"bin/usher", "examples/release.sh"}


def test_the_template_differs_only_in_each_functions_zip_and_architecture(clone):
    clone.build()

    template = (clone.bundle / "template.yaml").read_text()
    for name in FUNCTIONS:
        path = f"functions/{name}-1.2.3.zip"
        with zipfile.ZipFile(clone.bundle / path) as archive:
            assert archive.read("bootstrap") == executable() + f"usher-{name}".encode()
        assert f"CodeUri: {path}\n" in template
        template = template.replace(path, f"../target/lambda/{name}.zip")
    template = template.replace("Architectures: [x86_64]", "Architectures: [!Ref Architecture]")
    assert template == (ROOT / "infra/template.yaml").read_text()


def test_the_archive_unpacks_to_files_that_the_checksums_cover(clone, tmp_path):
    clone.build()

    assert verified(clone.out, f"{NAME}.tar.gz.sha256") == {f"{NAME}.tar.gz"}
    subprocess.run(["tar", "-xzf", clone.out / f"{NAME}.tar.gz", "-C", tmp_path], check=True)
    assert verified(tmp_path / NAME, "SHA256SUMS") == files(clone.bundle) - {"SHA256SUMS"}
    assert os.access(tmp_path / NAME / "bin/usher", os.X_OK)


def test_the_archive_records_nothing_of_when_or_by_whom_it_was_built(clone):
    clone.build()
    clone.build("--out", "again", umask=0o077)

    archive = clone.out / f"{NAME}.tar.gz"
    assert archive.read_bytes() == (clone.root / "again" / archive.name).read_bytes()
    gzip_time = archive.read_bytes()[4:8]
    assert gzip_time == bytes(4)
    with tarfile.open(archive) as tar:
        assert {(e.uid, e.gid, e.uname, e.mtime) for e in tar} == {(0, 0, "", 315_619_200)}


@pytest.mark.parametrize(
    ("architecture", "binary"),
    [("x86_64", executable()), ("arm64", executable(machine=ARM64))],
    ids=["x86_64", "arm64"],
)
def test_a_bundle_deploys_as_it_was_built_whatever_the_parameter_says(clone, architecture, binary):
    clone.compile(binary)

    clone.build("--arch", architecture)

    bundle = clone.out / f"usher-1.2.3-{architecture}"
    assert (bundle / "ARCHITECTURE").read_text() == f"{architecture}\n"
    template = transform(json.loads(json.dumps(yaml_parse((bundle / "template.yaml").read_text()))))
    parameter = template["Parameters"]["Architecture"]
    assert (parameter["Default"], parameter["AllowedValues"]) == (architecture, ["x86_64", "arm64"])
    for kept in parameter["AllowedValues"]:
        functions = resources(with_parameters(template, Architecture=kept), FUNCTION).values()
        assert [it["Architectures"] for it in functions] == [[architecture]] * len(FUNCTIONS)
    assert ("for-arm 0.1.0" in (bundle / "notices/crates.txt").read_text()) == (
        architecture == "arm64"
    )


def test_a_function_with_an_architecture_of_its_own_is_refused(clone):
    template = clone.root / "infra/template.yaml"
    template.write_text(template.read_text().replace("MemorySize: 256", "Architectures: [arm64]"))

    assert "has Architectures that are not" in clone.refusal()


def test_the_notices_hold_each_licence_file_of_each_linked_crate(clone):
    clone.write("crates/indirect/NOTICE.txt", b"Made with thanks.")
    clone.write("crates/indirect/third_party/zip/COPYING", "© the makers of zip".encode())
    clone.write("crates/indirect/src/license.rs", b"Source code.")

    clone.build()

    notices = clone.notices()
    assert re.findall("The terms of (.*)\\.", notices) == ["direct", "indirect"]
    assert "indirect 0.1.0: NOTICE.txt\n\nMade with thanks." in notices
    assert "indirect 0.1.0: third_party/zip/COPYING\n\n© the makers of zip" in notices
    assert "Source code." not in notices
    assert (
        "Rust Standard Library" in (clone.bundle / "notices/rust-standard-library.html").read_text()
    )


def test_a_crate_that_ships_no_licence_gets_the_text_that_it_names(clone):
    clone.package("crates/indirect", "lib.rs", 'license = "MIT"\nauthors = ["The makers"]')
    (clone.root / "crates/indirect/LICENSE").rename(clone.root / "crates/indirect/NOTICE")

    clone.build()

    assert "indirect 0.1.0 (MIT) The makers" in clone.notices()
    assert "Permission is hereby granted" in clone.notices()


@pytest.mark.parametrize("declared", ["", 'license = "MIT AND Beerware"'])
def test_a_crate_whose_licence_text_cannot_be_found_is_refused(clone, declared):
    clone.package("crates/indirect", "lib.rs", declared)
    (clone.root / "crates/indirect/LICENSE").unlink()

    assert "indirect 0.1.0 ships no licence file" in clone.refusal()


def test_the_real_notices_cover_every_crate_that_cargo_would_link():
    script = "import notices, sys; sys.stdout.buffer.write(notices.files('x86_64')['crates.txt'])"
    notices = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "tools").decode()

    tree = "cargo tree --locked --workspace --exclude usher-generate --edges normal,no-proc-macro"
    options = ["--prefix=none", "--target=x86_64-unknown-linux-gnu"]
    listing = subprocess.check_output([*tree.split(), *options], cwd=ROOT)
    linked = set(re.findall(r"^(\S+) v(\S+)$", listing.decode(), re.M))
    assert {"aws-sdk-ec2", "lambda_runtime", "ring"} <= {name for name, _ in linked}
    assert linked - set(re.findall(r"^(\S+) (\S+): ", notices, re.M)) == set()
    assert re.search(r"^ring \S+: third_party/fiat/LICENSE$", notices, re.M)


def test_arm64_is_not_built_by_cargo(clone):
    result = clone.run("--arch", "arm64")

    assert result.returncode == 2
    assert "--arch arm64 needs --binaries" in result.stderr


@pytest.mark.parametrize(
    ("content", "options", "reason"),
    [
        (executable(glibc=b"2.39"), [], "needs glibc 2.39, and Lambda has 2.34"),
        (executable(machine=ARM64), [], "is not an x86_64 Linux executable"),
        (executable(), ["--arch", "arm64"], "is not an arm64 Linux executable"),
    ],
    ids=["new-glibc", "arm64-as-x86_64", "x86_64-as-arm64"],
)
def test_a_function_that_lambda_cannot_run_is_refused(clone, content, options, reason):
    clone.write(f"built/usher-{FUNCTIONS[-1]}", content)

    assert reason in clone.refusal(*options)


@pytest.mark.parametrize("name", ["built/usher", f"built/usher-{FUNCTIONS[0]}", "docs/tags.md"])
def test_a_missing_file_is_refused(clone, name):
    (clone.root / name).unlink()

    assert name in clone.refusal()


@pytest.mark.parametrize("part", ["infra/terraform", "smoke", "schemas"])
def test_a_missing_part_is_refused(clone, part):
    shutil.rmtree(clone.root / part)
    clone.git("add", "--update")

    assert f"git tracks nothing at {part}" in clone.refusal()


def test_code_that_the_bundle_would_not_hold_is_refused(clone):
    template = clone.root / "infra/template.yaml"
    template.write_text(template.read_text().replace("../target/lambda/", "../elsewhere/", 1))

    assert "has a CodeUri that is not" in clone.refusal()


def test_links_and_module_sources_that_lead_into_infra_still_work_in_the_bundle(clone):
    clone.write("docs/tags.md", b"[a module](../infra/terraform/stack/main.tf)")
    clone.write("examples/terraform/usher.tf", (ROOT / "examples/terraform/usher.tf").read_bytes())
    clone.git("add", ".")

    clone.build()

    assert (clone.bundle / "docs/tags.md").read_text() == "[a module](../terraform/stack/main.tf)"
    example = clone.bundle / "examples/terraform/usher.tf"
    (module,) = re.findall('source = "(.*)"', example.read_text())
    assert (example.parent / module).resolve() == clone.bundle / "terraform/stack"


def test_the_released_path_of_the_script_builds_the_same_bundle(clone):
    shutil.copy(ROOT / "infra/build-bundle", clone.root / "infra", follow_symlinks=False)
    clone.build()

    clone.script = "infra/build-bundle"
    clone.build("--out", "again")

    archive = f"{NAME}.tar.gz"
    assert (clone.root / "again" / archive).read_bytes() == (clone.out / archive).read_bytes()
