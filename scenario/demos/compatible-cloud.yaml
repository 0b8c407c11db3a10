title: A cloud with no VPC and no target groups
about: >
  Zones such as dev_2 and short ids are ordinary. An instance is registered, in a zone that has to be
  enabled, and another is found and taken out, with a warning that no target group was searched.
account:
  zones: [dev_1, dev_2]
  vpcs: []
  cloud: {classic_startup: 3s, no_target_group_api: true}
  classic_load_balancers:
    - name: web
      zones: [dev_1]
      instances: [i-0a1a1a1a]
      draining: 0
      registration_delay: 1s
      health_check: {interval: 5s}
      tags: {usher:managed-by: usher}
  instances:
    - {id: i-0a1a1a1a, zone: dev_1, tags: {usher:managed-by: usher}}
    - {id: i-0b2b2b2b, zone: dev_2, tags: {usher:managed-by: usher}}
script:
  - register: {instance_id: i-0b2b2b2b, balancers: web}
  - at: 2m
    deregister: {instance_id: i-0a1a1a1a}
expect:
  reports:
    - {operation: register, changed: true}
    - {operation: deregister, changed: true, warnings: [NotSearched]}
  writes:
    - EnableAvailabilityZonesForLoadBalancer web dev_2
    - RegisterInstancesWithLoadBalancer web i-0b2b2b2b
    - DeregisterInstancesFromLoadBalancer web i-0a1a1a1a
  balancers:
    elb/web: {i-0b2b2b2b: healthy}
  held: [i-0a1a1a1a]
