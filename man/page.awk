# Fits a page of docs/ into a manual page. Its title becomes a subsection's, and each table becomes
# a Markdown list of definitions, which suits a narrow terminal.

BEGIN { FS = " *[|] *" }
FNR == 1 { print "\n#" $0; next }
!/^[|]/ { row = 0; print; next }
++row == 1 { split($0, titles) }
row > 2 {
	printf "%s\n: ", $2
	for (i = 3; i < NF; i++)
		printf "%s%s%s", (NF > 4 ? titles[i] ": " : ""), $i, (i + 1 < NF ? "; " : "\n\n")
}
