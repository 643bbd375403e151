#!/bin/sh
# isolate.sh NAME OBJECT OUTPUT
# Copies an object so that NAME is all that it offers. The linker would otherwise merge its inline functions with
# those built for other instruction sets.
set -eu
"${LD:-ld}" --relocatable --force-group-allocation "$2" -o "$3"
"${OBJCOPY:-objcopy}" --keep-global-symbol="$1" "$3"
