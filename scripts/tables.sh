#!/bin/sh
# Usage: tables.sh ESCPROBE DATABASE FOLDER
# Writes each of the study's tables as Markdown, CSV and LaTeX, its figures as SVG, and the whole as a page.
set -eu
escprobe=$1 database=$2 folder=$3
if [ ! -e "$database" ]; then
	echo "There is no database at $database: make paper makes one, and DB=FILE names another." >&2
	exit 2
fi
mkdir -p "$folder"

report() {
	"$escprobe" report --db "$database" --run newest "$@"
}

for table in lifecycle settings throughput idle runtimes verdicts signature; do
	file=$folder/$table
	set -- --format markdown --output "$file.md" --output "csv=$file.csv" --output "latex=$file.tex"
	[ "$table" = idle ] || set -- "$@" --output "svg=$file.svg"
	report --table "$table" "$@"
done
report --format html --output "$folder/report.html"
report --table runtimes
echo "The tables and figures are in $folder" >&2
