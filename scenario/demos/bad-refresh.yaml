title: A refresh whose new instances are slow, and then broken
about: >
  Auto Scaling cannot see this balancer. Usher keeps the last healthy instance in until its
  replacement serves, or until the deadline.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
script:
  - scale_out: {group: web, instance: i-0b2b2b2b, zone: eu-west-1a, boot: 4m}
  - at: 10s
    scale_in: {group: web, instance: i-0a1a1a1a}
  - at: 20m
    scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1a, fails: status}
  - at: 21m
    scale_in: {group: web, instance: i-0b2b2b2b}
expect:
  reports:
    - {operation: launch}
    - {operation: terminate, changed: true, takes: [4m, 5m30s]}
    - {operation: launch, error: InstanceUnhealthy}
    - {operation: terminate, changed: true, warnings: [ReplacementNotServing], takes: [9m, 10m30s]}
