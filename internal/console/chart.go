package console

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/waybill/waybill/projections/monitor"
)

// chart is columns over time. Each has a part that is drawn over its whole.
type chart struct {
	Top         string
	Whole, Part string
	Warn        bool
	From, To    time.Time
	Columns     []column
}

// column has heights in percent.
type column struct {
	Whole, Part float64
	Label       string
}

func volumeChart(series []monitor.Point) chart {
	c := plot(series, func(p monitor.Point) (float64, float64) { return float64(p.Calls), float64(p.Failed) },
		func(calls float64) string { return humanize.Comma(int64(calls)) })
	c.Whole, c.Part, c.Warn = "calls", "failed", true
	return c
}

func latencyChart(series []monitor.Point) chart {
	c := plot(series, func(p monitor.Point) (float64, float64) { return p.P95, p.P50 }, millis)
	c.Whole, c.Part = "p95", "p50"
	return c
}

// plot needs at least one point.
func plot(series []monitor.Point, values func(monitor.Point) (whole, part float64), format func(float64) string) chart {
	top := 0.001
	for _, p := range series {
		whole, _ := values(p)
		top = max(top, whole)
	}
	c := chart{Top: format(top), From: series[0].From, To: series[len(series)-1].From}
	for _, p := range series {
		whole, part := values(p)
		c.Columns = append(c.Columns, column{whole * 100 / top, part * 100 / top, fmt.Sprintf("%s: %s, %s", p.From.Format(time.DateTime), format(whole), format(part))})
	}
	return c
}
