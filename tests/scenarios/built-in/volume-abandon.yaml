title: An instance is abandoned for want of its volume
about: >
  Only the volume's own failure abandons a launch. A tag that cannot be read holds the instance out.
parameters: [AllowVolumes]
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      propagate_tags: true
      tags:
        usher:managed-by: usher
        usher:balancers: web
        usher:volume:sdf: size=100 kms_key_id=alias/gone
        usher:on-volume-failure: abandon
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 5m
    set_tags: {group: web, tags: {usher:volume:sdf: sise=100}}
  - scale_out: {group: web, instance: i-0b2b2b2b, zone: eu-west-1a}
expect:
  reports:
    - {operation: launch, error: VolumeFailed, says: '"kind":"abandoned"'}
    - {operation: terminate, changed: false}
    - {operation: launch, error: InvalidInput, warnings: [InvalidTag], says: "did you mean size?"}
  writes:
    - CreateVolume eu-west-1a 100GiB
    - CompleteLifecycleAction usher-launch i-0a1a1a1a ABANDON
    - CompleteLifecycleAction usher-terminate i-0a1a1a1a CONTINUE
    - CompleteLifecycleAction usher-launch i-0b2b2b2b CONTINUE
  volumes: []
  held: [i-0b2b2b2b]
