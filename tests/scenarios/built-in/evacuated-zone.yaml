title: A zone that someone removed stays off
about: >
  Usher has seen the balancer serve eu-west-1b. When the zone is gone, a launch there reports it and
  does not bring it back.
account:
  classic_load_balancers:
    - name: web
      zones: [eu-west-1a, eu-west-1b]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web}
script:
  - scale_out: {group: web, instance: i-0a1a1a1a, zone: eu-west-1a}
  - at: 10m
    remove_zone: {load_balancer: web, zone: eu-west-1b}
  - at: 11m
    scale_out: {group: web, instance: i-0b2b2b2b, zone: eu-west-1b}
expect:
  reports:
    - {operation: launch, changed: true}
    - {operation: launch, changed: false, error: ZoneNotEnabled, says: until someone removed it}
  zones:
    web: [eu-west-1a]
