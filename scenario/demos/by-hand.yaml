title: An instance is deregistered and registered manually
about: >
  Only the instance id is needed. Usher finds each balancer and port, and restores exactly those.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: api
      load_balancer: public
      draining: 10s
      registration_delay: 2s
      health_check: {interval: 5s}
      targets: [i-0a1a1a1a, 'i-0a1a1a1a:8080', i-0b2b2b2b]
      tags: {usher:managed-by: usher}
  classic_load_balancers:
    - name: web
      zones: [eu-west-1a]
      instances: [i-0a1a1a1a, i-0b2b2b2b]
      requests_finish_after: 5s
      registration_delay: 2s
      health_check: {interval: 5s}
      tags: {usher:managed-by: usher}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher}}
    - {id: i-0b2b2b2b, zone: eu-west-1a}
    - {id: i-0c3c3c3c, zone: eu-west-1c}
script:
  - deregister: {instance_id: i-0a1a1a1a}
  - at: 5m
    register: {instance_id: i-0a1a1a1a}
expect:
  reports:
    - {operation: deregister, changed: true}
    - {operation: register, changed: true}
  writes:
    - DeregisterInstancesFromLoadBalancer web i-0a1a1a1a
    - DeregisterTargets api i-0a1a1a1a:80
    - DeregisterTargets api i-0a1a1a1a:8080
    - RegisterInstancesWithLoadBalancer web i-0a1a1a1a
    - RegisterTargets api i-0a1a1a1a:80
    - RegisterTargets api i-0a1a1a1a:8080
  balancers:
    elb/web: {i-0a1a1a1a: healthy, i-0b2b2b2b: healthy}
    tg/api: {"i-0a1a1a1a:80": healthy, "i-0a1a1a1a:8080": healthy, "i-0b2b2b2b:80": healthy}
