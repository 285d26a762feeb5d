#!/bin/bash
# Forwards one TCP port, from BIND to PORT at TARGET. Without a TARGET, that is whichever node serves the port.
set -euo pipefail
trap 'exit 0' TERM INT
cd /run

targets() { [[ -z $TARGET && -e /slipway/shared/targets.json ]] && seen=$(</slipway/shared/targets.json) || seen={}; }

# A node that refuses is passed over, and asked again each second. One that serves is left in peace.
# While none serves, the port is a load balancer's, or else a node may just have begun to.
configuration() {
  jq -r --arg bind "$BIND" --arg source "$SOURCE" --arg target "$TARGET" --argjson port "$PORT" '
    (.nodes // []) as $nodes
    | ([$target | select(. != "")] + [.services[]? | select(.ports | index($port)).address])[:1] as $other
    | "global", "maxconn 4096", "nbthread 1", "noreuseport", "max-spread-checks 50ms",
      "listen port", "bind \($bind)", "mode tcp", "timeout connect 1s", "timeout client 4h", "timeout server 4h",
      "retries \($nodes | length + 2)", "option redispatch 1", "option allbackups",
      ($source | select(. != "") | "source \(.)"),
      ($nodes[] | "server \(.) \(.):\($port) check inter 1h fastinter 1s downinter 1s rise 1 fall 1 observe layer4 error-limit 1 on-error mark-down"),
      (if $other == [] then $nodes else $other end | .[] | "server any-\(.) \(.):\($port) backup")' <<<"$seen"
}

targets
configuration >haproxy.cfg
haproxy -W -db -p haproxy.pid -f haproxy.cfg &
haproxy=$!
while kill -0 "$haproxy"; do
  sleep 0.5
  before=$seen
  targets
  [[ $seen != "$before" ]] || continue
  configuration >next.cfg
  cmp -s next.cfg haproxy.cfg || { mv next.cfg haproxy.cfg && kill -USR2 "$haproxy"; }
done
exit 1
