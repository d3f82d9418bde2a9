#!/usr/bin/env bash
# The GitHub Action's one step: installs what is missing, builds escprobe unless it is given, runs it, and writes the job's summary.
# action.yml describes the inputs, which arrive as ACTION_* variables.
set -euo pipefail
home=$(cd "$(dirname "$0")/.." && pwd)
build=${ESCPROBE_BUILD:-$home/build}
reports=$(mktemp -d "$RUNNER_TEMP/escprobe.XXXXXX")
as_root=()
# The environment is kept for the ${VARIABLES} in a Compose file.
[ "$(id -u)" = 0 ] || as_root=(sudo --preserve-env)
export ESCPROBE_ENVIRONMENT_KEPT=1

if [ -z "${ACTION_PROFILE:-}" ]; then
	command=check
	flags=()
elif [ -z "${ACTION_PATH:-}" ]; then
	command=run
	flags=("--profile=$ACTION_PROFILE")
else
	echo "::error::escprobe takes the input 'path' or 'profile', not both"
	exit 2
fi
[ -z "${ACTION_FAIL_ON:-}" ] || flags+=("--fail-on=$ACTION_FAIL_ON")
[ -z "${ACTION_SERVICE:-}" ] || flags+=("--service=$ACTION_SERVICE")
[ -z "${ACTION_RUNTIME:-}" ] || flags+=("--runtime=$ACTION_RUNTIME")
[ -z "${ACTION_BASELINE:-}" ] || flags+=("--baseline=$ACTION_BASELINE")
xargs -r printf '%s\0' <<<"${ACTION_ARGS:-}" >"$reports/args"
mapfile -d '' more <"$reports/args"
rm "$reports/args"

groups=(runtimes)
targets=()
program=$build/escprobe
if [ -z "${ACTION_BINARY:-}" ]; then
	groups+=(build)
	targets+=(all)
elif [ -f "$ACTION_BINARY" ]; then
	# An artifact that was downloaded has lost its mode.
	program=$reports.program
	install -m755 -- "$ACTION_BINARY" "$program"
else
	echo "::error::escprobe's input 'binary' names no file"
	exit 2
fi
case $command:${ACTION_RUNTIME:-} in check: | *docker* | *podman*) groups+=(engines) ;; esac
case ${ACTION_RUNTIME:-} in *microvm*) groups+=(microvm) targets+=(guest-kernel) ;; esac
echo "::group::Prepare escprobe"
"${as_root[@]}" "$home/scripts/deps.sh" "${groups[@]}"
[ ${#targets[@]} = 0 ] || make -s -C "$home" -j"$(nproc)" BUILD="${build#"$home"/}" "${targets[@]}"
echo "::endgroup::"

# The report quotes the file under test, which must not be able to give the runner commands.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
echo "::stop-commands::$token"
status=0
"${as_root[@]}" "$program" "$command" "${flags[@]}" "${more[@]}" --db "$reports/escprobe.db" \
	--output "sarif=$reports/escprobe.sarif" --output "junit=$reports/escprobe.xml" \
	--output "markdown=$reports/escprobe.md" --output "html=$reports/escprobe.html" \
	${ACTION_PATH:+-- "$ACTION_PATH"} || status=$?
echo "::$token::"
"${as_root[@]}" chown -R "$(id -u):$(id -g)" "$reports"

if [ -f "$reports/escprobe.md" ]; then
	cat "$reports/escprobe.md"
else
	printf '## escprobe\n\n**Nothing was tested**: see the log of this step.\n'
fi >>"$GITHUB_STEP_SUMMARY"
{
	echo "status=$status"
	echo "reports=$reports"
	[ ! -f "$reports/escprobe.sarif" ] || echo "sarif=$reports/escprobe.sarif"
} >>"$GITHUB_OUTPUT"
exit "$status"
