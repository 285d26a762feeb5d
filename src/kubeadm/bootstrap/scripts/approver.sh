# shellcheck shell=bash
# Control planes decide on kubelets' certificates. Kubernetes would approve no serving certificate, and a client
# certificate under any name. The platform says what it knows of a machine: `is_control_plane` and `names_of_machine`.

REQUESTS=/apis/certificates.k8s.io/v1/certificatesigningrequests
ADMIN_PEM=/run/slipway-admin.pem

write_admin_pem() {
  (umask 077 && jq -Rr 'capture("client-.*-data: (?<pem>.*)").pem | @base64d' "$KUBECONFIG" >$ADMIN_PEM.$$) &&
    mv $ADMIN_PEM.$$ $ADMIN_PEM
}
as_admin() { curl_api --cert $ADMIN_PEM "https://$(node_address):6443$1" "${@:2}"; }

# Each watch starts with all that there are, so a request that could not be decided comes round again.
approve_requests() {
  local request
  # Not by "||", which would switch errexit off for the decisions too.
  set +e
  while :; do
    write_admin_pem
    as_admin "$REQUESTS?watch=1&timeoutSeconds=20" -fsN | jq -c --unbuffered 'select(.type == "ADDED").object
      | select(.status.conditions == null and (.spec.signerName | test("^kubernetes.io/.*kubelet")))' |
      while read -r request; do
        (($(jobs -r | wc -l) < 8)) || wait -n
        decide_request "$request" &
      done
    sleep 0.4
  done
}

# In hexadecimal, since OpenSSL's text is ambiguous where a name has a comma or a line break.
has_only_names() {
  local name allowed=() asked
  for name; do
    # shellcheck disable=SC2086
    if [[ $name =~ ^[0-9.]+$ ]]; then allowed+=("$(printf '8704%02X%02X%02X%02X' ${name//./ })"); else
      allowed+=("$(printf '82%02X' ${#name})$(printf %s "$name" | od -An -v -tx1 | tr -d ' \n')")
    fi
  done
  asked=$(openssl asn1parse | sed -n '/Subject Alternative Name/{n;s/.*\[HEX DUMP]://;p}')
  local IFS='|'
  [[ ${asked^^} =~ ^30([0-7].|81..|82....)(${allowed[*]^^})+$ ]]
}

# Prints why a request is refused, or nothing. A failure leaves it to a later round, or to an admin.
objection_to() {
  local user signer pem name node known
  { read -r user && read -r signer && pem=$(base64 -d); } < <(jq -r '.spec | (.username | @json)[1:-1], .signerName, .request' <<<"$1")
  [[ $user == system:node:* || $user == system:bootstrap:* ]] || return 1
  [[ $(openssl req -noout -subject -nameopt RFC2253 <<<"$pem") =~ ^subject=CN=system:node:([a-z0-9][a-z0-9.-]*),O=system:nodes$ ]] ||
    { echo "its subject is not that of a node" && return; }
  name=${BASH_REMATCH[1]}
  if [[ $user == system:node:* || $signer == *serving ]]; then
    [[ $user == "system:node:$name" ]] || { echo "only $name itself may ask for it" && return; }
    [[ $signer == *serving ]] || return 0
  fi
  node=$(as_admin "/api/v1/nodes/$name" | jq -r 'if .code == 404 then "absent" elif .kind != "Node" then error
    elif any(.status.conditions[]?; .type == "Ready" and .status != "Unknown") then "alive" else "silent" end')
  if [[ $signer == *serving ]]; then
    [[ $node != absent ]] || { echo "there is no Node $name" && return; }
    known=$(names_of_machine "$name")
    # shellcheck disable=SC2086
    has_only_names $known <<<"$pem" || echo "it has a name or an address that is not of $name"
  elif [[ $node == alive ]]; then
    echo "the Node $name is alive"
  else
    known=$(names_of_machine "$name")
    if is_control_plane "$name" "$known"; then echo "$name is a control plane"; fi
  fi
}

decide_request() {
  local objection
  set -e && shopt -s inherit_errexit
  objection=$(objection_to "$1")
  jq --arg why "$objection" '.status.conditions = [{
    type: (if $why == "" then "Approved" else "Denied" end), status: "True", reason: "Slipway", message: $why}]' <<<"$1" |
    as_admin "$REQUESTS/$(jq -r '.metadata.name | @uri' <<<"$1")/approval" -f -X PUT -H 'Content-Type: application/json' \
      --data-binary @- -o /dev/null
}
