#!/usr/bin/env bash
# Grants waybill's processes and agent runtimes what they need on Kafka. It only adds ACLs, so it
# can be run again with further runtimes. docs/kafka.md lists the grants.
set -euo pipefail

usage() {
  cat >&2 <<EOF
usage: deploy/kafka-acls.sh BROKER WORKER GATEWAY [NAME=RUNTIME]...
WORKER, GATEWAY and RUNTIME are principals, such as User:waybill-worker. A runtime reads the reply
topic that ends in its NAME, which has letters, digits, dashes and underscores and is not "gateway".
  WAYBILL_TOPIC_PREFIX   as the servers have it (default: waybill)
  KAFKA_ACLS             Kafka's own tool (default: kafka-acls.sh on the PATH)
  KAFKA_COMMAND_CONFIG   a properties file with an administrator's TLS and SASL settings
EOF
  exit 2
}

(($# >= 3)) || usage
broker=$1 worker=$2 gateway=$3
shift 3
[[ $worker == ?*:?* && $gateway == ?*:?* ]] || usage
for runtime; do
  [[ $runtime =~ ^[A-Za-z0-9_-]+=[^:]+:. && $runtime != gateway=* ]] || usage
done
prefix=${WAYBILL_TOPIC_PREFIX:-waybill}
prefix=${prefix%.}

allow() { # principal operations resources...
  local flags=(--bootstrap-server "$broker" --add --allow-principal "$1") operation
  for operation in $2; do flags+=(--operation "$operation"); done
  [[ -z ${KAFKA_COMMAND_CONFIG:-} ]] || flags+=(--command-config "$KAFKA_COMMAND_CONFIG")
  "${KAFKA_ACLS:-kafka-acls.sh}" "${flags[@]}" "${@:3}"
}

allow_calls() { # principal name
  allow "$1" "Write Create" --topic "$prefix.commands"
  allow "$1" "Read Create" --topic "$prefix.results.$2"
}

allow "$worker" "Read Create" --topic "$prefix.commands" --topic "$prefix.dead-letters"
allow "$worker" Read --group "$prefix.workers"
allow "$worker" "Write Create" --topic "$prefix.results" --topic "$prefix.dead-letters" --topic "$prefix.events"
allow "$worker" Write --resource-pattern-type prefixed --topic "$prefix.results."

allow_calls "$gateway" gateway

for runtime; do
  name=${runtime%%=*} principal=${runtime#*=}
  allow_calls "$principal" "$name"
  allow "$principal" Read --topic "$prefix.events" --group "$prefix.results.$name"
done
