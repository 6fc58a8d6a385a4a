# Lists in Markdown the macros that headers offer: those above the line that ends their interface, if any.

function flush(    i) {
	if (count)
		printf "`#include <%s>`\n:", name
	for (i = 1; i <= count; i++)
		printf " `%s`%s", macros[i], i < count ? "," : "\n\n"
	count = 0
}

FNR == 1 {
	flush()
	name = FILENAME
	sub(/.*\//, "", name)
	is_public = name !~ /_(support|windows)\.h$/
}
/^\/\* ---- That is the/ { is_public = 0 }
is_public && /^#define TRACEMARK_[A-Z_]*\(/ { macros[++count] = substr($2, 1, index($2, "(") - 1) }
END { flush() }
