title: Volumes for an instance that is already running
about: >
  One is new and goes with the instance. The other comes from a snapshot and is to be kept.
parameters: [AllowVolumes]
account:
  snapshots:
    - {id: snap-0d4d4d4d, size: 50, tags: {usher:managed-by: usher}}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher}}
script:
  - say: An empty list does nothing.
    ensure: {instance: {id: i-0a1a1a1a, volumes: []}}
  - at: 1m
    say: A dry run, the real thing, and the same again.
    ensure:
      dry_run: true
      instance: &worker
        id: i-0a1a1a1a
        volumes:
          - {device: /dev/sdf, size: 100}
          - {device: /dev/sdg, snapshot_id: snap-0d4d4d4d, delete_on_termination: false}
  - at: 2m
    ensure: {instance: *worker}
  - at: 4m
    ensure: {instance: *worker}
expect:
  reports:
    - {operation: ensure, changed: false}
    - {operation: ensure, changed: true, says: '"dry_run":true'}
    - {operation: ensure, changed: true}
    - {operation: ensure, changed: false}
  writes:
    - CreateVolume eu-west-1a 100GiB
    - CreateVolume eu-west-1a
    - AttachVolume i-0a1a1a1a /dev/sdf
    - AttachVolume i-0a1a1a1a /dev/sdg
    - ModifyInstanceAttribute i-0a1a1a1a /dev/sdf
  volumes:
    - i-0a1a1a1a /dev/sdf 100GiB gp3
    - i-0a1a1a1a /dev/sdg 50GiB gp3 kept
