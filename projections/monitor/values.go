package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// A value stands out if it goes wrong this many times as often as the rest, and this much more often.
const (
	valueFactor = 3
	valuePoints = 0.15
	// Suspects have a day on which they went wrong at least this often, and this many times.
	suspectRate, suspectCalls = 0.15, 2
	maxSuspects               = 300
)

type suspect struct {
	tool, value, example string
	calls, bad           int64
	restCalls, restBad   int64
}

func (s suspect) rate() float64 { return share(s.bad, s.calls) }

// failingValues finds the arguments with which a tool fails, or finds nothing, far more than otherwise.
func (m Monitor) failingValues(ctx context.Context, w Window, _, _ period) ([]Finding, error) {
	suspects, err := sqldb.Collect(ctx, m.DB, func(s *suspect) []any { return []any{&s.tool, &s.value} },
		fmt.Sprintf(`SELECT tool, value FROM call_values WHERE bad > 0 AND at >= $1 AND at < $2 AND bad >= calls * %v AND value <> ''
		GROUP BY tool, value HAVING sum(bad) >= %d ORDER BY sum(bad) DESC, tool, value LIMIT %d`, suspectRate, suspectCalls, maxSuspects), w.days().args()...)
	if err != nil {
		return nil, err
	}
	var standing []suspect
	for _, s := range suspects {
		all := suspect{tool: s.tool}
		if err := cmp.Or(m.sum(ctx, w, &s), m.sum(ctx, w, &all)); err != nil {
			return nil, err
		}
		s.restCalls, s.restBad = all.calls-s.calls, all.bad-s.bad
		if rest := share(s.restBad, s.restCalls); s.rate() >= valueFactor*rest && s.rate() >= rest+valuePoints && differs(s.bad, s.calls, s.restBad, s.restCalls) {
			standing = append(standing, s)
		}
	}
	var found []Finding
	for _, s := range standing {
		if slices.ContainsFunc(standing, func(other suspect) bool { return other.explains(s) }) {
			continue
		}
		found = append(found, Finding{
			Kind: "failing_argument", Tool: s.tool, Examples: []string{s.example},
			Summary: fmt.Sprintf("%s with %s fails or finds nothing in %.0f%% of %d calls, against %.1f%% of the rest.",
				s.tool, s.value, 100*s.rate(), s.calls, 100*share(s.restBad, s.restCalls)),
			Evidence: map[string]any{"arguments": s.value, "calls": s.calls, "bad": s.bad, "other_calls": s.restCalls, "other_bad": s.restBad},
		})
	}
	return found, nil
}

// explains reports that another suspect says the same thing less well: it is a pair that does no
// worse than this value alone, or a value nearly all of whose trouble is in this pair.
func (s suspect) explains(other suspect) bool {
	within := func(value, pair suspect) bool {
		return value.tool == pair.tool && value.value != pair.value && slices.Contains(strings.Split(pair.value, pairSeparator), value.value)
	}
	onlyInPair := func(value, pair suspect) bool {
		return !differs(value.bad-pair.bad, value.calls-pair.calls, value.restBad, value.restCalls) && pair.calls < value.calls
	}
	return within(s, other) && !onlyInPair(s, other) || within(other, s) && onlyInPair(other, s)
}

func (m Monitor) sum(ctx context.Context, w Window, s *suspect) error {
	return m.DB.QueryRow(ctx, `SELECT coalesce(sum(calls), 0), coalesce(sum(bad), 0), coalesce(max(example), '') FROM call_values
		WHERE at >= $1 AND at < $2 AND tool = $3 AND value = $4`, append(w.days().args(), s.tool, s.value)...).Scan(&s.calls, &s.bad, &s.example)
}
