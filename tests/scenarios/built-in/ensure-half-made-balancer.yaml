title: A half-made balancer is completed
about: >
  What it has is kept: its zone, its listener, its security group and its instance. The rest is
  added, with the new instance last.
parameters: [AllowBalancers]
account:
  security_groups: [{id: sg-old}, {id: sg-new}]
  classic_load_balancers:
    - name: shop
      subnets: [subnet-public-a]
      security_groups: [sg-old]
      instances: [i-0a1a1a1a]
      tags: {usher:managed-by: usher}
  instances:
    - {id: i-0a1a1a1a, zone: eu-west-1a}
    - {id: i-0b2b2b2b, zone: eu-west-1b}
script:
  - ensure:
      classic_load_balancer:
        name: shop
        subnets: [subnet-public-b]
        security_groups: [sg-new]
        listeners:
          - {protocol: HTTP, port: 80}
          - {protocol: HTTPS, port: 443, instance_port: 80, certificate: "arn:aws:iam::123456789012:server-certificate/shop"}
        health_check: {target: "HTTP:80/health"}
        idle_timeout: 2m
        draining_timeout: 0
        instances: [i-0b2b2b2b]
        tags: {team: shop}
expect:
  reports:
    - {operation: ensure, changed: true}
  writes:
    - AddTags shop
    - AttachLoadBalancerToSubnets shop subnet-public-b
    - ApplySecurityGroupsToLoadBalancer shop sg-new sg-old
    - CreateLoadBalancerListeners shop 443
    - ConfigureHealthCheck shop
    - ModifyLoadBalancerAttributes shop
    - RegisterInstancesWithLoadBalancer shop i-0b2b2b2b
  balancers:
    elb/shop: {i-0a1a1a1a: healthy, i-0b2b2b2b: healthy}
  zones: {shop: [eu-west-1a, eu-west-1b]}
