title: A removal is refused while only Usher's own hook keeps the member out of service
about: >
  The member is about to take traffic, so a script that went on to deploy would fail requests.
account:
  load_balancers: [{name: front, tags: {usher:managed-by: usher}}]
  target_groups:
    - {name: shop, load_balancer: front, tags: {usher:managed-by: usher}}
    - {name: side, load_balancer: front, targets: [i-0aaa0001], tags: {usher:managed-by: usher, usher:members: shop}}
  groups: [{name: shop, target_groups: [shop], tags: {usher:managed-by: usher, usher:balancers: side}}]
  instances: [{id: i-0aaa0001, zone: eu-west-1a, group: shop}]
script:
  - scale_out: {group: shop, instance: i-0aaa0002, zone: eu-west-1b, boot: 3m}
  - at: 90s
    deregister: {instance_id: i-0aaa0002}
expect:
  reports:
    - {operation: launch, changed: true}
    - {operation: deregister, changed: false, error: StandbyRefused}
  healthy: {tg/shop: 2, tg/side: 2}
