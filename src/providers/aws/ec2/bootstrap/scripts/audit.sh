# shellcheck shell=bash
# Each control plane sends its audit log to a stream of its own in CloudWatch Logs. A line may arrive twice.

# A second name for the file that is being sent, so that its end outlasts a rotation.
SENDING=/var/log/slipway/audit-sending
# A call takes 1 MiB, with 26 bytes more for each line.
BATCH_BYTES=800000

logs() {
  aws_json logs "Logs_20140328.$1" "$(jq -c --arg group "$LOG_GROUP" --arg stream "audit-$(node_name)" \
    '. + {logGroupName: $group, logStreamName: $stream}')"
}

# Sends whole lines, but for one that is longer than a batch.
send_batch() {
  local batch=$SENDING.batch sent=0 bytes
  [[ ! -s $SENDING.sent ]] || sent=$(<$SENDING.sent)
  dd if=$SENDING of=$batch bs=1M iflag=skip_bytes,count_bytes skip="$sent" count=$BATCH_BYTES status=none
  bytes=$(head -n "$(wc -l <$batch)" $batch | wc -c)
  ((bytes || $(wc -c <$batch) < BATCH_BYTES)) || bytes=$BATCH_BYTES
  ((bytes)) || return 0
  head -c "$bytes" $batch | jq -Rn '(now * 1000 | floor) as $timestamp
    | {logEvents: [inputs | {$timestamp, message: (if . == "" then " " else .[:200000] end)}]}' | logs PutLogEvents >/dev/null
  echo $((sent + bytes)) >$SENDING.sent
  (($(wc -c <$batch) < BATCH_BYTES)) || send_batch
}

send_audit_log() {
  local has_rotated=false
  [[ $AUDIT_LOG -ef $SENDING || ! -e $AUDIT_LOG ]] || has_rotated=true
  [[ ! -e $SENDING ]] || send_batch
  $has_rotated || return 0
  rm -f $SENDING $SENDING.sent
  ln "$AUDIT_LOG" $SENDING
  send_batch
}

ship_audit_log() {
  local reply
  umask 077
  reply=$(logs CreateLogStream <<<'{}') || [[ $reply == *AlreadyExists* ]] || { echo "$reply" && sleep 60 && return 1; }
  while sleep 5; do send_audit_log; done
}
