title: A launch fails early when the member that it replaces keeps the only volume
about: Auto Scaling would terminate the old member only after the launch, so waiting would be a deadlock.
parameters: [AllowVolumes]
account:
  groups:
    - name: kafka
      zones: [eu-west-1a]
      propagate_tags: true
      tags: {usher:managed-by: usher, usher:volume:sdf: pool=kafka, usher:on-volume-failure: abandon, usher:abandon-limit: 1}
  instances: [{id: i-0a1a1a1a, group: kafka}]
  volumes:
    - {id: vol-0a1a1a1a, instance: i-0a1a1a1a, tags: {usher:managed-by: usher, usher:pool: kafka}}
    - {id: vol-0b2b2b2b, zone: eu-west-1b, tags: {usher:managed-by: usher, usher:pool: kafka}}
script:
  - start_refresh: {group: kafka, min_healthy: 100, max_healthy: 200}
expect:
  done_within: 10m
  held: [i-0f000000000000002]
  attached: {vol-0b2b2b2b: nothing}
  reports:
    - {operation: launch, error: NoFreeVolume, says: the group is launching first}
    - {operation: terminate}
    - {operation: launch, error: NoFreeVolume, warnings: [AbandonBrake], says: "free in other zones: 1 in eu-west-1b"}
    - {operation: terminate}
