package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

const topTools = 10

// Window is whole hours, from From up to but not including To.
type Window struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Last is the window of some length that ends with the hour that a time is in.
func Last(length time.Duration, until time.Time) Window {
	to := until.UTC().Add(time.Hour - 1).Truncate(time.Hour)
	return Window{to.Add(-length).Truncate(time.Hour), to}
}

func (w Window) before() Window { return Window{w.From.Add(-w.To.Sub(w.From)), w.From} }
func (w Window) args() []any    { return []any{w.From.UnixMicro(), w.To.UnixMicro()} }

// days widens the window to the days that it touches.
func (w Window) days() Window { return Window{w.From.Truncate(day), w.To} }

// Figures are those of a set of calls. Rates are fractions of all calls.
type Figures struct {
	Calls       int64   `json:"calls"`
	Failed      int64   `json:"failed"`
	Empty       int64   `json:"empty"`
	FailureRate float64 `json:"failure_rate"`
	EmptyRate   float64 `json:"empty_rate"`
	P50         float64 `json:"p50_ms"`
	P95         float64 `json:"p95_ms"`
	P99         float64 `json:"p99_ms"`
	Credits     int64   `json:"credits"`
}

func share(part, whole int64) float64 { return float64(part) / float64(max(whole, 1)) }

func figuresOf(s *Stats) Figures {
	return Figures{
		s.Calls, s.Failed, s.Empty, share(s.Failed, s.Calls), share(s.Empty, s.Calls),
		s.Duration.Millis(0.5), s.Duration.Millis(0.95), s.Duration.Millis(0.99), s.Credits,
	}
}

// ToolReport is one tool's figures, or those of all.
type ToolReport struct {
	Tool string `json:"tool,omitempty"`
	Figures
	SupplierP50 float64 `json:"supplier_p50_ms,omitempty"`
	Outcomes    []Count `json:"outcomes,omitempty"`
	Previous    Figures `json:"previous"`
}

// Count is how often something occurred.
type Count struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
}

func mostFirst(counts map[string]int64) []Count {
	list := []Count{}
	for name, count := range counts {
		list = append(list, Count{name, count})
	}
	slices.SortFunc(list, func(a, b Count) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
	return list
}

// Report sets a window against the one before it.
type Report struct {
	Window
	Previous Window       `json:"previous"`
	Total    ToolReport   `json:"total"`
	Tools    []ToolReport `json:"tools"`
	Funnel   Funnel       `json:"funnel"`
	Findings []Finding    `json:"findings"`
	Series   []Point      `json:"-"`
}

// period is a window's stats by tool. The empty name has all tools'.
type period map[string]*Stats

func (p period) of(tool string) *Stats { return cmp.Or(p[tool], &Stats{}) }

// tools are ordered by their calls.
func (p period) tools() []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(p)), func(name string) bool { return name == "" })
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(p[b].Calls, p[a].Calls), cmp.Compare(a, b)) })
	return names
}

func (m Monitor) period(ctx context.Context, w Window) (period, error) {
	p, all := period{}, &Stats{}
	err := m.hours(ctx, w, func(_ time.Time, tool string) *Stats {
		p[tool] = p.of(tool)
		return p[tool]
	})
	for _, stats := range p {
		err = cmp.Or(err, all.merge(stats.encode()))
	}
	p[""] = all
	return p, err
}

func toolReport(tool string, now, before period) ToolReport {
	stats := now.of(tool)
	return ToolReport{tool, figuresOf(stats), stats.Supplier.Millis(0.5), mostFirst(stats.Outcomes), figuresOf(before.of(tool))}
}

// Report covers the ten most called tools, or with a tool named that one alone and no funnel.
func (m Monitor) Report(ctx context.Context, w Window, tool string) (Report, error) {
	now, err := m.period(ctx, w)
	if err != nil {
		return Report{}, err
	}
	before, err := m.period(ctx, w.before())
	if err != nil {
		return Report{}, err
	}
	r := Report{Window: w, Previous: w.before(), Total: toolReport(tool, now, before), Tools: []ToolReport{}}
	if r.Series, err = m.series(ctx, w, tool, r.Total.Calls); err != nil {
		return r, err
	}
	if r.Findings, err = m.findings(ctx, w, now, before); err != nil || tool != "" {
		r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return f.Tool != tool })
		return r, err
	}
	for _, name := range now.tools()[:min(topTools, len(now)-1)] {
		r.Tools = append(r.Tools, toolReport(name, now, before))
	}
	r.Funnel, err = m.funnel(ctx, w, now)
	return r, err
}
