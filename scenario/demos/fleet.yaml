title: An account to practise on
about: >-
  Serve it with `usher sim fleet`. The group web works, and has not opted in. Each of the load balancers
  shop, search, billing, reports and media has an outage, with a different cause.
account:
  security_groups:
    - {id: sg-app, ingress: [{port: 80, from: 10.0.0.0/16}]}
    - {id: sg-search, ingress: [{port: 8080, from: sg-lb}]}
  outbound_rules:
    - {group: sg-billing-lb, rules: [{port: 443, to: 0.0.0.0/0}]}
  vpcs:
    - id: vpc-main
      subnets:
        - {id: subnet-public-a, zone: eu-west-1a, public: true}
        - {id: subnet-public-b, zone: eu-west-1b, public: true}
        - {id: subnet-private-a, zone: eu-west-1a}
        - {id: subnet-private-b, zone: eu-west-1b}
        - {id: subnet-reports-a, zone: eu-west-1a}
  network_acls:
    - {id: acl-reports, subnets: [subnet-reports-a], inbound: [{}], outbound: [{port: 443}]}
  load_balancers:
    - {name: public, security_groups: [sg-lb]}
    - {name: shop, security_groups: [sg-lb]}
    - {name: search, security_groups: [sg-lb]}
    - {name: billing, security_groups: [sg-billing-lb]}
    - {name: reports, security_groups: [sg-lb]}
    - {name: media, security_groups: [sg-lb]}
  target_groups:
    - {name: web, load_balancer: public, draining: 5s, registration_delay: 1s, health_check: {interval: 5s}}
    - {name: api, load_balancer: public, draining: 5s, registration_delay: 1s, health_check: {interval: 5s}}
    - {name: shop-app, load_balancer: shop, check_request: {path: /account, answer: 302}}
    - {name: search-app, load_balancer: search}
    - {name: billing-app, load_balancer: billing}
    - {name: reports-app, load_balancer: reports}
    - {name: media-app, load_balancer: media}
  groups:
    - {name: web, target_groups: [web], security_groups: [sg-app], hooks: [], replaces: true, boot: 5s}
    - {name: shop-asg, target_groups: [shop-app], security_groups: [sg-app], hooks: [], health_check_type: EC2}
    - {name: search-asg, target_groups: [search-app], security_groups: [sg-search], hooks: [], health_check_type: EC2}
    - {name: billing-asg, target_groups: [billing-app], security_groups: [sg-app], hooks: [], health_check_type: EC2}
    - {name: reports-asg, target_groups: [reports-app], security_groups: [sg-app], hooks: [], health_check_type: EC2, subnets: [subnet-reports-a]}
    - {name: media-asg, target_groups: [media-app], security_groups: [sg-app], hooks: [], health_check_type: EC2, suspended: [HealthCheck]}
  instances:
    - {id: i-0a1a1a1a, group: web}
    - {id: i-0b2b2b2b, group: web}
    - {id: i-0c3c3c3c, group: web}
    - {id: i-01000001, group: shop-asg}
    - {id: i-01000002, group: shop-asg}
    - {id: i-01000003, group: shop-asg}
    - {id: i-02000001, group: search-asg}
    - {id: i-02000002, group: search-asg}
    - {id: i-03000001, group: billing-asg}
    - {id: i-03000002, group: billing-asg}
    - {id: i-04000001, group: reports-asg}
    - {id: i-04000002, group: reports-asg}
    - {id: i-05000001, group: media-asg, impaired: system}
    - {id: i-05000002, group: media-asg, impaired: instance}
script:
  - say: No group has opted in, so a sweep leaves them all alone.
    sweep: {}
expect:
  writes: []
  healthy: {tg/web: 3}
