title: A new zone for a Classic ELB in a default VPC
about: >
  Here the zone is enabled by name, and AWS picks the subnet.
account:
  vpcs:
    - id: vpc-default
      default: true
      subnets:
        - {id: subnet-a, zone: eu-west-1a, cidr: 172.31.0.0/20, public: true}
        - {id: subnet-c, zone: eu-west-1c, cidr: 172.31.16.0/20, public: true}
  classic_load_balancers:
    - name: web
      zones: [eu-west-1a]
      tags: {usher:managed-by: usher}
  groups:
    - name: web
      classic_load_balancers: [web]
      tags: {usher:managed-by: usher}
script:
  - scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1c}
expect:
  reports:
    - {operation: launch, changed: true}
  writes:
    - EnableAvailabilityZonesForLoadBalancer web eu-west-1c
    - CompleteLifecycleAction usher-launch i-0c3c3c3c CONTINUE
  balancers:
    elb/web: {i-0c3c3c3c: healthy}
