#!/bin/bash
# Gives each Service of type LoadBalancer an address of the cluster's subnet, and passes what arrives there on to the
# Service's cluster IP. It also notes the nodes and those addresses for the containers that forward ports.
# It is given API, SERVICE_CIDR, and in ADDRESSES those that it may hand out.
set -uo pipefail
trap 'exit 0' TERM INT
cd /run || exit

AUTHORITY=/slipway/keys/kubernetes-ca
TARGETS=/slipway/shared/targets.json

# As the account that Kubernetes keeps for this job, which may read Nodes and Services and write a Service's status.
sign_in() {
  [[ -e $AUTHORITY ]] && openssl req -x509 -CA "$AUTHORITY" -CAkey "$AUTHORITY" -days 1 -quiet -nodes \
    -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -keyout client.key -out client.crt \
    -subj /CN=system:serviceaccount:kube-system:service-controller \
    -addext basicConstraints=CA:false -addext extendedKeyUsage=clientAuth 2>/dev/null
}

CURL=(curl -fsS --noproxy '*' --max-time 600 --connect-timeout 2 --keepalive-time 5
  --cacert /slipway/shared/ca.crt --cert client.crt --key client.key)
URL=https://$API:6443/api/v1

# A Service keeps its address, and one whose address is another controller's is left alone.
decide() {
  jq -n --slurpfile nodes nodes.json --slurpfile services services.json --arg addresses "$ADDRESSES" '
    def address: first(.status.addresses[]? | select(.type == "InternalIP").address);
    def current: .status.loadBalancer.ingress[0]? | .ip // .hostname;
    ($addresses | split(" ")) as $range
    | ($nodes[0].items | map(select(address)) | sort_by(address | split(".") | map(tonumber? // 0))) as $nodes
    | ($range - ($nodes | map(address))) as $pool
    | $services[0].items | sort_by(.metadata.creationTimestamp)
    | map(select(.spec | .type == "LoadBalancer" and .loadBalancerClass == null)) as $all
    | reduce ($all[] | select(current | . == null or IN($range[]))) as $service ([];
        ($pool - map(.address)) as $left | ($left - ($all | map(current))) as $free
        | . + [$service | {
            address: first((current | select(IN($left[]))), (.spec.loadBalancerIP | select(IN($free[]))), $free[0]),
            had: current, clusterIP: .spec.clusterIP, version: .metadata.resourceVersion,
            path: "namespaces/\(.metadata.namespace)/services/\(.metadata.name)",
            sources: (.spec.loadBalancerSourceRanges // [] | map(scan("^ *([0-9./]+) *$")[])),
            ports: [.spec.ports[] | select(.protocol == "TCP").port]}])
    | {services: map(select(.address)), nodes: ($nodes | map(address)),
       ready: ($nodes | map(select(any(.status.conditions[]?; .type == "Ready" and .status == "True")) | address))}'
}

answers() { busybox ping -q -c 1 -W 2 "$1" >/dev/null; }

# Any node translates a cluster IP, whatever the Service's traffic policy, so no endpoint has to be followed.
pick_gateway() {
  for gateway in $gateway $(jq -r '.ready[]' state.json); do
    answers "$gateway" && ip route replace "$SERVICE_CIDR" via "$gateway" && return
  done
}

forward() {
  local held wanted address
  jq -r '
    "flush ruleset", "table ip slipway {",
    "chain leaving { type nat hook postrouting priority srcnat; ct status dnat masquerade; }",
    "chain arriving { type nat hook prerouting priority dstnat",
    (.services[] | (select(.sources != []) | "ip daddr \(.address) ip saddr != { \(.sources | join(", ")) } drop"),
      "ip daddr \(.address) meta l4proto { tcp, udp, sctp } dnat to \(.clusterIP)"),
    "}", "}"' state.json | nft -f - || return
  held=$(ip -json address show dev eth0 | jq -r '.[].addr_info[] | select(.prefixlen == 32).local')
  wanted=$(jq -r '.services[].address' state.json)
  for address in $held; do grep -qxF "$address" <<<"$wanted" || ip address del "$address/32" dev eth0; done
  for address in $wanted; do
    grep -qxF "$address" <<<"$held" && continue
    ip address add "$address/32" dev eth0 || return
    # Neighbours may remember an earlier container behind this address.
    (busybox arping -q -U -c 1 -I eth0 "$address" &)
  done
}

# The condition tells a drain that no load balancer has to take a node out first.
publish() {
  local path status
  while read -r path status; do
    "${CURL[@]}" -o /dev/null -X PATCH -H 'Content-Type: application/strategic-merge-patch+json' -d "$status" \
      "$URL/$path/status" || return
  done < <(jq -r '.services[] | select(.address != .had) | "\(.path) \({metadata: {resourceVersion: .version}, status: {
    loadBalancer: {ingress: [{ip: .address}]},
    conditions: [{type: "slipway/ThroughClusterIP", status: "True", reason: "Forwarded", message: "",
      lastTransitionTime: (now | todate)}]}})"' state.json)
}

# Returns at the first change of a Node or a Service, or when the gateway falls silent.
await_change() {
  local kind waits=()
  for kind in nodes services; do
    "${CURL[@]}" -o /dev/null --stderr /dev/null --max-filesize 1 \
      "$URL/$kind?watch=1&resourceVersion=$(jq -r .metadata.resourceVersion "$kind.json")" &
    waits+=($!)
  done
  if [[ $gateway ]]; then
    while answers "$gateway"; do sleep 2; done &
    waits+=($!)
  fi
  wait -n "${waits[@]}"
  kill "${waits[@]}" 2>/dev/null
}

reconcile() {
  "${CURL[@]}" --max-time 8 "$URL/nodes" -o nodes.json "$URL/services" -o services.json --fail-early &&
    decide >next.json && mv next.json state.json && forward || return
  jq '{nodes, services: (.services | map({address, ports}))}' state.json >"$TARGETS.new" && mv "$TARGETS.new" "$TARGETS"
  if jq -e '.services != []' state.json >/dev/null; then pick_gateway; else gateway=; fi
  publish
}

gateway=
until sign_in; do sleep 1; done
while :; do
  if reconcile; then
    await_change
    sleep 0.5
  else
    # The certificate may have expired, or a restore may have brought another authority.
    sleep 1
    sign_in
    [[ -z $gateway ]] || pick_gateway
  fi
done
