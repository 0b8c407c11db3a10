"""Shows whether two builds of `usher` do the same in every scenario and seed."""

import argparse
import re
import sys
from pathlib import Path

from compare import differences, recording


def count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as cause:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {cause}") from cause


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="tests/compare/run", description=__doc__)
    commands = top.add_subparsers(required=True)
    both = argparse.ArgumentParser(add_help=False)
    both.add_argument(
        "--only",
        type=pattern,
        default="",
        metavar="REGEX",
        help="only the names that hold a match; seed 7 is named random-7",
    )

    one = commands.add_parser("record", parents=[both], help="play with one build")
    one.set_defaults(command=record)
    one.add_argument("usher", type=Path, help="the binary")
    one.add_argument("folder", type=Path, help="where to write; it must not exist yet")
    one.add_argument(
        "--scenarios",
        type=Path,
        action="append",
        metavar="FOLDER",
        help="play the YAML files under this folder, and not the repository's; may be repeated",
    )
    one.add_argument("--seeds", type=count, default=200, metavar="N", help="default: 200")
    one.add_argument("--jobs", type=count, default=1, metavar="N", help="default: 1")
    one.add_argument(
        "--timeline",
        action="store_true",
        help="also record the printed timeline, with its times and notes; takes twice as long",
    )

    two = commands.add_parser("diff", parents=[both], help="compare two recordings")
    two.set_defaults(command=diff)
    two.add_argument("old", type=Path)
    two.add_argument("new", type=Path)
    two.add_argument(
        "--ignore-text",
        action="store_true",
        help="ignore the wording of messages, and the sizes that depend on their length",
    )
    two.add_argument(
        "--ignore",
        type=pattern,
        action="append",
        default=[],
        metavar="REGEX",
        help="ignore the JSON paths that hold a match; may be repeated",
    )
    two.add_argument(
        "--lines", type=count, default=8, metavar="N", help="differences to show for each name"
    )
    return top


def record(args: argparse.Namespace) -> int:
    cases = recording.cases(args.scenarios or recording.SCENARIOS, args.seeds)
    chosen = {name: case for name, case in cases.items() if args.only.search(name)}
    if not chosen:
        raise recording.UnusableError("--only matches no scenario and no seed")
    recording.record(args.usher, chosen, args.folder, max(args.jobs, 1), args.timeline)
    print(f"Recorded {len(chosen)} in {args.folder}.")
    return 0


def diff(args: argparse.Namespace) -> int:
    old, new = recording.files(args.old), recording.files(args.new)
    names = sorted(filter(args.only.search, old.keys() | new.keys()))
    if not names:
        raise recording.UnusableError("--only matches nothing in either recording")
    differing = timelines = 0
    for name in names:
        if name not in old or name not in new:
            found = [f"only in {args.old if name in old else args.new}"]
        else:
            before, after = recording.read(old[name]), recording.read(new[name])
            if "timeline" in before and "timeline" in after and not args.ignore_text:
                timelines += 1
            else:
                before.pop("timeline", None)
                after.pop("timeline", None)
            if args.ignore_text:
                before, after = differences.without_text(before), differences.without_text(after)
            found = [
                str(difference)
                for difference in differences.between(before, after)
                if not any(ignored.search(difference.path) for ignored in args.ignore)
            ]
        if found:
            differing += 1
            print(name, *found[: args.lines], sep="\n  ")
            if len(found) > args.lines:
                print(f"  and {len(found) - args.lines} more")
    print(f"{differing} of {len(names)} differ. Timelines compared: {timelines}.")
    return 1 if differing else 0


def main() -> int:
    args = parser().parse_args()
    try:
        return int(args.command(args))
    except (recording.UnusableError, OSError) as cause:
        print(f"error: {cause}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
