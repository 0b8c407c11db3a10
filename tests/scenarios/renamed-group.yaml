title: Each release makes a group with a new name
about: >
  The target group should admit every generation of one application without admitting everybody.
account:
  load_balancers: [{name: front, tags: {usher:managed-by: usher}}]
  target_groups: [{name: shop, load_balancer: front, draining: 30s, targets: [i-0fff0001], tags: {usher:managed-by: usher, usher:members: "shop-blue prefix:shop-"}}]
  groups:
    - {name: shop-blue, tags: {usher:managed-by: usher, usher:balancers: shop}}
    - {name: shop-20261225, tags: {usher:managed-by: usher, usher:balancers: shop}}
  instances: [{id: i-0fff0001, zone: eu-west-1a, group: shop-blue}]
script:
  - scale_out: {group: shop-20261225, instance: i-0fff0002, zone: eu-west-1a}
  - at: 5m
    scale_in: {group: shop-blue, instance: i-0fff0001}
expect:
  reports:
    - {operation: launch, changed: true}
    - {operation: terminate, changed: true}
  balancers: {tg/shop: {"i-0fff0002:80": healthy}}
  failed_requests: 0
