title: A standalone instance stops, starts and is terminated
about: >
  By the end it has lost its tags and its address, and Usher removes it by its own record.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      target_type: ip
      draining: 30s
      tags: {usher:managed-by: usher, usher:members: any}
script:
  - launch:
      id: i-0a1a1a1a
      zone: eu-west-1a
      address: 10.0.11.7
      tags: {usher:managed-by: usher, usher:balancers: web}
  - at: 5m
    stop: {instance: i-0a1a1a1a}
  - at: 10m
    start: {instance: i-0a1a1a1a}
  - at: 15m
    terminate: {instance: i-0a1a1a1a}
expect:
  reports:
    - {operation: register, changed: true}
    - {operation: deregister, changed: true}
    - {operation: deregister, changed: false}
    - {operation: register, changed: true}
    - {operation: deregister, changed: true}
  writes:
    - RegisterTargets web 10.0.11.7:80
    - DeregisterTargets web 10.0.11.7:80
    - RegisterTargets web 10.0.11.7:80
    - DeregisterTargets web 10.0.11.7:80
  balancers:
    tg/web: {}
