title: Extra volumes, with no new launch template
about: >
  A tag on the group gives each new instance a volume during the launch hook, before any traffic.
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
        usher:volume:sdf: size=100 iops=4000
script:
  - fault: {kind: throttle, action: CreateVolume, times: 1}
  - say: The group scales out.
    scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
expect:
  reports:
    - {operation: launch, changed: true, says: volume_attached}
  writes:
    - CreateVolume eu-west-1a 100GiB
    - AttachVolume i-0a1a1a1a /dev/sdf
    - ModifyInstanceAttribute i-0a1a1a1a /dev/sdf
    - RegisterTargets web i-0a1a1a1a:80
    - CompleteLifecycleAction usher-launch i-0a1a1a1a CONTINUE
  volumes: [i-0a1a1a1a /dev/sdf 100GiB gp3]
