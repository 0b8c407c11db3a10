classic_load_balancer:
  name: shop
  availability_zones: [dev_1]
  listeners:
    - {protocol: HTTP, port: 80, instance_port: 8080}
  health_check: {target: "HTTP:8080/health", interval: 10s, healthy_threshold: 2}
  draining_timeout: 1m
  instances: [i-0a1a1a1a]
timeout: 15m
