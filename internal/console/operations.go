package console

import (
	"net/http"
	"strings"

	"github.com/waybill/waybill/internal/recovery"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/tools/consent"
)

const flaggedShown = 50

func (c Console) attention(r *http.Request, p *page) error {
	flagged, next, err := c.Lists.Attention(r.Context(), r.FormValue("cursor"), flaggedShown)
	if err != nil {
		return err
	}
	unknown, err := recovery.UnknownPayments(r.Context(), c.Lists.DB)
	p.show("attention", "Needs attention", map[string]any{"Bookings": flagged, "Next": next, "Unknown": unknown})
	return err
}

func (c Console) booking(r *http.Request, p *page) error {
	b, timeline, err := c.Streams.Timeline(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	if b.Revision == 0 {
		return problem{http.StatusNotFound, "No booking has that id."}
	}
	p.show("booking", "Booking", map[string]any{"Books": projections.ViewBooks(b), "Timeline": timeline, "Form": r.PostForm})
	return nil
}

// filled has those of a form's fields that are not blank.
func filled(r *http.Request, names ...string) map[string]any {
	arguments := map[string]any{}
	for _, name := range names {
		if value := strings.TrimSpace(r.PostFormValue(name)); value != "" {
			arguments[name] = value
		}
	}
	return arguments
}

func (c Console) resolve(r *http.Request, p *page) error {
	arguments := filled(r, "action", "note", "item_id", "reference", "supplier_order_id", "amount")
	arguments["booking_id"] = r.PathValue("id")
	ok, err := c.act(r, p, "booking_resolve", arguments, nil)
	if ok || err != nil {
		p.backIf(ok, r)
		return err
	}
	return c.booking(r, p)
}

// backIf sends the visitor to the page that they posted from, so that reloading posts nothing.
func (p *page) backIf(done bool, r *http.Request) {
	if done {
		p.redirect = r.URL.EscapedPath()
	}
}

func (c Console) approvals(r *http.Request, p *page) error {
	var list consent.ListResult
	_, err := c.act(r, p, "approvals_list", struct{}{}, &list)
	p.show("approvals", "Approvals", list)
	return err
}

func (c Console) decide(r *http.Request, p *page) error {
	tool, arguments := "approval_decide", filled(r, "approval_id", "decision")
	if r.PostForm.Has("automatic") {
		tool, arguments = "approval_automate", filled(r, "tool", "argument", "value")
		arguments["automatic"] = r.PostFormValue("automatic") == "true"
	}
	ok, err := c.act(r, p, tool, arguments, nil)
	if ok || err != nil {
		p.backIf(ok, r)
		return err
	}
	r.PostForm.Del("key")
	return c.approvals(r, p)
}
