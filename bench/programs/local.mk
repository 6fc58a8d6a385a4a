BENCHMARKS += bench-programs
EXTRA_DIST += \
	bench/programs/Game.java \
	bench/programs/game.js \
	bench/programs/game.py \
	bench/programs/godot \
	bench/programs/love \
	bench/programs/run \
	bench/programs/score.py
bench-programs: all
	@$(srcdir)/bench/programs/run . 0
	@$(srcdir)/bench/programs/run . 2
