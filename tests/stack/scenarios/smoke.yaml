title: What the smoke test's template creates
about: The simulator cannot create these resources, so they exist from the start.
account:
  vpcs:
    - id: vpc-smoke
      default: false
      cidr: 10.99.0.0/22
      subnets:
        - {id: subnet-a, zone: eu-west-1a, cidr: 10.99.0.0/24, public: false}
        - {id: subnet-b, zone: eu-west-1b, cidr: 10.99.1.0/24, public: false}
        - {id: subnet-c, zone: eu-west-1c, cidr: 10.99.2.0/24, public: false}
  load_balancers:
    - name: LoadBalancer
      scheme: internal
      subnets: [subnet-a, subnet-b]
      tags: {usher-smoke-test: 'true', usher:managed-by: usher}
  target_groups:
    - name: TargetGroup
      load_balancer: LoadBalancer
      health_check: {interval: 5, healthy_threshold: 2}
      draining: 15
      tags: {usher-smoke-test: 'true', usher:managed-by: usher, usher:members: Group}
    - name: ProbeTargetGroup
      load_balancer: LoadBalancer
      health_check: {interval: 5, healthy_threshold: 2}
      draining: 15
      tags: {usher-smoke-test: 'true'}
  classic_load_balancers:
    - name: Classic
      scheme: internal
      subnets: [subnet-b, subnet-c]
      health_check: {interval: 5, healthy_threshold: 2}
      draining: 15
      tags: {usher-smoke-test: 'true', usher:managed-by: usher}
    - name: ProbeClassic
      scheme: internal
      subnets: [subnet-b, subnet-c]
      health_check: {interval: 5, healthy_threshold: 8}
      draining: 15
      tags: {usher-smoke-test: 'true'}
  groups:
    - name: Group
      min: 0
      max: 2
      subnets: [subnet-b, subnet-c]
      classic_load_balancers: [Classic]
      health_check_type: ELB
      replaces: true
      propagate_tags: true
      hooks:
        - {name: usher-launch, 'on': launch, heartbeat: 300, default_result: CONTINUE}
        - {name: usher-terminate, 'on': terminate, heartbeat: 300, default_result: CONTINUE}
      tags: {usher-smoke-test: 'true', usher:managed-by: usher, usher:balancers: TargetGroup}
