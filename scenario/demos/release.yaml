title: A release through Standby
about: >
  ELB health checks would replace a member that was only deregistered, so it goes through Standby.
  The pipeline dies and deregisters again. The member leaves Standby once it is healthy, and
  everything ends as it began.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: ['i-0a1a1a1a:8080', 'i-0b2b2b2b:8080']
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      target_groups: [web]
      min: 1
      max: 2
      tags: {usher:managed-by: usher}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1a, group: web}
script:
  - deregister: {instance_id: i-0a1a1a1a}
  - at: 10m
    say: The pipeline has died, and starts again.
    deregister: {instance_id: i-0a1a1a1a}
  - at: 20m
    say: The new version is installed.
    register: {instance_id: i-0a1a1a1a}
expect:
  reports:
    - {operation: deregister, changed: true, says: entered_standby}
    - {operation: deregister, changed: false}
    - {operation: register, changed: true, says: left_standby}
  writes:
    - EnterStandby web i-0a1a1a1a
    - DeregisterTargets web i-0a1a1a1a:8080
    - RegisterTargets web i-0a1a1a1a:80
    - RegisterTargets web i-0a1a1a1a:8080
    - ExitStandby web i-0a1a1a1a
  sizes: {web: [1, 2, 2]}
  instances: {i-0a1a1a1a: InService}
  balancers:
    tg/web:
      "i-0a1a1a1a:80": healthy
      "i-0a1a1a1a:8080": healthy
      "i-0b2b2b2b:80": healthy
      "i-0b2b2b2b:8080": healthy
