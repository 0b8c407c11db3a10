title: An instance fails its checks for two minutes while it boots
about: >
  A booting instance looks like a broken one, so only grace can tell them apart. This one makes it.
account:
  facts: {running_at_launch_hook: false, classic_blames_registering_instance: true}
  classic_load_balancers:
    - name: web
      zones: [eu-west-1a]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a, boot: 2m}
expect:
  reports:
    - {operation: launch, changed: true, takes: [2m, 3m]}
  balancers:
    elb/web: {i-0a1a1a1a: healthy}
