title: A registration that ELB refuses until the deadline fails with ELB's reason
account:
  load_balancers: [{name: public, tags: {usher:managed-by: usher}}]
  target_groups:
    - name: web
      load_balancer: public
      target_type: ip
      draining: 300s
      targets: [10.0.11.7, 10.0.11.8]
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - {name: web, tags: {usher:managed-by: usher, usher:balancers: tg/web}}
  instances:
    - {id: i-0a1a1a1a, group: web, zone: eu-west-1a, address: 10.0.11.7}
    - {id: i-0b2b2b2b, group: web, zone: eu-west-1a, address: 10.0.11.8}
script:
  - deregister: {instance_id: i-0a1a1a1a, wait: false}
  - {at: 90s, register: {instance_id: i-0a1a1a1a, timeout: 1m}}
expect:
  reports:
    - {operation: deregister, changed: true}
    - operation: register
      error: TimedOut
      says: "InvalidTarget: The following targets are being deregistered"
