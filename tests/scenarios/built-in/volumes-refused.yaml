title: Volumes that cannot be had
about: >
  Everything is checked before anything is created, so the good volume in each list is not made
  either.
parameters: [AllowVolumes]
account:
  snapshots:
    - {id: snap-0d4d4d4d, size: 50, tags: {usher:managed-by: usher}}
    - {id: snap-0e5e5e5e, size: 50}
  groups:
    - {name: web, propagate_tags: false, tags: {usher:managed-by: usher}}
  instances:
    - id: i-0a1a1a1a
      root_device: /dev/sda1
      volumes: [{device: /dev/xvdh}]
      tags: {usher:managed-by: usher}
    - {id: i-0b2b2b2b, group: web}
script:
  - say: The root device, under another spelling.
    ensure:
      instance: {id: i-0a1a1a1a, volumes: [&good {device: sdf, size: 10}, {device: xvda, size: 10}]}
  - at: 1m
    say: A slot that the image filled.
    ensure: {instance: {id: i-0a1a1a1a, volumes: [*good, {device: sdh, size: 8}]}}
  - at: 2m
    say: A size that the type does not have.
    ensure: {instance: {id: i-0a1a1a1a, volumes: [*good, {device: sdg, size: 10, type: st1}]}}
  - at: 3m
    say: Someone else's snapshot, and one that does not fit.
    ensure: {instance: {id: i-0a1a1a1a, volumes: [*good, {device: sdg, snapshot_id: snap-0e5e5e5e}]}}
  - at: 4m
    ensure:
      instance: {id: i-0a1a1a1a, volumes: [*good, {device: sdg, size: 10, snapshot_id: snap-0d4d4d4d}]}
  - at: 5m
    say: A member that did not get its group's tag.
    ensure: {instance: {id: i-0b2b2b2b, volumes: [*good]}}
expect:
  reports:
    - {operation: ensure, error: DeviceInUse, says: the root device /dev/sda1}
    - {operation: ensure, error: DeviceInUse, says: attached as /dev/xvdh}
    - {operation: ensure, error: InvalidInput, says: "instance.volumes[1].size"}
    - {operation: ensure, error: NotManaged, says: snap-0e5e5e5e}
    - {operation: ensure, error: InvalidInput, says: less than the 50 GiB}
    - {operation: ensure, error: NotManaged, says: PropagateAtLaunch}
  writes: []
