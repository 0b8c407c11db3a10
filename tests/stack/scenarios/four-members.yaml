title: Four members, of which three must serve
about: ELB health checks send each through Standby. Port 8080 is one that Auto Scaling does not restore.
account:
  load_balancers:
    - {name: public, zones: [eu-west-1a, eu-west-1b], tags: {usher:managed-by: usher}}
  target_groups:
    - name: web
      load_balancer: public
      draining: 20s
      targets: ['i-0a1a1a1a:8080', 'i-0b2b2b2b:8080', 'i-0c3c3c3c:8080', 'i-0d4d4d4d:8080']
      tags: {usher:managed-by: usher, usher:members: any}
  groups:
    - name: web
      target_groups: [web]
      health_check_type: ELB
      replaces: true
      propagate_tags: true
      min: 2
      max: 4
      tags: {usher:managed-by: usher, usher:min-healthy: '3'}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a, group: web}
    - {id: i-0b2b2b2b, zone: eu-west-1b, group: web}
    - {id: i-0c3c3c3c, zone: eu-west-1a, group: web}
    - {id: i-0d4d4d4d, zone: eu-west-1b, group: web}
