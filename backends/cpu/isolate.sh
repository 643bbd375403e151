#!/bin/sh
# isolate.sh LD OBJCOPY NAME OUTPUT OBJECT...
# Joins objects so that NAME is all that they offer. The linker would otherwise merge their inline functions with
# those built for other instruction sets.
set -eu
ld=$1 objcopy=$2 name=$3 output=$4
shift 4
"$ld" --relocatable --force-group-allocation "$@" -o "$output"
"$objcopy" --keep-global-symbol="$name" "$output"
