title: A manual removal among 500 other balancers
about: >
  The search pages through them all, and keeps its place while ELB throttles it.
account:
  unrelated_balancers: 500
  limits: {elb: true}
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: zz-last
      load_balancer: public
      draining: 30s
      targets: ['i-0a1a1a1a:8080', i-0b2b2b2b]
      tags: {usher:managed-by: usher, usher:members: any}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0b2b2b2b, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0c3c3c3c, zone: eu-west-1a, tags: {usher:managed-by: usher}}
script:
  - deregister: {instance_id: i-0a1a1a1a}
  - at: 10m
    register: {instance_id: i-0a1a1a1a}
  - at: 15m
    say: This one has never been on a balancer, and no tag names one.
    register: {instance_id: i-0c3c3c3c}
expect:
  reports:
    - {operation: deregister, changed: true}
    - {operation: register, changed: true}
    - {operation: register, changed: false, error: BalancerNotFound}
  writes:
    - DeregisterTargets zz-last i-0a1a1a1a:8080
    - RegisterTargets zz-last i-0a1a1a1a:8080
