"""The scripts of the example SSM documents, with stand-ins for the tools that need root."""

import os
import subprocess

import pytest

from template import documents

VOLUME = "vol-0123456789abcdef0"
PASSED_BY_USHER = {"InstanceId", "GroupName", "Reason", "TimeoutSeconds", "Volumes"}

# Each logs its arguments, one to a line, and answers from the environment.
STAND_INS = {
    "lsblk": 'echo x >>"$LOG.n"; [ "$(wc -l <"$LOG.n")" -le "${LATE:-0}" ] || echo "$DISKS"',
    "findmnt": '[ -n "$MOUNTED" ] && echo "$MOUNTED"',
    "blkid": 'exit "${BLKID:-0}"',
    "sleep": ":",
    "mkfs": 'printf "%s|" mkfs "$@" >>"$LOG"',
    "mount": 'printf "%s|" mount "$@" >>"$LOG"; exit "${MOUNT:-0}"',
    "systemctl": """case "$*" in
        *LoadState*) echo "${LOAD_STATE:-loaded}" ;;
        *Result*) echo "${RESULT:-success}" ;;
        *) printf "%s|" systemctl "$@" >>"$LOG"; exit "${SYSTEMCTL:-0}" ;;
    esac""",
}


@pytest.fixture
def run(tmp_path):
    """Runs a document as the agent would. Returns its exit code, its stderr and what it did."""
    (tmp_path / "bin").mkdir()
    for name, body in STAND_INS.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    for disk in ("other", "disk"):
        (tmp_path / disk).write_bytes(b"data")
    (tmp_path / "log").touch()

    def run(name, parameters, **system):
        document = documents.examples()[name]
        (tmp_path / "script").write_text(documents.script(document))
        (tmp_path / "script").chmod(0o755)
        declared = document["parameters"].items()
        values = {key: it["default"] for key, it in declared if "default" in it} | parameters
        environment = {f"SSM_{key}": value for key, value in values.items() if value is not None}
        environment |= {"PATH": f"{tmp_path}/bin{os.pathsep}{os.defpath}", "LOG": "log"}
        environment |= {"DISKS": "other vol0fffffffffffffff\ndisk vol0123456789abcdef0"} | system
        done = subprocess.run(
            ["./script"], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60
        )
        return done.returncode, done.stderr, (tmp_path / "log").read_text()

    return run


@pytest.mark.parametrize("name", ["mount-volume", "stop-service"])
def test_it_needs_only_what_usher_passes_and_pastes_nothing_into_its_script(name):
    document = documents.examples()[name]
    required = {key for key, it in document["parameters"].items() if "default" not in it}

    assert required
    assert required <= PASSED_BY_USHER
    assert "{{" not in documents.script(document)


MOUNT = {"Volumes": f"/dev/sdb=vol-0fffffffffffffff /dev/sdf={VOLUME}", "MountPoint": "my data"}
MOUNTED = "mount|--|disk|my data|"


@pytest.mark.parametrize(
    ("parameters", "system", "did"),
    [
        ({}, {}, MOUNTED),
        ({}, {"LATE": "5"}, MOUNTED),
        ({"FileSystem": "xfs"}, {}, MOUNTED),
        ({"FileSystem": "xfs"}, {"BLKID": "2"}, f"mkfs|--type|xfs|disk|{MOUNTED}"),
        ({"Service": "kafka"}, {}, f"{MOUNTED}systemctl|start|--|kafka|"),
        ({"Service": "kafka"}, {"MOUNTED": "disk"}, "systemctl|start|--|kafka|"),
        ({}, {"DISKS": "/dev/xvdf", "MOUNTED": "/dev/xvdf"}, ""),
    ],
)
def test_the_volume_is_found_by_its_id_and_mounted_once(run, parameters, system, did):
    assert run("mount-volume", MOUNT | parameters, **system) == (0, "", did)


@pytest.mark.parametrize(
    ("parameters", "system", "says", "did"),
    [
        ({"Device": "/dev/sdg"}, {}, "no volume is attached as /dev/sdg", ""),
        ({"Device": None}, {}, "needs SSM Agent 3.3.2746.0", ""),
        ({}, {"LATE": "99"}, f"{VOLUME} did not appear", ""),
        ({}, {"BLKID": "2"}, "has no file system", ""),
        ({}, {"MOUNTED": "other"}, "already has other mounted", ""),
        ({"FileSystem": "xfs"}, {"BLKID": "2", "DISKS": "gone vol0123456789abcdef0"}, "gone", ""),
        ({"Service": "kafka"}, {"MOUNT": "32"}, "", MOUNTED),
    ],
)
def test_a_failure_formats_nothing_and_starts_nothing(run, parameters, system, says, did):
    code, stderr, log = run("mount-volume", MOUNT | parameters, **system)

    assert (code != 0, says in stderr, log) == (True, True, did), stderr


STOP = {"InstanceId": "i-0abc1234", "GroupName": "$(touch ran); `touch ran`", "Reason": "terminate"}


def test_the_service_is_stopped_and_a_groups_name_stays_text(run, tmp_path):
    assert run("stop-service", STOP) == (0, "", "systemctl|stop|--|app.service|")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("system", "code", "says"),
    [
        ({"LOAD_STATE": "not-found"}, 1, "there is no unit named app.service"),
        ({"RESULT": "timeout"}, 1, "did not stop cleanly: timeout"),
        ({"SYSTEMCTL": "5"}, 5, ""),
    ],
)
def test_a_service_that_does_not_stop_cleanly_is_a_failure(run, system, code, says):
    exit_code, stderr, _ = run("stop-service", STOP, **system)

    assert (exit_code, says in stderr) == (code, True), stderr
