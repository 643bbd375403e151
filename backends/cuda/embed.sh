#!/bin/sh
# Writes to standard output the C++ behind embedded.hpp.
#   embed.sh image FATBIN
#   embed.sh headers FILE...
set -eu
kind=$1
shift
echo '#include "backends/cuda/embedded.hpp"'
if [ "$kind" = image ]; then
  echo 'const void* trine::cuda::interpreter_image() {'
  echo '  alignas(16) static const char image[] ='
  od -An -v -tx1 "$1" | sed 's/ /\\x/g; s/.*/"&"/'
  echo ';  return image;'
else
  echo 'std::span<const trine::cuda::EmbeddedHeader> trine::cuda::device_headers() {'
  echo '  static const EmbeddedHeader headers[] = {'
  for file in "$@"; do
    name=$(realpath --relative-to "$(dirname "$0")/../.." "$file" | sed 's|^core/include/||')
    printf '{"%s", R"embedded(' "$name"
    cat "$file"
    echo ')embedded"},'
  done
  echo '};  return headers;'
fi
echo '}'
