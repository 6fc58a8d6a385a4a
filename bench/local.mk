# Each benchmark is a bench-NAME target that prints ratios from one run.
BENCHMARKS =

.PHONY: bench $(BENCHMARKS)
bench:
	@for target in $(BENCHMARKS); do $(MAKE) -s $$target || exit; done
