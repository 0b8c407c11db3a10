# The parameters of Ansible's elb_instance.
instance_id: i-0a1a1a1a
state: absent
ec2_elbs:
  - web
wait: yes
wait_timeout: 60
