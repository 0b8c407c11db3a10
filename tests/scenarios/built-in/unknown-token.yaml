title: Auto Scaling denies an action while the instance still waits
about: >
  Usher reads the instance's state, goes on with the work, tries the release a few times, and does
  not claim it.
parameters: [AllowVolumes]
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      propagate_tags: true
      tags: {usher:managed-by: usher, usher:balancers: web, usher:volume:sdf: size=10}
script:
  - events: {kind: drop}
  - fault: {kind: throttle, action: SetSubnets, for: 3m}
  - scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1c}
  - at: 10s
    event:
      AutoScalingGroupName: web
      LifecycleHookName: usher-launch
      LifecycleTransition: autoscaling:EC2_INSTANCE_LAUNCHING
      LifecycleActionToken: 00000000-0000-4000-8000-000000000000
      EC2InstanceId: i-0c3c3c3c
expect:
  reports:
    - {operation: launch, changed: true, warnings: [HookEnded], says: '"released":false'}
  timed_out_hooks: 1
