# What both converters share.

function replace(text, old, new,    at, done) {
	for (done = ""; (at = index(text, old)); text = substr(text, at + length(old)))
		done = done substr(text, 1, at - 1) new
	return done text
}

# Dashes and quotes stay as they are typed, so that they can be copied and searched for.
function escaped(text) {
	text = replace(replace(text, "\\", "\\e"), "-", "\\-")
	text = replace(replace(text, "'", "\\(aq"), "~", "\\(ti")
	return text ~ /^\./ ? "\\&" text : text
}

function trimmed(text) {
	sub(/^[ \t]+/, "", text)
	sub(/[ \t]+$/, "", text)
	return text
}

# Ends an example, if one is open, and begins a block of text with `request` unless it is in one
# of that kind already. No paragraph needs to be begun under a heading.
function begin(kind, request) {
	if (kind == block)
		return
	if (block == "example")
		print ".EE\n.RE"
	if (request != "" && (block != "heading" || request != ".PP"))
		print request
	if (kind == "example")
		print ".RS 4\n.EX"
	block = kind
}

function heading(request, title) {
	begin("")
	print request " " escaped(title)
	block = "heading"
}

function end_block() {
	if (block != "heading")
		begin("")
}

function item(request) {
	end_block()
	begin("item", request)
}
