title: A hold for a command ends when another execution runs that command
seed: 1568
parameters: [AllowCommands, AllowVolumes]
platform: {call_ms: 50, table_ms: 5}
account:
  load_balancers:
  - name: public
    tags: {'usher:managed-by': usher}
  target_groups:
  - name: web
    load_balancer: public
    draining: 45
    targets: [i-0a1a1a1a, i-0b2b2b2b, i-0c3c3c3c, i-0d4d4d4d]
    tags: {'usher:managed-by': usher, 'usher:members': workers}
  groups:
  - name: workers
    zones: [eu-west-1a, eu-west-1b]
    max: 20
    replaces: true
    balances_launches: false
    target_groups: []
    health_check_type: EC2
    tags: {'usher:managed-by': usher, 'usher:before-register': mount, 'usher:after-drain': finish, 'usher:command-timeout': 5m,
      'usher:linger': 0, 'usher:on-command-failure': continue, 'usher:on-volume-failure': continue, 'usher:min-healthy': 0,
      'usher:balancers': tg/web}
    propagate_tags: true
  instances:
  - {id: i-0a1a1a1a, group: workers, zone: eu-west-1a}
  - {id: i-0b2b2b2b, group: workers, zone: eu-west-1b}
  - {id: i-0c3c3c3c, group: workers, zone: eu-west-1a}
  - {id: i-0d4d4d4d, group: workers, zone: eu-west-1b}
  volumes: []
  documents:
  - name: mount
    tags: {'usher:managed-by': usher}
    takes: 20
    ignores_cancel: false
  - name: finish
    tags: {'usher:managed-by': usher}
    takes: 1
    ignores_cancel: true
  agent_start: 120
script:
- at: 0
  sweep: {}
- at: 240
  turmoil: {seed: 1568, for: 1800, crash: 0.3, table: 0.03}
- at: 297
  scale_out: {group: workers, count: 2}
- at: 300
  sweep: {}
- at: 461
  scale_in: {group: workers, instance: i-0c3c3c3c}
- at: 479
  spot_interruption: {instance: i-0d4d4d4d}
- at: 600
  sweep: {}
- at: 601
  scale_out: {group: workers}
- at: 900
  sweep: {}
- at: 1200
  sweep: {}
- at: 1500
  sweep: {}
- at: 1800
  sweep: {}
- at: 2100
  sweep: {}
- at: 2400
  sweep: {}
- at: 4440
  sweep: {}
- at: 6240
  sweep: {}
expect:
  faults: {from: 240, until: 2640, break_hooks: true}
  repeat_events: false
