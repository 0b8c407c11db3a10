# ansible-playbook -i INVENTORY rolling-release.yml -e deploy=./deploy
# Each host of the group `web` needs an `instance_id`. If the release stops, run it again.
- name: Find what an earlier run left out
  hosts: web
  gather_facts: false
  tasks:
    - name: Ask the stack
      ansible.builtin.command: usher status --json
      delegate_to: localhost
      run_once: true
      check_mode: false
      changed_when: false
      register: status

    - name: Sort the hosts
      vars:
        known: "{{ status.stdout | from_json }}"
        ours: "{{ ansible_play_hosts | map('extract', hostvars, 'instance_id') }}"
        out: "{{ (known.held + known.waiting[::-1]) | map(attribute='instance') | select('in', ours) }}"
      ansible.builtin.group_by:
        key: "{{ 'unfinished' if instance_id in out[:1] else 'serving' }}"
      changed_when: false

- name: Release to one host at a time
  # The unfinished one goes first, or usher:min-healthy would refuse the others.
  hosts: unfinished*,serving
  serial: 1
  gather_facts: false
  vars:
    flags: "--input - --json {{ '--dry-run' if ansible_check_mode else '' }}"
  tasks:
    - name: Take it out
      vars:
        elb_instance:
          instance_id: "{{ instance_id }}"
          state: absent
          wait_timeout: 900
      ansible.builtin.command:
        cmd: usher deregister {{ flags }}
        stdin: "{{ elb_instance | to_json }}"
      delegate_to: localhost
      check_mode: false
      register: report
      changed_when: (report.stdout | from_json).changed

    - name: Deploy
      ansible.builtin.command:
        argv: ["{{ deploy }}", "{{ instance_id }}"]
      delegate_to: localhost
      changed_when: true

    - name: Put it back
      vars:
        elb_instance:
          instance_id: "{{ instance_id }}"
          state: present
          wait_timeout: 900
      ansible.builtin.command:
        cmd: usher register {{ flags }}
        stdin: "{{ elb_instance | to_json }}"
      delegate_to: localhost
      check_mode: false
      register: report
      changed_when: (report.stdout | from_json).changed
