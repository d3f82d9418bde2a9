#!/bin/sh
# Usage: tidy.sh FILE COMPILER-FLAG...
# clang-tidy on one file, silent unless it finds something.
file=$1
shift
case $file in
*.bpf.c) set -- -target bpf -I. -idirafter "/usr/include/$(cc -dumpmachine)" ;;
esac
# The analyzer's default budget for a function is ten times this, and takes a quarter of an hour over the project.
set -- "$@" -Xclang -analyzer-config -Xclang max-nodes=22500
said=$(clang-tidy --quiet --header-filter='^\./' "$file" -- "$@" 2>&1) && exit 0
printf '%s\n' "$said"
exit 1
