# shellcheck shell=bash
# A control plane on EC2 finds its etcd volume by its address.

# shellcheck disable=SC2034
UNUSED_IMAGES='del(.busybox)'

equip_role() {
  step "mounting the etcd volume" mount_etcd_volume
  every '*:17' back_up
  [[ -z ${LOG_GROUP-} ]] || keep_running ship_audit_log
}

# What a node's serving certificate may name, by EC2's word. Fails for what is no running machine of this cluster.
names_of_machine() {
  aws_query ec2 "Action=DescribeInstances&Version=2016-11-15&Filter.1.Name=instance-id&Filter.1.Value.1=$1\
&Filter.2.Name=tag:slipway-cluster&Filter.2.Value.1=$(cut -d / -f 3 <<<"$PARAMETERS")\
&Filter.3.Name=instance-state-name&Filter.3.Value.1=running" |
    grep -oP '<(instanceId|privateIpAddress|ipAddress|publicIp|privateDnsName|dnsName)>\K[^<]+'
}

# is_control_plane NAME NAMES_OF_MACHINE. Members may have been added since this script began.
is_control_plane() { know_surroundings && grep -qxFf <(printf '%s\n' "${CONTROL_PLANES[@]}") <<<"$2"; }

s3() { aws_curl s3 -H 'X-Amz-Content-Sha256: UNSIGNED-PAYLOAD' "$(aws_url s3)/$BUCKET/$1" "${@:2}"; }
fetch_snapshot() { retry 300 5 s3 restore/snapshot.db -o "$1"; }

# By etcd's leader alone. Names recur, so 23 hours and a month of days are kept, and nothing is ever deleted.
# The folder is the CA's, so that a later cluster of this name overwrites none of these.
back_up() {
  local name
  etcd_call 127.0.0.1 maintenance/status '{}' | jq -e '.leader == .header.member_id' || return 0
  write_backup "slipway-ec2-$(cut -d / -f 3 <<<"$PARAMETERS")-$REGION-$(cut -d : -f 5 <<<"$KEY_ARN")"
  name=$(date -u +hour-%H)
  [[ $name != hour-00 ]] || name=$(date -u +day-%d)
  retry 300 5 s3 "backups/$(sha256sum <"$PKI/ca.crt" | head -c 8)/$name.tar.gz" -T "$STATE/backup.tar.gz"
}

# The first to ask settles the patch release, so that a node launched next year runs the same one.
settled_version() { shared_secret "version-$WANTED_VERSION" newest_patch; }
newest_patch() { fetch "$RELEASE_URL/stable-$WANTED_VERSION.txt" | grep -x "v$WANTED_VERSION\.[0-9]*"; }

# NVMe devices are numbered by chance, but their serial number is the volume's id. Xen keeps the name asked for.
etcd_disk() {
  local disk
  for disk in "/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_${1/-/}" /dev/xvdf; do
    [[ -e $disk ]] && echo "$disk" && return
  done
  return 1
}

# The machine that this one replaces may still hold the volume.
attach_volume() {
  etcd_disk "$1" && return
  aws_query ec2 "Action=AttachVolume&Version=2016-11-15&Device=/dev/sdf&VolumeId=$1&InstanceId=$(node_name)"
  return 1
}

mount_etcd_volume() {
  local index disk
  mountpoint -q /var/lib/etcd && return
  index=$(member_index)
  retry 600 1 attach_volume "${VOLUMES[index - 1]}"
  disk=$(etcd_disk "${VOLUMES[index - 1]}")
  # Status 2 is "no file system", but also "cannot read", which must not lead to formatting.
  blkid --probe "$disk" || { (($? == 2)) && head -c 4096 "$disk" >/dev/null && mkfs.ext4 -q "$disk"; }
  mkdir -p /var/lib/etcd
  mount -o noatime "$disk" /var/lib/etcd
  chmod 700 /var/lib/etcd
  rmdir /var/lib/etcd/lost+found || :
}
