#!/bin/sh
# Usage: [RUNTIME=R,R...] [IMPORT=PATH] paper.sh ESCPROBE DATABASE FOLDER full|quick [BENCH-FLAG...]
# Runs the study's attempts and benchmarks, then writes its tables. Exits 3, after writing them, if they have a gap.
set -eu
here=$(dirname "$0")
escprobe=$1 database=$2 folder=$3 size=$4
shift 4

runtimes=${RUNTIME:-}
if [ -z "$runtimes" ] && "$escprobe" doctor --runtime kata >/dev/null; then
	runtimes=docker,docker:runsc,kata
elif [ -z "$runtimes" ]; then
	runtimes=docker,docker:runsc,microvm
	echo "Kata cannot run here (escprobe doctor says why), so the third runtime is microvm, under its own name." >&2
fi

# Each of the quick size's flags gives way to the user's own.
if [ "$size" = quick ]; then
	for flag in --rounds=2 --cycles=10 --setting-cycles=4 --warmup=0 --concurrency=1,2,4 --batch=4 --idle-ms=500; do
		case " $* " in *" ${flag%=*}"[\ =]*) ;; *) set -- "$@" "$flag" ;; esac
	done
fi

gap=0
step() {
	echo "$1" >&2
	shift
	status=0
	"$escprobe" "$@" --db "$database" || status=$?
	[ "$status" = 0 ] || [ "$status" = 3 ] || exit "$status"
	[ "$status" = 0 ] || gap=3
}

# The benchmarks come before the storms, which leave the kernel work to do, and they check their flags at once.
[ -z "${IMPORT:-}" ] || step "Importing $IMPORT" import "$IMPORT"
step "Timing $runtimes" bench --runtime "$runtimes" --profile hardened "$@"
step "Trying the twelve probes, three times each" run --runtime "$runtimes" --campaign "$here/../campaigns/paper.yaml"
"$here/tables.sh" "$escprobe" "$database" "$folder"
exit $gap
