# shellcheck shell=bash
# Reporting and waiting. Lines that start with "slipway:" reach the console, where Slipway reads them.

STATE=/var/lib/slipway
mkdir -p "$STATE" /var/log/slipway

say() { printf 'slipway: %s\n' "$*"; }

# step TITLE COMMAND...: a failure ends the boot with the title and the command's last words.
step() {
  local title=$1 log="/var/log/slipway/${1// /-}.log" status=0
  shift
  say "$title"
  # In the background, because bash ignores errexit in whatever is left of "||".
  "$@" >"$log" 2>&1 &
  wait $! || status=$?
  ((status)) || return 0
  tail -n 20 "$log" | cut -c 1-400 | while IFS= read -r line; do say "| $line"; done
  say "failed: $title (exit status $status)"
  # shellcheck disable=SC2034
  FAILURE="$title: $(tail -n 1 "$log")"
  exit "$status"
}

# A later part may have more to do here, and finds the reason in FAILURE.
boot_ended() { (($1 == 0)) || boot_failed; }

# A step that is skipped at later boots.
once() {
  local mark="$STATE/${1// /-}.done"
  [[ -e $mark ]] && return
  step "$@"
  touch "$mark"
}

run_pre_bootstrap() {
  local script=/etc/slipway/pre-bootstrap
  [[ -e $script ]] || return 0
  # shellcheck disable=SC1091
  [[ ! -e /etc/slipway/host/proxy.env ]] || { set -a && source /etc/slipway/host/proxy.env; }
  if [[ $(head -c 2 "$script") == '#!' ]]; then "$script"; else bash -e "$script"; fi
}

# retry SECONDS PAUSE COMMAND...: shows the output of the last try only.
retry() {
  local deadline=$((SECONDS + $1)) pause=$2 output
  shift 2
  until output=$("$@" 2>&1); do
    ((SECONDS < deadline)) || { printf '%s\n' "$output" && return 1; }
    ! declare -F stop_if_hopeless >/dev/null || stop_if_hopeless
    sleep "$pause"
  done
  printf '%s\n' "$output"
}

wait_for_jobs() {
  local job
  for job in $(jobs -p); do wait "$job"; done
}

# in_background FUNCTION [SYSTEMD_RUN_ARGUMENT...]: as a unit of its own, unless an earlier try of this boot made it.
in_background() {
  local unit=slipway-${1//_/-}
  systemctl --quiet is-active "$unit".{timer,service} || systemd-run --quiet --collect --unit "$unit" "${@:2}" bash "$0" "$1"
}

keep_running() { in_background "$1" --property Restart=on-failure --property RestartSec=5; }

# By the calendar, because tokens and certificates also expire while a laptop sleeps.
every() { in_background "$2" --on-calendar "$1"; }
