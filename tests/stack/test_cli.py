"""The `usher` command driving the deployed stack."""

import json
import os
import pty
import select
import shlex
import signal
import termios
from pathlib import Path

import pytest

from harness.shell import Shell

SCENARIO = Path(__file__).with_name("scenarios") / "last-two.yaml"
A, B = "i-0a1a1a1a", "i-0b2b2b2b"
BOTH_SERVE = {f"{A}:80": "healthy", f"{B}:80": "healthy"}


@pytest.fixture
def shell(deploy, usher, tmp_path):
    with Shell(deploy(str(SCENARIO)), usher, tmp_path) as shell:
        yield shell


def targets(shell):
    return shell.world.simulator.state()["balancers"]["tg/web"]["targets"]


def test_progress_status_and_history_tell_of_a_removal(shell):
    removal = shell.start("usher", "deregister", A)
    shell.pause_until(lambda: "left\n" in removal.stderr)

    assert f"waiting for {A} to drain from web" in removal.stderr
    assert removal.stdout == ""
    (execution,) = shell.world.stack.running()
    (wait,) = shell.ask("status")["waiting"]
    assert (wait["instance"], wait["operation"], wait["execution"]) == (A, "deregister", execution)
    assert "to drain from web" in wait["waiting_for"]

    assert shell.finish(removal).code == 0
    assert removal.stdout.startswith(f"deregister {A}: succeeded, changed\n")
    assert removal.stderr.count("deregistered from web:80") == 1
    assert not {"\x1b", "\r"} & set(removal.stderr + removal.stdout)
    status = shell.run("usher", "status").stdout
    assert status.startswith(f"held     {A}: out of every balancer since ")
    assert f"`usher register {A}` returns it to web:80" in status
    history = shell.run("usher", "history", A).stdout
    for part in ("deregister (manual): succeeded, changed", "deregistered from web:80", execution):
        assert part in history


def test_history_says_that_a_hold_outlasted_a_reboot(shell):
    assert shell.run("usher", "deregister", A).code == 0
    for action in ("stop", "start"):
        shell.world.simulator.act({action: {"instance": A}})
        shell.world.play()

    assert targets(shell) == {f"{B}:80": "healthy"}
    history = shell.run("usher", "history", A).stdout
    assert "register (state change): skipped, nothing changed" in history
    assert f"{A} has been held out since " in history


def test_history_says_why_an_event_was_ignored(deploy, usher, tmp_path):
    with Shell(deploy(str(SCENARIO.with_name("four-members.yaml"))), usher, tmp_path) as shell:
        shell.world.simulator.act({"stop": {"instance": A}})
        shell.world.catch_up()

        history = shell.run("usher", "history", A).stdout
        assert f"state change ignored: {A} is in group web, whose lifecycle hooks decide" in history


def test_a_terminal_gets_a_live_line(shell):
    screen, terminal = pty.openpty()
    shell.callback(os.close, screen)
    shell.callback(os.close, terminal)
    termios.tcsetwinsize(terminal, (24, 120))
    drawn = bytearray()

    def draw():
        while select.select([screen], [], [], 0)[0]:
            drawn.extend(os.read(screen, 4096))
        return drawn

    removal = shell.start("usher", "deregister", A, terminal=terminal)
    shell.pause_until(lambda: draw().count(f" left] waiting for {A} to drain".encode()) > 1)
    shell.play_until(lambda: draw() and removal.code is not None)

    assert removal.code == 0
    assert draw().endswith(b"\x1b[2K"), "the live line was not erased"


def test_a_refusal_and_a_failure_have_their_exit_codes(shell):
    refusal = shell.run("usher", "deregister", A, "--min-healthy", "2")
    assert refusal.code == 3
    assert "would leave 1 other healthy instance on web, below the minimum of 2" in refusal.stdout
    assert shell.world.simulator.writes() == []

    assert shell.run("usher", "deregister", A).code == 0
    shell.world.simulator.act({"set_health": {"instance": A, "fails": "status"}})
    failure = shell.run("usher", "register", A, "--grace", "30s", "--json")
    report = json.loads(failure.stdout)
    assert (failure.code, report["error"]["code"]) == (1, "InstanceUnhealthy")
    assert report == shell.world.stack.executions()[-1].report


def test_a_dry_run_writes_nothing_and_no_wait_leaves_it_draining(shell):
    dry_run = shell.run("usher", "deregister", A, "--dry-run")
    assert dry_run.code == 0
    assert dry_run.stdout.startswith(f"deregister {A}: succeeded, would change (dry run)\n")
    assert targets(shell) == BOTH_SERVE
    assert shell.ask("status")["held"] == []

    assert shell.run("usher", "deregister", A, "--no-wait").code == 0
    assert targets(shell)[f"{A}:80"] == "draining"


def test_the_work_goes_on_after_ctrl_c_or_detach_and_can_be_followed(shell):
    removal = shell.start("usher", "deregister", A)
    shell.pause_until(lambda: "waiting for" in removal.stderr)
    removal.process.send_signal(signal.SIGINT)
    shell.pause_until(lambda: removal.code is not None)

    assert removal.code == 130
    sentence, command = removal.stdout.splitlines()
    assert sentence == "The work goes on in the stack. Follow it with:"
    shell.world.play()
    assert targets(shell) == {f"{B}:80": "healthy"}
    afterwards = shell.run(*shlex.split(command))
    assert afterwards.code == 0
    assert afterwards.stdout.startswith(f"deregister {A}: succeeded, changed\n")

    detached = shell.ask("register", A, "--detach")
    assert detached["outcome"] == "running"
    assert shell.world.stack.running() == {detached["execution"]}
    follower = shell.start("usher", "follow", detached["execution"], "--json")
    shell.pause_until(lambda: "waiting for" in follower.stderr)
    assert shell.finish(follower).code == 0
    assert json.loads(follower.stdout) == shell.world.stack.executions()[-1].report
    assert targets(shell) == BOTH_SERVE


def test_a_missing_stack_is_one_sentence(shell):
    for command in (["deregister", A], ["register", A], ["status"], ["history", A]):
        program = shell.run("usher", *command, "--stack", "other")
        said = program.stdout + program.stderr

        assert program.code == 3
        assert said.startswith("StackNotFound: there is no stack named other in eu-west-1. ")
        assert len(said.splitlines()) == 1
