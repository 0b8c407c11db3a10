title: A group of fixed size whose checks and drains take seconds
account:
  load_balancers:
    - {name: public}
  target_groups:
    - name: web
      load_balancer: public
      draining: 1s
      registration_delay: 1s
      health_check: {interval: 5s}
  groups:
    - {name: web, target_groups: [web], min: 2, max: 2, replaces: true, hooks: []}
  instances:
    - {id: i-0a1a1a1a, group: web, zone: eu-west-1a, address: 10.0.0.11}
    - {id: i-0b2b2b2b, group: web, zone: eu-west-1b}
