package monitor

import (
	"context"
	"fmt"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// A drift is half as much again, at least noticeable milliseconds, and significant.
const (
	driftFactor     = 1.5
	noticeable      = 25
	driftNeedsCalls = 20
	// driftSample bounds the calls that are compared at each end of a window.
	driftSample = 300
)

// drifts compares each tool with the window before. Without one, it compares the window's last
// calls with its first.
func (m Monitor) drifts(ctx context.Context, w Window, now, before period) (found []Finding, err error) {
	for _, tool := range now.tools() {
		is, was, since := now.of(tool), before.of(tool), "the period before"
		if was.Calls < driftNeedsCalls && is.Calls >= 2*driftNeedsCalls {
			sample := min(max(is.Calls/3, driftNeedsCalls), driftSample)
			if was, err = m.end(ctx, w, tool, "ASC", sample); err == nil {
				is, err = m.end(ctx, w, tool, "DESC", sample)
			}
			if since = "its first calls"; err != nil {
				return nil, err
			}
		}
		subject, measure := "The supplier behind "+tool, "supplier"
		quantile, drifted := drift(is.Supplier, was.Supplier)
		later, earlier := is.Supplier, was.Supplier
		if !drifted {
			subject, measure, later, earlier = tool, "tool", is.Duration, was.Duration
			quantile, drifted = drift(later, earlier)
		}
		if drifted {
			found = append(found, Finding{
				Kind: "latency_drift", Tool: tool,
				Summary: fmt.Sprintf("%s is slower than in %s: p%.0f went from %.0f ms to %.0f ms.", subject, since, 100*quantile, earlier.Millis(quantile), later.Millis(quantile)),
				Evidence: map[string]any{
					"of": measure, "quantile": quantile, "ms": later.Millis(quantile), "previous_ms": earlier.Millis(quantile),
					"calls": later.Count(), "previous_calls": earlier.Count(),
				},
			})
		}
	}
	return found, nil
}

func drift(later, earlier Histogram) (quantile float64, drifted bool) {
	for _, quantile := range []float64{0.5, 0.95} {
		is, was := later.Millis(quantile), earlier.Millis(quantile)
		between := (is + was) / 2
		if is >= driftFactor*was && is-was >= noticeable && differs(later.Above(between), later.Count(), earlier.Above(between), earlier.Count()) {
			return quantile, true
		}
	}
	return 0, false
}

// end sums up a tool's first or last calls.
func (m Monitor) end(ctx context.Context, w Window, tool, order string, count int64) (*Stats, error) {
	var stats Stats
	err := m.DB.Query(ctx, func(row sqldb.Row) error {
		var call eventlog.Call
		err := row.Scan(&call.DurationMicros, &call.SupplierMicros)
		stats.observe(&call)
		return err
	}, `SELECT duration, supplier FROM calls WHERE at >= $1 AND at < $2 AND tool = $3 ORDER BY at `+order+` LIMIT $4`, append(w.args(), tool, count)...)
	return &stats, err
}
