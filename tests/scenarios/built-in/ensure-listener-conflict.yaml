title: A different listener already has the port
about: >
  The same listener is success. A different one is a named conflict, and nothing else is applied.
parameters: [AllowBalancers]
account:
  classic_load_balancers:
    - {name: shop, tags: {usher:managed-by: usher}}
script:
  - ensure: {classic_load_balancer: {name: shop, listeners: [{protocol: http, port: 80}]}}
  - at: 1m
    ensure:
      classic_load_balancer:
        name: shop
        listeners: [{protocol: HTTP, port: 80, instance_port: 8080}, {protocol: TCP, port: 22}]
        tags: {team: shop}
expect:
  reports:
    - {operation: ensure, changed: false}
    - operation: ensure
      changed: false
      error: ListenerConflict
      says: port 80 has HTTP:80 to HTTP:80 and should have HTTP:80 to HTTP:8080
  writes: []
