package console

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/projections/monitor"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools/calls"
)

const (
	callsShown        = 50
	conversationShown = 500
	// catchUpPatience lets a page show the latest calls, and still open behind a long backlog.
	catchUpPatience = 100 * time.Millisecond
)

type reportView struct {
	monitor.Report
	Days string

	Spec      *toolbus.Spec
	Callable  bool
	Arguments string
	Answer    *toolbus.Result
}

func (c Console) freshen(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, catchUpPatience)
	defer cancel()
	_ = c.CatchUp(ctx) // the page then shows what there is
}

func (c Console) report(r *http.Request, tool string) (view reportView, err error) {
	days, err := strconv.Atoi(r.FormValue("days"))
	if err != nil || days < 1 || days > 35 {
		days = 7
	}
	c.freshen(r.Context())
	view.Days = strconv.Itoa(days)
	view.Report, err = c.Monitor.Report(r.Context(), monitor.Last(time.Duration(days)*24*time.Hour, time.Now()), tool)
	return view, err
}

func (c Console) overview(r *http.Request, p *page) error {
	view, err := c.report(r, "")
	p.show("overview", "Overview", view)
	return err
}

func (c Console) tool(r *http.Request, p *page) error {
	name := r.PathValue("name")
	view, err := c.report(r, name)
	if h := c.Registry.Lookup(name); h != nil {
		view.Spec, view.Callable = &h.Spec, h.Spec.VisibleTo(p.Caller, "")
	} else if err == nil && view.Total.Calls == 0 {
		return problem{http.StatusNotFound, "No tool has that name. The registry lists them all."}
	}
	view.Arguments = r.PostFormValue("arguments")
	p.show("tool", name, &view)
	return err
}

func (c Console) try(r *http.Request, p *page) error {
	result, err := toolbus.NewClient(c.Bus, p.token).Call(r.Context(), r.PathValue("name"), r.PostFormValue("arguments"),
		toolbus.WithIdempotencyKey(r.PostFormValue("key")))
	if err != nil {
		return problem{http.StatusBadRequest, "The call was not made: " + err.Error()}
	}
	if err := c.tool(r, p); err != nil {
		return err
	}
	p.Data.(*reportView).Answer = &result
	return nil
}

func (c Console) registry(_ *http.Request, p *page) error {
	specs := slices.Clone(c.Registry.Specs())
	slices.SortStableFunc(specs, func(a, b toolbus.Spec) int { return strings.Compare(a.Domain, b.Domain) })
	p.show("registry", "Registry", specs)
	return nil
}

type callsView struct {
	monitor.Filter
	Records []monitor.Record
	Older   string
	Tools   []toolbus.Spec
}

func (c Console) calls(r *http.Request, p *page) (err error) {
	field := func(name string) string { return strings.TrimSpace(r.FormValue(name)) }
	if id := field("id"); id != "" {
		p.redirect = "/console/calls/" + url.PathEscape(id)
		if strings.HasPrefix(id, "bkg_") {
			p.redirect = "/console/bookings/" + url.PathEscape(id)
		}
		return nil
	}
	view := callsView{Tools: c.Registry.Specs(), Filter: monitor.Filter{
		Tool: field("tool"), User: field("user"), Conversation: field("conversation"), Outcome: field("outcome"), Limit: callsShown,
	}}
	if before := field("before"); before != "" {
		if view.Before, err = time.Parse(time.RFC3339Nano, before); err != nil {
			return problem{http.StatusBadRequest, "before must be a time such as 2030-05-01T12:00:00Z."}
		}
	}
	c.freshen(r.Context())
	if view.Records, err = c.Monitor.Calls(r.Context(), view.Filter); len(view.Records) == callsShown {
		query := r.URL.Query()
		query.Set("before", view.Records[callsShown-1].At.UTC().Format(time.RFC3339Nano))
		view.Older = "/console/calls?" + query.Encode()
	}
	p.show("calls", "Calls", view)
	return err
}

func (c Console) conversation(r *http.Request, p *page) error {
	c.freshen(r.Context())
	filter := monitor.Filter{Conversation: r.PathValue("id"), Limit: conversationShown}
	if filter.Conversation == "" {
		return problem{http.StatusNotFound, "Pick a conversation from the list of calls."}
	}
	records, err := c.Monitor.Calls(r.Context(), filter)
	slices.Reverse(records)
	p.show("conversation", "Conversation", callsView{Filter: filter, Records: records})
	return err
}

type callView struct {
	// Records has one for each time that the call was delivered.
	Records []monitor.Record
	Opened  *calls.Result
}

func (c Console) call(r *http.Request, p *page) error {
	c.freshen(r.Context())
	records, err := c.Monitor.Calls(r.Context(), monitor.Filter{CallID: r.PathValue("id"), Limit: callsShown})
	if err == nil && len(records) == 0 {
		return problem{http.StatusNotFound, "No call has that id. Records are kept for the retention period."}
	}
	p.show("call", "Call", &callView{Records: records})
	return err
}

func (c Console) openCall(r *http.Request, p *page) error {
	if err := c.call(r, p); err != nil {
		return err
	}
	var opened calls.Result
	ok, err := c.act(r, p, "call_inspect", calls.Input{CallID: r.PathValue("id"), UserID: r.PostFormValue("user")}, &opened)
	if ok {
		p.Data.(*callView).Opened = &opened
	}
	return err
}
