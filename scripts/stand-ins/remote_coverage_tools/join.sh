#!/usr/bin/env bash
# Joins lcov files, one after the other. It neither adds up their counts nor reads a native program's.
for flag; do
	case $flag in
	--output_file=*) output=${flag#*=} ;;
	--reports_file=*) mapfile -t reports <"${flag#*=}" ;;
	esac
done
cat /dev/null "${reports[@]}" >"$output"
