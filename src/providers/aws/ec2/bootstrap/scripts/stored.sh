# shellcheck shell=bash
# Files that user data only names. Each piece is a parameter whose name ends in the digest of its text.

# Without jq, which a script among these installs.
fetch_piece() {
  local reply
  reply=$(ssm GetParameter "{\"Name\": \"$PARAMETERS/$1\", \"WithDecryption\": true}" 2>&1) ||
    { echo "reading $PARAMETERS/$1: $reply" && return 1; }
  grep -oP '"Value"\s*:\s*"\K[^"]+' <<<"$reply" | tr -dc 'A-Za-z0-9+/=' | base64 -d | gunzip >"$STATE/piece"
  [[ $(sha256sum <"$STATE/piece") == "${1##*/}"* ]] ||
    { echo "$PARAMETERS/$1 has been changed, and \`slipway apply\` puts it back" && return 1; }
}

fetch_stored_files() {
  local path pieces piece
  while read -r path pieces; do
    install -D -m 600 /dev/null "$path"
    for piece in $pieces; do
      (umask 077 && retry 180 2 fetch_piece "$piece")
      cat "$STATE/piece" >>"$path"
    done
  done </etc/slipway/stored
  rm "$STATE/piece"
}
