#!/bin/bash
# Verifies Slurm nodes side by side, and judges them together.
# usage: accept.sh NODES DIR [VERIFY OPTIONS]      accept.sh 'gpu[01-64]' /nfs/reports --gpus 8
# Reports of other nodes that are in DIR already are judged along with these.
# DIR must be shared by the nodes. srun takes its partition and GPUs from SLURM_PARTITION and SLURM_GRES.
set -euo pipefail
if [[ $# -lt 2 || $1 == -* ]]; then
    echo "usage: $0 NODES DIR [VERIFY OPTIONS]" >&2
    exit 2
fi
nodes=$1 folder=$2
shift 2
cudadoctor=${CUDADOCTOR:-cudadoctor}
mkdir -p "$folder"
scontrol show hostnames "$nodes" >"$folder/hosts.txt"

# One job a node, so that a node which is down or fails holds up no other. Its missing report names it.
while read -r node; do
    rm -f "$folder/$node.json"
    srun --nodelist="$node" --nodes=1 --ntasks=1 --exclusive --immediate=60 --job-name=cudadoctor --quiet \
        "$cudadoctor" verify --node-name "$node" --output "$folder/" "$@" </dev/null &
done <"$folder/hosts.txt"
wait
"$cudadoctor" fleet "$folder" --hosts "$folder/hosts.txt"
