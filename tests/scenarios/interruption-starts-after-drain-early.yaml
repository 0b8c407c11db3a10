title: A Spot warning starts after-drain a minute into a long drain
about: The drain would outlast the instance. It is still watched after the command has been sent.
parameters: [AllowCommands]
account:
  load_balancers: [{name: public}]
  target_groups:
    - {name: web, load_balancer: public, draining: 300, targets: [i-0a1a1a1a, i-0b2b2b2b], tags: {usher:managed-by: usher, usher:members: web}}
  groups:
    - {name: web, propagate_tags: true, tags: {usher:managed-by: usher, usher:balancers: web, usher:after-drain: finish, usher:linger: 10m}}
  instances: [{id: i-0a1a1a1a, group: web}, {id: i-0b2b2b2b, group: web}]
  documents: [{name: finish, takes: 50s, application: stops, tags: {usher:managed-by: usher}}]
  facts: {terminate_hook_for_dead_instance: false}
script:
  - spot_interruption: {instance: i-0a1a1a1a}
expect:
  failed_requests: 0
  alarms: []
  reports:
    - {operation: deregister, outcome: succeeded, warnings: [CommandSent]}
  writes:
    - DeregisterTargets web i-0a1a1a1a:80
    - SendCommand finish i-0a1a1a1a interruption
