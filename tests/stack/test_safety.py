"""The sweep, pausing and the alarms of the deployed stack."""

import json


def metrics(world):
    """The highest value of each metric that the functions published."""
    highest = {}
    for line in map(json.loads, world.stack.log_lines()):
        for directive in line.get("_aws", {}).get("CloudWatchMetrics", []):
            assert (directive["Namespace"], directive["Dimensions"]) == ("Usher", [["Stack"]])
            assert line["Stack"] == "usher"
            for name in (metric["Name"] for metric in directive["Metrics"]):
                highest[name] = max(highest.get(name, 0), line[name])
    return highest


def test_the_scheduled_sweep_repairs_what_lost_events_left(deploy, usher):
    world = deploy("lost-events")
    world.play()

    assert world.simulator.state()["balancers"]["tg/web"]["targets"] == dict.fromkeys(
        ["i-0b2b2b2b:80", "i-0c3c3c3c:80", "i-0fffffff:80"], "healthy"
    )
    published = metrics(world)
    assert (published["Repairs"], published["HoldSeconds"]) == (3, 14 * 60)
    assert "FailedWorkflows" not in published
    assert world.run(usher, "sweep").stdout == "Nothing to repair.\n"


def test_a_pause_releases_hooks_and_a_manual_sweep_catches_up(deploy, usher):
    world = deploy("never-healthy")

    assert world.run(usher, "pause", "wbe").returncode == 3
    assert "group web since" in world.run(usher, "pause", "web").stdout
    world.play()
    assert world.simulator.writes() == ["CompleteLifecycleAction usher-launch i-0b2b2b2b CONTINUE"]
    assert world.run(usher, "status").stdout.startswith("paused")
    assert world.run(usher, "sweep").stdout == "Nothing to repair.\n"

    assert world.run(usher, "resume").returncode == 0
    dry_run = world.run(usher, "sweep", "--dry-run").stdout
    assert dry_run == "would start register  i-0b2b2b2b is missing from web:80\n"
    assert len(world.stack.executions()) == 1
    assert world.run(usher, "sweep").returncode == 0
    world.play()
    assert world.simulator.writes()[1:] == ["RegisterTargets web i-0b2b2b2b:80"]
    assert metrics(world)["FailedWorkflows"] == 1
