# Turns pages of docs/ into roff. A table becomes a list, which suits a narrow terminal.

function fonts(text, mark, font,    parts, count, i, done) {
	count = split(text, parts, mark)
	for (i = 1; i <= count; i++)
		done = done (i % 2 ? parts[i] : font parts[i] "\\fR")
	return done
}

function inline(text,    link) {
	while (match(text, /\[[^]]*\]\([^)]*\)/)) {
		link = substr(text, RSTART + 1, RLENGTH - 1)
		text = substr(text, 1, RSTART - 1) substr(link, 1, index(link, "](") - 1) \
			substr(text, RSTART + RLENGTH)
	}
	return fonts(fonts(escaped(text), "[*][*]", "\\fI"), "`", "\\fB")
}

function row(    cells, count, i) {
	count = split($0, cells, /[|]/) - 1
	item(".TP")
	print inline(trimmed(cells[2]))
	for (i = 3; i <= count; i++)
		print (i > 3 ? ".br\n" : "") (count > 3 ? inline(trimmed(titles[i])) ": " : "") \
			inline(trimmed(cells[i]))
}

/^```/ { if (block == "example") begin(""); else begin("example", ".PP"); next }
block == "example" { print escaped(replace($0, "\t", "    ")); next }
/^# / { heading(".SH", NR == 1 ? "DESCRIPTION" : toupper(substr($0, 3))); next }
/^#+ / { sub(/^#+ /, ""); heading(".SS", replace($0, "`", "")); next }
/^$/ { end_block(); in_table = 0; next }
/^[|]---/ { in_table = 1; next }
/^[|]/ { if (in_table) row(); else split($0, titles, /[|]/); next }
/^- / { item(".IP \\(bu 2"); print inline(substr($0, 3)); next }
block != "item" { begin("prose", ".PP") }
{ print inline(trimmed($0)) }
END { begin("") }
