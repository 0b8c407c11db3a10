instance:
  id: i-0abc1234
  volumes:
    - {device: /dev/sdf, size: 100}
    - {device: /dev/sdg, size: 500, type: st1, delete_on_termination: false}
