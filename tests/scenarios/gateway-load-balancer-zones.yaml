title: Launches in zones that two Gateway Load Balancers lack
about: >
  A Gateway Load Balancer's subnet can never be removed. The one whose usher:subnets tag names a
  subnet gains the zone, and the other keeps its zones, though only one subnet would do.
account:
  vpcs:
    - id: vpc-main
      subnets:
        - {id: subnet-a, zone: eu-west-1a, cidr: 10.0.0.0/24}
        - {id: subnet-b, zone: eu-west-1b, cidr: 10.0.1.0/24}
        - {id: subnet-c, zone: eu-west-1c, cidr: 10.0.2.0/24}
  load_balancers:
    - {name: untagged, type: gateway, zones: [eu-west-1a], tags: {usher:managed-by: usher}}
    - name: tagged
      type: gateway
      zones: [eu-west-1a]
      tags: {usher:managed-by: usher, usher:subnets: subnet-c}
  target_groups:
    - {name: ingress, load_balancer: untagged, port: 6081, tags: {usher:managed-by: usher, usher:members: any}}
    - {name: egress, load_balancer: tagged, port: 6081, tags: {usher:managed-by: usher, usher:members: any}}
  groups:
    - {name: ingress, tags: {usher:managed-by: usher, usher:balancers: ingress}}
    - {name: egress, tags: {usher:managed-by: usher, usher:balancers: egress}}
script:
  - scale_out: {group: ingress, instance: i-0b2b2b2b, zone: eu-west-1b}
  - scale_out: {group: egress, instance: i-0c3c3c3c, zone: eu-west-1c}
expect:
  reports:
    - {operation: launch, subject: i-0b2b2b2b, error: ZoneNotEnabled, says: can never be removed}
    - {operation: launch, subject: i-0c3c3c3c}
  zones:
    untagged: [eu-west-1a]
    tagged: [eu-west-1a, eu-west-1c]
  balancers:
    tg/egress: {"i-0c3c3c3c:6081": healthy}
