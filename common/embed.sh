#!/bin/sh
# Prints the C source that builds the given files into the program; see asset.h.
set -eu

echo '#include "common/asset.h"'
index=0
for path in "$@"; do
    echo "static const unsigned char file_${index}[] = {"
    od -An -v -tu1 "$path" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    index=$((index + 1))
done
echo 'const Asset assets[] = {'
index=0
for path in "$@"; do
    echo "{\"$path\", (const char *)file_$index},"
    index=$((index + 1))
done
echo '{0, 0}};'
