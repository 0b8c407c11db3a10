title: A Spot interruption warning
about: >
  The drain starts at once, with no hook to hold the instance and no `min_healthy`, and ends quietly when
  the instance dies. A warning for an instance that is not managed writes nothing.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      targets: [i-0a1a1a1a, i-0b2b2b2b]
      tags: {usher:managed-by: usher, usher:members: any}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, tags: {usher:managed-by: usher, usher:balancers: web}}
    - {id: i-0b2b2b2b, zone: eu-west-1a, fails: status}
script:
  - spot_interruption: {instance: i-0a1a1a1a}
  - spot_interruption: {instance: i-0b2b2b2b}
expect:
  reports:
    - {operation: deregister, subject: i-0a1a1a1a, changed: true, takes: [2m, 3m]}
    # EC2 then reports the termination, which finds nothing left to do.
    - {operation: deregister, subject: i-0a1a1a1a, changed: false}
  writes:
    - DeregisterTargets web i-0a1a1a1a:80
  alarms: []
