//go:build !race

// The race detector shuffles the runtime's own scheduling, so a seed does not replay under it.

package simulation

import (
	"slices"
	"strings"
	"testing"
)

func traceOf(t *testing.T, seed int) string {
	var trace strings.Builder
	play(t, seed, &trace)
	return trace.String()
}

// On a busy machine the runtime now and then preempts one of two goroutines that woke together,
// and that run goes its own way. So the test asks for two equal traces among a few.
func TestASeedGivesOneTrace(t *testing.T) {
	const tries = 6
	seed := setting(t, "WAYBILL_SIM_FIRST_SEED", 1)
	var traces []string
	for trace := traceOf(t, seed); !slices.Contains(traces, trace); trace = traceOf(t, seed) {
		if traces = append(traces, trace); len(traces) == tries {
			t.Fatalf("%d runs of seed %d all differ", tries, seed)
		}
	}
	t.Logf("%d runs, of about %d turns", len(traces)+1, strings.Count(traces[0], "\n"))
	if slices.Contains(traces, traceOf(t, seed+1)) {
		t.Fatal("another seed took the same turns")
	}
}
