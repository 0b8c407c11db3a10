title: A write lands just before a newer request looks
about: >
  The older execution undoes it. First a removal crosses a registration, and then a launch crosses a
  Spot warning.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 30s
      targets: [i-0a1a1a1a, i-0b2b2b2b]
      tags: {usher:managed-by: usher, usher:members: any}
  classic_load_balancers:
    - name: legacy
      instances: [i-0a1a1a1a, i-0b2b2b2b]
      requests_finish_after: 20s
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      tags: {usher:managed-by: usher, usher:balancers: web legacy}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1a, group: web}
script:
  - deregister: {instance_id: i-0a1a1a1a}
  - at: 1s
    fault: {kind: throttle, caller: register, service: elb, for: 10s}
  - fault: {kind: throttle, caller: register, service: elbv2, for: 10s}
  - register: {instance_id: i-0a1a1a1a}
  - at: 10m
    scale_out: {group: web, instance: i-0c3c3c3c, zone: eu-west-1a}
  - at: 10m6s
    fault: {kind: throttle, caller: deregister, for: 20s}
  - spot_interruption: {instance: i-0c3c3c3c}
expect:
  alarms: []
  balancers:
    tg/web: {"i-0a1a1a1a:80": healthy, "i-0b2b2b2b:80": healthy}
    elb/legacy: {i-0a1a1a1a: healthy, i-0b2b2b2b: healthy}
  elb_calls: 110
