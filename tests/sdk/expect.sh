# Sourced by the checks of a release.

fail() {
	echo "check-dist: $*" >&2
	exit 1
}

# expect TEXT COMMAND... needs the command to succeed, and to print the text.
expect() {
	local want=$1 got
	shift
	got=$("$@") || fail "$* failed, and printed '$got'"
	[[ $got == *"$want"* ]] || fail "$* printed '$got', which lacks '$want'"
}

# expect_failure TEXT COMMAND... needs it to fail, with the text on either stream.
expect_failure() {
	local want=$1 got
	shift
	! got=$("$@" 2>&1) || fail "$* succeeded"
	[[ $got == *"$want"* ]] || fail "$* printed '$got', which lacks '$want'"
}
