group:
  name: web
  health_check_type: ELB
  health_check_grace_period: 5m
