# Turns the commands' help texts into roff. cli/help.h gives their form.

function options_in_bold(text,    done) {
	for (done = ""; match(text, /(^| |\[)--?[a-z][-a-z]*/); text = substr(text, RSTART + RLENGTH))
		done = done escaped(substr(text, 1, RSTART - 1)) "\\fB" \
			escaped(substr(text, RSTART, RLENGTH)) "\\fR"
	return done escaped(text)
}

/^Usage: / {
	heading(".SS", $3)
	begin("usage", ".PP")
	print escaped(substr($0, 8))
	next
}
block == "usage" && /^ +tracemark / { print ".br\n" escaped(trimmed($0)); next }
/^$/ { end_block(); next }
/^Examples?:$/ { begin("title", ".PP"); print; begin("example", ".PP"); next }
block == "example" { print escaped(substr($0, 3)); next }
/^  (    )?-/ {
	line = trimmed($0) "  "
	gap = index(line, "  ")
	item(".TP")
	print options_in_bold(substr(line, 1, gap - 1))
	if (trimmed(substr(line, gap)) != "")
		print escaped(trimmed(substr(line, gap)))
	next
}
block == "item" && /^ / { print escaped(trimmed($0)); next }
{ begin("prose", ".PP"); print escaped(trimmed($0)) }
END { begin("") }
