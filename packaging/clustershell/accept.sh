#!/bin/bash
# Verifies machines over SSH with ClusterShell, and judges them together. It needs no shared folder.
# usage: accept.sh NODES DIR [VERIFY OPTIONS]      accept.sh 'gpu[01-64]' reports --gpus 8
# Reports of other nodes that are in DIR already are judged along with these.
# To put the program there first: clush -w NODES --copy cudadoctor --dest /usr/local/bin/
set -euo pipefail
if [[ $# -lt 2 || $1 == -* ]]; then
    echo "usage: $0 NODES DIR [VERIFY OPTIONS]" >&2
    exit 2
fi
nodes=$1 folder=$2
shift 2
cudadoctor=${CUDADOCTOR:-cudadoctor}
mkdir -p "$folder"
nodeset --expand --separator='\n' "$nodes" >"$folder/hosts.txt"
answers=$(mktemp -d)
trap 'rm -r "$answers"' EXIT

# The exec worker puts each node's name in place of %h, which the plain SSH worker cannot.
command=$(printf '%q ' "$cudadoctor" verify --format json "$@")
ssh="ssh -o BatchMode=yes -o ConnectTimeout=10 ${SSH_OPTIONS:-}"
clush -w "$nodes" --worker=exec --nostdin --outdir="$answers" \
    "$ssh %h $(printf '%q' "${command//%/%%}") --node-name %h" >/dev/null || true

while read -r node; do
    rm -f "$folder/$node.json"
    [[ ! -s $answers/$node ]] || mv "$answers/$node" "$folder/$node.json"
done <"$folder/hosts.txt"
"$cudadoctor" fleet "$folder" --hosts "$folder/hosts.txt"
