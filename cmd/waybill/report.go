package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/waybill/waybill/internal/console"
	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/replay"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/projections/monitor"
)

type reportCommand struct {
	Format string `env:"-" default:"text" enum:"text,json,html" help:"text, json or html, on standard output."`
	Period days   `env:"-" default:"7d" help:"How long a time to cover, in whole hours. It is set against as long a time before."`
	Until  moment `env:"-" placeholder:"TIME" help:"When it ends, rounded up to the hour. Default: now."`
	logSource
}

func (c reportCommand) Run(ctx context.Context) error {
	if time.Duration(c.Period)%time.Hour != 0 {
		return errors.New("--period must be whole hours, such as 1h or 7d: calls are counted by the hour")
	}
	return c.read(ctx, func(s engine.Storage) error {
		m := monitor.Monitor{DB: s.DB, Log: s.Log}
		if err := projections.NewRunner(monitor.Projection(s.DB, ""), s.Log, s.DB, "report").CatchUp(ctx); err != nil {
			fmt.Fprintln(os.Stderr, "waybill: the latest calls may be missing:", err) // as for a read-only database user
		}
		report, err := m.Report(ctx, monitor.Last(time.Duration(c.Period), cmp.Or(c.Until.Time, time.Now())), "")
		switch {
		case err != nil:
			return err
		case c.Format == "json":
			return printJSON(os.Stdout, report)
		case c.Format == "html":
			return console.WriteReport(os.Stdout, report)
		}
		return printReport(os.Stdout, report)
	})
}

func printReport(w io.Writer, r monitor.Report) error {
	out := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(out, "%s to %s UTC\n\nTOOL\tCALLS\tBEFORE\tP50 MS\tP95 MS\tP99 MS\tFAILED\tEMPTY\tCREDITS\n", r.From.Format(time.DateTime), r.To.Format(time.DateTime))
	for _, t := range append(r.Tools, r.Total) {
		fmt.Fprintf(out, "%s\t%d\t%d\t%.1f\t%.1f\t%.1f\t%.1f%%\t%.1f%%\t%d\n",
			cmp.Or(t.Tool, "all tools"), t.Calls, t.Previous.Calls, t.P50, t.P95, t.P99, t.FailureRate*100, t.EmptyRate*100, t.Credits)
	}
	fmt.Fprintln(out, "\nFunnel")
	for _, stage := range r.Funnel.Stages {
		fmt.Fprintf(out, "  %s\t%d\n", stage.Name, stage.Count)
	}
	for _, loss := range r.Funnel.Losses {
		fmt.Fprintf(out, "  lost, %s\t%d\n", loss.Name, loss.Count)
	}
	for _, m := range r.Funnel.Money {
		fmt.Fprintf(out, "  revenue\t%s %s\n  margin\t%s %[2]s\n", m.Revenue, m.Currency, m.Margin)
	}
	fmt.Fprintf(out, "\nFindings: %d\n", len(r.Findings))
	for _, f := range r.Findings {
		fmt.Fprintf(out, "  %s: %s\n    calls: %s\n", f.Kind, replay.Printable(f.Summary), replay.Printable(strings.Join(f.Examples, " ")))
	}
	return out.Flush()
}
