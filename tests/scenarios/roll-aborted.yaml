title: An aborted roll warns of the member that is then replaced
account:
  load_balancers:
    - {name: public, tags: {usher:managed-by: usher}}
  target_groups:
    - {name: web, load_balancer: public, draining: 30s, tags: {usher:managed-by: usher}}
  groups:
    - name: web
      zones: [eu-west-1a, eu-west-1b]
      target_groups: [web]
      replaces: true
      min: 4
      max: 4
      hooks: []
  instances:
    - {id: i-0a1a1a1a, group: web, zone: eu-west-1a}
    - {id: i-0b2b2b2b, group: web, zone: eu-west-1a}
    - {id: i-0c3c3c3c, group: web, zone: eu-west-1b}
    - {id: i-0d4d4d4d, group: web, zone: eu-west-1b}
script:
  - roll: {with: {group: web}, direct: true, build: command_fails}
  - at: 30m
    roll: {with: {group: web, abort: true}, direct: true}
expect:
  rollouts:
    - {error: CommandFailed, says: exited with code 1, warnings: [ProcessesSuspended]}
    - {warnings: [WillBeReplaced], says: i-0a1a1a1a is out}
  suspended: {web: []}
  instances: {i-0a1a1a1a: terminated, i-0b2b2b2b: InService}
  healthy: {tg/web: 4}
  failed_requests: 0
