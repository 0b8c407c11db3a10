title: A stopped instance fails at once
about: >
  Time cannot cure it, so Usher does not wait. The second instance stops in the middle of its wait.
account:
  classic_load_balancers:
    - name: web
      zones: [eu-west-1a]
      tags: {usher:managed-by: usher, usher:members: any}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, state: stopped, tags: {usher:managed-by: usher}}
    - {id: i-0b2b2b2b, zone: eu-west-1a, fails: timeout, tags: {usher:managed-by: usher}}
script:
  - events: {kind: drop}
  - register: {instance_id: i-0a1a1a1a, balancers: [web]}
  - at: 1m
    register: {instance_id: i-0b2b2b2b, balancers: [web]}
  - at: 2m
    stop: {instance: i-0b2b2b2b}
expect:
  reports:
    - {operation: register, changed: false, error: InstanceNotRunning, says: is stopped, takes: [0, 0]}
    - {operation: register, changed: true, error: InstanceNotRunning, takes: [1m, 2m]}
  writes:
    - RegisterInstancesWithLoadBalancer web i-0b2b2b2b
