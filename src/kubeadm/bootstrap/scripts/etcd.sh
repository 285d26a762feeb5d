# shellcheck shell=bash
# Members start together from a fixed list. A later one, or one that has lost its disk, is added, and never starts a new cluster.

member_index() {
  local index address
  address=$(node_address)
  for index in "${!CONTROL_PLANES[@]}"; do
    [[ ${CONTROL_PLANES[index]} == "$address" ]] && echo $((index + 1)) && return
  done
  echo "$address is not the address of a control plane" >&2
  return 1
}

member_list() {
  local index members=()
  for index in "${!CONTROL_PLANES[@]}"; do
    members+=("member-$((index + 1))=https://${CONTROL_PLANES[index]}:2380")
  done
  local IFS=,
  echo "${members[*]}"
}

# Not in the ClusterConfiguration, which all nodes share. etcd heeds these only while it has no data.
write_etcd_patch() {
  jq -n --arg name "member-$(member_index)" --arg state "$1" --arg list "$2" '
    ["--name=\($name)", "--initial-cluster=\($list)", "--initial-cluster-state=\($state)"]
    | map({op: "add", path: "/spec/containers/0/command/-", value: .})' >/etc/slipway/patches/etcd+json.json
}

remember_etcd_member() { put_secret_if_absent "etcd-member-$(member_index)" <<<"has held data"; }
peer_url() { echo "https://$(node_address):2380"; }

etcd_call() {
  curl -fsS --max-time 5 --cacert "$PKI/etcd/ca.crt" --cert "$PKI/etcd/healthcheck-client.crt" \
    --key "$PKI/etcd/healthcheck-client.key" "https://$1:2379/v3/$2" --data "$3" "${@:4}"
}

ask_peers() {
  local peer
  for peer in "${CONTROL_PLANES[@]}"; do
    [[ $peer != "$(node_address)" ]] && etcd_call "$peer" "cluster/member/$1" "$2" && return
  done
  return 1
}

# Only a majority answers.
list_seats() { ask_peers list '{"linearizable": true}'; }
own_seat() { jq --arg url "$(peer_url)" '.members[] | select(.peerURLs[0] == $url)'; }

# One change a try, until this member has a seat that was never used. A learner counts towards no majority, and etcd
# admits one at a time, so newcomers take turns.
try_to_be_seated() {
  local seats own
  seats=$(list_seats) || return
  own=$(own_seat <<<"$seats")
  if [[ -z $own ]]; then
    ask_peers add "{\"peerURLs\": [\"$(peer_url)\"], \"isLearner\": true}"
  elif [[ $own == *clientURLs* ]]; then
    ask_peers remove "$(jq '{ID}' <<<"$own")"
  else
    write_etcd_patch existing "$(jq -r --arg url "$(peer_url)" --arg name "member-$(member_index)" '.members
      | map("\(if .peerURLs[0] == $url then $name else .ID end)=\(.peerURLs[0])") | join(",")' <<<"$seats")"
    return
  fi
  return 1
}

take_etcd_seat() {
  local seats request founders
  request=restore-$(member_index)
  if ! has_joined && has_secret "$request" && [[ $(get_secret "$request") != over ]]; then
    restore_etcd "$(get_secret "$request")"
    put_secret "$request" <<<over
    return
  fi
  if [[ -d /var/lib/etcd/member/wal ]]; then
    # Data is worthless once the others have removed its member.
    seats=$(list_seats) && [[ -z $(own_seat <<<"$seats") ]] || return 0
  elif ! has_secret configured && ! has_secret "etcd-member-$(member_index)"; then
    # The first list counts. Were the count edited before the cluster is up, two lists could each find a majority.
    founders=$(shared_secret founders member_list)
    [[ $founders != "$(member_list)" ]] || return 0
    if [[ $founders == *"$(peer_url)"* ]]; then
      write_etcd_patch new "$founders"
      phase etcd local
      return
    fi
  fi
  if ((${#CONTROL_PLANES[@]} == 1)) || ! retry 120 1 list_seats; then
    echo "This member's etcd data is gone, and no majority of members is left to copy it from."
    echo "An empty cluster will not be started in its place: \`slipway restore\` brings back a backup."
    return 1
  fi
  rm -rf /var/lib/etcd/member
  retry 900 0.3 try_to_be_seated
  phase etcd local
}

# etcd refuses until a learner has caught up.
vote_in_etcd() {
  local status
  status=$(etcd_call 127.0.0.1 maintenance/status '{}') || return
  [[ $(jq .isLearner <<<"$status") != true ]] || ask_peers promote "$(jq '{ID: .header.member_id}' <<<"$status")"
}

# The token makes it another etcd cluster than the old. Revisions leap ahead, so that no client trusts its cache.
restore_etcd() {
  local image tool=etcdutl folder=/var/lib/etcd
  image=$(release .images.etcd)
  [[ $image != *:3.5.* ]] || tool=etcdctl
  rm -rf $folder/restored
  fetch_snapshot $folder/snapshot
  ctr --namespace k8s.io run --rm --net-host --mount "type=bind,src=$folder,dst=$folder,options=rbind" "$image" "restore-$RANDOM" \
    $tool snapshot restore $folder/snapshot --data-dir $folder/restored --name "member-$(member_index)" \
    --initial-cluster "$(member_list)" --initial-advertise-peer-urls "$(peer_url)" --initial-cluster-token "$1" \
    --bump-revision 1000000000 --mark-compacted
  rm -rf $folder/{member,snapshot}
  mv $folder/{restored/,}member
  sync -f $folder
}

# write_backup CLUSTER: $STATE/backup.tar.gz, as `slipway backup` writes it.
write_backup() {
  local name
  umask 077
  cd "$STATE" || return
  etcd_call 127.0.0.1 maintenance/snapshot '{}' --max-time 900 | jq -r '.result.blob // error' | base64 -d >snapshot.db
  for name in {kubernetes,front-proxy,etcd}-ca {service-account,encryption}-key; do
    get_secret "$name" | jq -Rs "{\"$name\": .}"
  done | jq -s --arg cluster "$1" --arg version "$(release .version)" --arg podCidr "$POD_CIDR" --arg serviceCidr "$SERVICE_CIDR" \
    '$ARGS.named + {format: 1, version: $version[1:], takenAt: (now | todate), keys: add}' >backup.json
  sha256sum backup.json snapshot.db >SHA256SUMS
  tar -czf backup.tar.gz --remove-files backup.json snapshot.db SHA256SUMS
}
