# shellcheck shell=bash
# For a node with settings from the cluster file. A program that refuses one ends the boot at once, in its own words.

BOOT_BEGAN=$(date +%s)

# These programs also give up when another is not there yet, and then recover.
PASSING='deadline|timed out|timeout|connection re|no route|already in use|forbidden|unauthorized|lease|leader|EOF|etcdserver|unable to handle'

last_refusal() { grep -aE '^(\S+ stderr F )?(Error|panic): |"command failed"' | grep -aviE "$PASSING" | tail -n 1 | grep .; }

refusals() {
  local program said
  said=$(journalctl --no-pager --output cat --since "@$BOOT_BEGAN" --unit kubelet | last_refusal) && echo "kubelet: $said"
  for program in kube-{apiserver,controller-manager,scheduler}; do
    said=$(find /var/log/pods -path "*/$program/*.log" -newermt "@$BOOT_BEGAN" -exec cat {} + 2>/dev/null | last_refusal) &&
      echo "$program: ${said#* stderr F }"
  done
  return 0
}

stop_if_hopeless() {
  ((SECONDS >= ${NEXT_LOOK:-0})) || return 0
  NEXT_LOOK=$((SECONDS + 2))
  REFUSALS=$(refusals)
  [[ -n $REFUSALS ]] || return 0
  echo "$REFUSALS"
  # Not by the wait's own failure, after which other logs would bury these lines.
  exit 1
}

# The API answers without these two, so nothing else would notice.
await_components() {
  local port
  for port in 10257 10259; do retry 300 0.5 curl -fsSk --max-time 5 "https://127.0.0.1:$port/healthz" || show_node_logs; done
}
