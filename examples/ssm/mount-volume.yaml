# For usher:before-register. It finds a volume by its id, since a Nitro instance numbers its disks in
# any order. Change the defaults to suit. It is safe to run twice.
schemaVersion: '2.2'
description: Mounts the EBS volume that is attached as Device, and then starts Service.
parameters:
  Volumes:
    type: String
    description: Set by Usher, such as /dev/sdf=vol-0123456789abcdef0.
    interpolationType: ENV_VAR
  TimeoutSeconds:
    type: String
    description: Set by Usher.
    default: '900'
    allowedPattern: '^[0-9]+$'
  Device:
    type: String
    description: As in the key of the usher:volume tag.
    default: /dev/sdf
    interpolationType: ENV_VAR
  MountPoint:
    type: String
    default: /data
    interpolationType: ENV_VAR
  FileSystem:
    type: String
    description: Such as xfs, to format a volume on which blkid finds nothing. With none, it formats nothing.
    default: none
    interpolationType: ENV_VAR
  Service:
    type: String
    description: A systemd unit to start once the volume is mounted.
    default: none
    interpolationType: ENV_VAR
mainSteps:
  - name: mount
    action: aws:runShellScript
    inputs:
      timeoutSeconds: '{{ TimeoutSeconds }}'
      runCommand:
        - |
          #!/bin/bash
          # SSM reports only the last line's exit code, so any failure must end the script.
          set -euo pipefail
          fail() {
              echo "$1" >&2
              exit 1
          }
          device=${SSM_Device:?is not set; this document needs SSM Agent 3.3.2746.0 or later}
          folder=${SSM_MountPoint:?}

          volume=$(tr ' ' '\n' <<<"${SSM_Volumes-}" | awk -F= -v device="$device" '$1 == device { print $2 }')
          [[ $volume ]] || fail "no volume is attached as $device"

          # On Nitro a disk's serial is its volume's id. On Xen it has none, and keeps its letters.
          xen_name=/dev/xvd${device#/dev/*d}
          for _ in {1..60}; do
              disk=$(lsblk --nodeps --noheadings --paths --output NAME,SERIAL |
                  awk -v serial="${volume/-/}" -v xen="$xen_name" '$2 == serial || ($1 == xen && NF == 1) { print $1 }')
              [[ $disk ]] && break
              sleep 2
          done
          [[ $disk ]] || fail "$volume did not appear as a disk within two minutes"

          if mounted=$(findmnt --noheadings --output SOURCE --mountpoint "$folder"); then
              [[ $mounted == "$disk" ]] || fail "$folder already has $mounted mounted, not $volume ($disk)"
          else
              # blkid exits with 2 if it finds nothing, but also if it cannot read the disk.
              head --bytes 1048576 "$disk" >/dev/null
              probe=0
              blkid --probe "$disk" >/dev/null || probe=$?
              if ((probe == 2)); then
                  [[ ${SSM_FileSystem:?} != none ]] || fail "$volume has no file system; set FileSystem to have it formatted"
                  mkfs --type "$SSM_FileSystem" "$disk"
              fi
              mkdir -p -- "$folder"
              mount -- "$disk" "$folder"
          fi

          [[ ${SSM_Service:?} == none ]] || systemctl start -- "$SSM_Service"
