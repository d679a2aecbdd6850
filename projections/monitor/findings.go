package monitor

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// Finding is something that an analyst should look at.
type Finding struct {
	// Kind is loop, latency_drift, failing_argument, mix_shift or deprecated_use.
	Kind         string         `json:"kind"`
	Tool         string         `json:"tool"`
	Conversation string         `json:"conversation_id,omitempty"`
	Summary      string         `json:"summary"`
	Evidence     map[string]any `json:"evidence"`
	Examples     []string       `json:"example_calls"`
}

const (
	perKind  = 10
	examples = 3
	// significant is the surprise, in nats, that chance gives less than once in a million tries.
	significant = 14
)

// surprise bounds how unlikely it is to see at least hits in n tries that each hit at some rate:
// the chance is at most e^-surprise (Chernoff).
func surprise(hits, n int64, rate float64) float64 {
	seen := share(hits, n)
	if seen <= rate {
		return 0
	}
	nats := seen * math.Log(seen/rate)
	if seen < 1 {
		nats += (1 - seen) * math.Log((1-seen)/(1-rate))
	}
	return float64(n) * nats
}

// differs reports that hits of n is a higher rate than otherHits of otherN, beyond the chance in either.
func differs(hits, n, otherHits, otherN int64) bool {
	pooled := share(hits+otherHits, n+otherN)
	return surprise(hits, n, pooled)+surprise(otherN-otherHits, otherN, 1-pooled) > significant
}

func (m Monitor) findings(ctx context.Context, w Window, now, before period) ([]Finding, error) {
	all := []Finding{}
	for _, find := range []func(context.Context, Window, period, period) ([]Finding, error){m.drifts, m.failingValues, m.loops, m.shifts} {
		found, err := find(ctx, w, now, before)
		if err != nil {
			return nil, err
		}
		all = append(all, found[:min(len(found), perKind)]...)
	}
	for i, f := range all {
		if f.Examples != nil {
			continue
		}
		filter := Filter{Tool: f.Tool, From: w.before().From, Before: w.To, Limit: examples}
		calls, err := m.Calls(ctx, filter)
		if err != nil {
			return nil, err
		}
		for _, call := range calls {
			all[i].Examples = append(all[i].Examples, call.ID)
		}
	}
	return all, nil
}

func (m Monitor) loops(ctx context.Context, w Window, _, _ period) ([]Finding, error) {
	type loop struct {
		conversation, tool, code, example string
		calls                             int64
	}
	// Up to three tries are an agent doing as an error tells it.
	loops, err := sqldb.Collect(ctx, m.DB, func(l *loop) []any { return []any{&l.conversation, &l.tool, &l.code, &l.example, &l.calls} },
		`SELECT conversation, tool, outcome, example, calls FROM call_repeats WHERE calls >= 4 AND at >= $1 AND at < $2
		ORDER BY calls DESC, conversation LIMIT $3`, append(w.days().args(), perKind)...)
	var found []Finding
	for _, l := range loops {
		f := Finding{
			Kind: "loop", Tool: l.tool, Conversation: l.conversation, Examples: []string{l.example}, Evidence: map[string]any{"repeats": l.calls},
			Summary: fmt.Sprintf("A conversation made the same %s %d times.", l.tool, l.calls),
		}
		if l.code != "" {
			f.Summary, f.Evidence["code"] = fmt.Sprintf("A conversation repeated one %s call %d times, and got %s each time.", l.tool, l.calls, l.code), l.code
		}
		found = append(found, f)
	}
	return found, err
}

// Calls come in conversations rather than one by one, so a shift must be large as well as significant.
const (
	shiftNeedsCalls = 200
	shiftPoints     = 0.1
	smallestShare   = 0.03
)

func (Monitor) shifts(_ context.Context, _ Window, now, before period) (found []Finding, _ error) {
	total, earlier := now.of("").Calls, before.of("").Calls
	both := maps.Clone(before)
	maps.Copy(both, now)
	for _, tool := range both.tools() {
		calls, had := now.of(tool).Calls, before.of(tool).Calls
		is, was := share(calls, total), share(had, earlier)
		large := math.Abs(is-was) >= shiftPoints || max(is, was) >= smallestShare && max(is, was) >= 3*min(is, was)
		if large && min(total, earlier) >= shiftNeedsCalls && (differs(calls, total, had, earlier) || differs(had, earlier, calls, total)) {
			found = append(found, Finding{
				Kind: "mix_shift", Tool: tool, Summary: fmt.Sprintf("%s went from %.0f%% to %.0f%% of all calls.", tool, 100*was, 100*is),
				Evidence: map[string]any{"share": is, "previous_share": was, "calls": calls, "previous_calls": had},
			})
		}
		if used := now.of(tool).Deprecated; used > 0 {
			found = slices.Insert(found, 0, Finding{
				Kind: "deprecated_use", Tool: tool, Summary: fmt.Sprintf("%s is deprecated, and was called %d times.", tool, used),
				Evidence: map[string]any{"calls": used, "previous_calls": before.of(tool).Deprecated},
			})
		}
	}
	return found, nil
}
