title: A launch in a zone whose only subnet is a /28
about: >
  The /27 rule is for ALBs and Classic ELBs. An NLB needs only 8 free addresses, so it gains the zone.
account:
  vpcs:
    - id: vpc-main
      subnets:
        - {id: subnet-a, zone: eu-west-1a, cidr: 10.0.0.0/24, public: true}
        - {id: subnet-b, zone: eu-west-1b, cidr: 10.0.1.0/28, public: true}
  load_balancers:
    - {name: public, type: network, zones: [eu-west-1a], tags: {usher:managed-by: usher}}
  target_groups:
    - {name: web, load_balancer: public, tags: {usher:managed-by: usher, usher:members: any}}
  groups:
    - {name: web, tags: {usher:managed-by: usher, usher:balancers: web}}
script:
  - scale_out: {group: web, instance: i-0b2b2b2b, zone: eu-west-1b}
expect:
  reports:
    - {operation: launch}
  zones:
    public: [eu-west-1a, eu-west-1b]
  balancers:
    tg/web: {"i-0b2b2b2b:80": healthy}
