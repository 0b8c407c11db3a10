title: A release on a group whose minimum equals its size, with replacement suspended
about: >
  The operator has suspended HealthCheck and ReplaceUnhealthy for the release, so nothing can replace
  a deregistered member and Standby is not needed. The release should go through and leave the sizes alone.
account:
  load_balancers: [{name: front, tags: {usher:managed-by: usher}}]
  target_groups: [{name: shop, load_balancer: front, draining: 30s, tags: {usher:managed-by: usher}}]
  groups:
    - name: shop
      min: 3
      max: 3
      replaces: true
      suspended: [HealthCheck, ReplaceUnhealthy, AZRebalance, AlarmNotification, ScheduledActions]
      target_groups: [shop]
      tags: {usher:managed-by: usher}
  instances:
    - {id: i-0bbb0001, zone: eu-west-1a, group: shop}
    - {id: i-0bbb0002, zone: eu-west-1b, group: shop}
    - {id: i-0bbb0003, zone: eu-west-1c, group: shop}
script:
  - deregister: {instance_id: i-0bbb0001}
  - at: 10m
    register: {instance_id: i-0bbb0001}
expect:
  reports:
    - {operation: deregister, changed: true}
    - {operation: register, changed: true}
  sizes: {shop: [3, 3, 3]}
  healthy: {tg/shop: 3}
  failed_requests: 0
