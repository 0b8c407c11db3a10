#!/usr/bin/env python3
"""Tries a deployed Usher on a real account, with a throwaway group and balancers that cost money.

It scales out, releases an instance, scales in and removes it all, also on failure or Ctrl-C.
It then reports on each assumption that AWS's documentation leaves open.

This script has not been run on AWS. It is tested on Usher's simulator with --existing, which
does not cover creating and deleting the stack.

Exit codes: 0 every step passed, 1 a step failed, 2 nothing was started.
"""

import argparse
import functools
import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from deployment import Deployment
from facts import EXPECTED_ERRORS
from provision import Existing, NewStack
from report import Report, say
from steps import Steps
from waiting import Clock, Failure

BUNDLED_USHER = Path(__file__).resolve().parent.parent / "bin" / "usher"
CLIENTS = Config(
    connect_timeout=10, read_timeout=30, retries={"mode": "standard", "max_attempts": 6}
)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    stack = os.environ.get("USHER_STACK", "usher")
    add("--stack", default=stack, help="the Usher stack (default: USHER_STACK, or usher)")
    add("--region", help="the AWS region (default: AWS_REGION, or the profile's)")
    add("--profile", help="the AWS profile (default: AWS_PROFILE)")
    add(
        "--usher",
        default=str(BUNDLED_USHER) if BUNDLED_USHER.exists() else "usher",
        metavar="PROGRAM",
        help="the command line (default: the bundle's, or usher on the path)",
    )
    add(
        "--existing",
        type=Path,
        metavar="FILE",
        help="create no stack: use the resources in this JSON object of the template's outputs",
    )
    add("--yes", action="store_true", help="do not ask before starting")
    add("--json", action="store_true", help="print the report as JSON")
    return parser.parse_args(arguments)


def prepare(options: argparse.Namespace, clock: Clock) -> tuple[Deployment, NewStack | Existing]:
    # boto3 ignores AWS_REGION, and the command line must be in the same region.
    region = options.region or os.environ.get("AWS_REGION")
    session = boto3.Session(profile_name=options.profile, region_name=region)
    connect = functools.cache(functools.partial(session.client, config=CLIENTS))
    account = connect("sts").get_caller_identity()["Account"]
    flags = ["--region", session.region_name]
    flags += ["--profile", options.profile] if options.profile else []
    usher = Deployment(connect, clock, options.usher, flags, options.stack)
    source: NewStack | Existing
    if options.existing:
        source = Existing(connect, clock, options.existing)
    else:
        source = NewStack(connect, clock, options.stack)
    say(f"Account {account}, region {session.region_name}, Usher stack {options.stack}.")
    say(source.notice())
    return usher, source


def confirm() -> None:
    say("Type yes to go on.")
    if sys.stdin.readline().strip().lower() != "yes":
        raise Failure("not confirmed; --yes skips the question")


@contextmanager
def on_signals(handler: Any) -> Iterator[None]:
    names = ("SIGINT", "SIGTERM", "SIGHUP")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    before = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


def exercise(usher: Deployment, source: NewStack | Existing, clock: Clock, report: Report) -> None:
    with report.step("set up"):
        steps = Steps(source.acquire(), usher, clock, report.findings)
    for step in (steps.scale_out, steps.deregister, steps.register, steps.probe, steps.scale_in):
        with report.step(step.__name__.replace("_", " ")):
            step()


def clean_up(source: NewStack | Existing, report: Report) -> None:
    try:
        with report.step("clean up"):
            source.release()
    except EXPECTED_ERRORS:
        say(source.leftovers())


def main(arguments: list[str], clock: Clock) -> int:
    options = parse(arguments)
    try:
        usher, source = prepare(options, clock)
        if not options.yes:
            confirm()
    except (*EXPECTED_ERRORS, KeyboardInterrupt) as error:
        say(f"Nothing was started: {str(error) or 'interrupted'}")
        return 2

    report = Report(clock)
    # Signals count only during the steps, so that a second Ctrl-C cannot cut the clean-up short.
    with on_signals(lambda *_: say("Still cleaning up.")):
        try:
            with (
                suppress(*EXPECTED_ERRORS, KeyboardInterrupt),
                on_signals(signal.default_int_handler),
            ):
                exercise(usher, source, clock, report)
        finally:
            clean_up(source, report)
    print(json.dumps(report.document(), indent=2) if options.json else report.text())
    return 0 if report.passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:], Clock()))
