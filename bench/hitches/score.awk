# Reads the lines of bench/hitches/run. A hitch whose frame is not called late counts as wrong.

$1 == "planted" {
	key = $2 " frame " $3
	order[++planted] = key
	kind[key] = $4
	truth[key] = $5 " " $6
	verdict[key] = "missed"
	next
}

$3 == "start_ns" {
	for (i = 3; i <= NF; i++)
		column[$i] = i
	next
}

$column["late"] {
	key = $2 " frame " $column["index"]
	if (key in kind)
		verdict[key] = $column["cause"] " " $column["culprit"]
	else
		unplanted++
}

{ frames++ }

END {
	causes = split("cpu preempted blocked sleep io memory gpu gpu-queue unknown missed", cause, " ")
	kinds = split("cpu lock pipe chain preemption sleep timeout cold-read fsync", row, " ")
	for (i = 1; i <= planted; i++) {
		key = order[i]
		split(verdict[key], word, " ")
		table[kind[key], word[1]]++
		total[kind[key]]++
		if (verdict[key] == truth[key]) {
			right[kind[key]]++
			all_right++
		} else if (word[1] != "unknown" && word[1] != "missed") {
			accusation[++accusations] = "seed " key ": " kind[key] ", so " truth[key] ", but said " verdict[key]
		}
	}

	printf "  %-10s", "planted"
	for (c = 1; c <= causes; c++)
		printf " %" (length(cause[c]) + 1) "s", cause[c]
	print "  with culprit"
	for (r = 1; r <= kinds; r++) {
		printf "  %-10s", row[r]
		for (c = 1; c <= causes; c++)
			printf " %" (length(cause[c]) + 1) "s", (row[r], cause[c]) in table ? table[row[r], cause[c]] : "."
		printf "  %3d of %d\n", right[row[r]], total[row[r]]
	}
	printf "  cause and culprit right: %d of %d, %.1f%% (target 95%%)\n", all_right, planted, 100 * all_right / planted
	printf "  late with nothing planted: %d of %d frames\n", unplanted, frames - planted
	printf "  wrong accusations: %d\n", accusations
	for (i = 1; i <= accusations; i++)
		print "    " accusation[i]
}
