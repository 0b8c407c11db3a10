"""A broker is replaced through the deployed stack, as the demo `broker` does it in one process."""

import yaml

from harness.shell import Shell
from template.source import ROOT

OLD, NEW, VOLUME = "i-0b2b2b2b", "i-0f000000000000001", "vol-0b2b2b2b"


def test_the_old_broker_finishes_and_the_new_one_mounts_its_volume_before_any_traffic(
    deploy, usher, tmp_path
):
    scenario = yaml.safe_load((ROOT / "scenario" / "demos" / "broker.yaml").read_text())
    replacement = scenario["script"].pop()["replace"]["with"]["name"]
    (tmp_path / "broker.yaml").write_text(yaml.safe_dump(scenario))
    world = deploy(str(tmp_path / "broker.yaml"))
    simulator = world.simulator

    with Shell(world, usher, tmp_path) as shell:
        assert f"{VOLUME} ({OLD})" in str(shell.ask("check", "kafka"))
        replace = shell.start("usher", "replace", replacement, "--yes")
        shell.pause_until(lambda: scenario["expect"]["writes"][0] in simulator.writes())
        world.play()
        assert shell.finish(replace).code == 0

    assert "terminated first" in replace.stderr + replace.stdout
    writes = [it for it in simulator.writes() if "Tags" not in it]
    assert writes == scenario["expect"]["writes"]
    (mount,) = (
        it
        for it in simulator.calls()
        if it["params"].get("DocumentName") == "mount-volume" and it["applied"] and it["write"]
    )
    assert mount["params"]["Parameters.Volumes.1"] == f"/dev/sdf={VOLUME}"
    volume = simulator.state()["volumes"][VOLUME]
    assert (volume["instance"], volume["delete_on_termination"]) == (NEW, False)
    assert simulator.state()["timed_out_hooks"] == []
    assert [it.status for it in world.stack.executions()] == ["SUCCEEDED", "SUCCEEDED"]
