title: Where Ansible's modules go wrong
about: >
  With their parameters as the input: defaults that wait, a registered instance whose zone is
  missing, a missing zone with no wait, a draining target and one still in its first checks.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: api
      load_balancer: public
      draining: 30s
      registration_delay: 30s
      targets: [i-0a1a1a1a, i-0b2b2b2b]
      tags: {usher:managed-by: usher, usher:members: any}
  classic_load_balancers:
    - name: web
      zones: [eu-west-1a]
      instances: [i-0b2b2b2b, i-0c3c3c3c]
      requests_finish_after: 5s
      tags: {usher:managed-by: usher}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0b2b2b2b, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0c3c3c3c, zone: eu-west-1c, tags: {usher:managed-by: usher}}
    - {id: i-0d4d4d4d, zone: eu-west-1b, tags: {usher:managed-by: usher}}
script:
  - register: {instance_id: i-0a1a1a1a, state: present, ec2_elbs: [web], wait_timeout: 0}
  - at: 2m
    deregister: {instance_id: i-0a1a1a1a, state: absent, ec2_elbs: [web]}
  - at: 4m
    register: {instance_id: i-0c3c3c3c, ec2_elbs: [web], wait_timeout: 60}
  - at: 6m
    register: {instance_id: i-0d4d4d4d, ec2_elbs: [web], enable_availability_zone: no, wait: no}
  - at: 8m
    remove_target: {balancer: api, instance: i-0a1a1a1a}
  - at: 8m5s
    register: {instance_id: i-0a1a1a1a, balancers: [api]}
  - at: 12m
    add_target: {balancer: api, instance: i-0d4d4d4d}
  - at: 12m1s
    register: {instance_id: i-0d4d4d4d, balancers: [api]}
expect:
  reports:
    - {operation: register, changed: true, says: '"message":"InService"'}
    - {operation: deregister, changed: true, says: '"message":"not registered"'}
    - {operation: register, changed: true, says: '"message":"InService"'}
    - {operation: register, changed: false, error: ZoneNotEnabled, takes: [0, 0]}
    - {operation: register, changed: true, says: '"message":"healthy"'}
    - {operation: register, changed: false, says: '"message":"healthy"', takes: [29s, 50s]}
  writes:
    - RegisterInstancesWithLoadBalancer web i-0a1a1a1a
    - DeregisterInstancesFromLoadBalancer web i-0a1a1a1a
    - AttachLoadBalancerToSubnets web subnet-public-c
    - RegisterTargets api i-0a1a1a1a:80
  held: [i-0a1a1a1a]
