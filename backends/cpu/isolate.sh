#!/bin/sh
# isolate.sh NAME OUTPUT OBJECT...
# Joins objects so that NAME is all that they offer. The linker would otherwise merge their inline functions with
# those built for other instruction sets.
set -eu
name=$1 output=$2
shift 2
"${LD:-ld}" --relocatable --force-group-allocation "$@" -o "$output"
"${OBJCOPY:-objcopy}" --keep-global-symbol="$name" "$output"
