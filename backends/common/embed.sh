#!/bin/sh
# Writes to standard output a C++ file that defines FUNCTION, which HEADER declares, to give files' contents.
#   embed.sh HEADER FUNCTION image FILE      its bytes, as const void*
#   embed.sh HEADER FUNCTION text FILE       as const char*
#   embed.sh HEADER FUNCTION headers FILE... as a span of EmbeddedHeader
set -eu
echo "#include \"$1\""
function=$2
kind=$3
shift 3
quoted() { printf 'R"embedded(' && cat "$1" && echo ')embedded"'; }
case $kind in
  image)
    echo "const void* $function() {  alignas(16) static const char image[] ="
    od -An -v -tx1 "$1" | sed 's/ /\\x/g; s/.*/"&"/'
    echo ';  return image; }'
    ;;
  text) echo "const char* $function() { return" && quoted "$1" && echo '; }' ;;
  headers)
    echo "std::span<const trine::cuda::EmbeddedHeader> $function() {  static const EmbeddedHeader headers[] = {"
    for file in "$@"; do
      name=$(realpath --relative-to "$(dirname "$0")/../.." "$file" | sed 's|^core/include/||')
      echo "{\"$name\"," && quoted "$file" && echo '},'
    done
    echo '};  return headers; }'
    ;;
esac
