package stripedoor

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

// createSession takes the ledger's booking id from client_reference_id. It keeps no email address.
func (d *Door) createSession(r *http.Request) (object, error) {
	f := &form{Request: r}
	f.check(r.Form.Get("mode") == "payment", "mode", "the sandbox takes only payment")
	f.check(r.Form.Get("payment_intent_data[capture_method]") == "manual", "payment_intent_data[capture_method]", "the sandbox takes only manual")
	f.check(!r.Form.Has("customer") || !r.Form.Has("customer_email"), "customer_email", "cannot be given with customer")
	f.check(r.Form.Has("customer") == (r.Form.Get("payment_intent_data[setup_future_usage]") == "off_session"), "customer", "the sandbox takes one only to save the card")
	f.check(r.Form.Has("success_url"), "success_url", "is needed")
	terms := cards.Terms{
		BookingID:      f.text("client_reference_id", 200),
		Customer:       r.Form.Get("customer"),
		Note:           f.text("custom_text[submit][message]", 1200),
		ReturnURL:      f.text("success_url", 5000),
		ExpiresAt:      time.Unix(f.integer("expires_at", d.world.Now().Add(limits.MaxLife).Unix()), 0).UTC(),
		Metadata:       f.metadata("metadata"),
		IntentMetadata: f.metadata("payment_intent_data[metadata]"),
	}
	for i := 0; ; i++ {
		item := fmt.Sprintf("line_items[%d]", i)
		if !r.Form.Has(item + "[price_data][unit_amount]") {
			break
		}
		f.check(r.Form.Get(item+"[quantity]") == "1", item+"[quantity]", "the sandbox takes only 1")
		terms.Lines = append(terms.Lines, ports.CheckoutLine{
			Name:   f.text(item+"[price_data][product_data][name]", 250),
			Amount: f.amount(item+"[price_data][unit_amount]", money.Money{Currency: r.Form.Get(item + "[price_data][currency]")}),
		})
	}
	if f.err != nil {
		return nil, f.err
	}
	if email := r.Form.Get("customer_email"); r.Form.Has("customer_email") && !strings.Contains(email, "@") {
		return nil, problem{Code: "email_invalid", Param: "customer_email", Message: "Invalid email address: " + email}
	}
	s, err := d.processor.Create(r.Context(), "", terms)
	return d.answerSession(r, s, err)
}

func (d *Door) getSession(r *http.Request) (object, error) {
	s, err := d.processor.Get(r.Context(), r.PathValue("id"))
	return d.answerSession(r, s, err)
}

func (d *Door) expireSession(r *http.Request) (object, error) {
	s, err := d.processor.Expire(r.Context(), r.PathValue("id"))
	return d.answerSession(r, s, err)
}

func (d *Door) answerSession(r *http.Request, s *cards.Session, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	session := d.sessionObject(s)
	if s.IntentID() != "" && expands(r, "payment_intent") {
		session["payment_intent"] = intentObject(s, expands(r, "payment_intent.latest_charge"))
	}
	return session, nil
}

func (d *Door) listSessions(r *http.Request) (object, error) {
	f := &form{Request: r}
	size, from, to := f.pageSize(), f.integer("created[gte]", 0), f.integer("created[lte]", d.world.Now().Unix())
	if f.err != nil {
		return nil, f.err
	}
	sessions, err := d.processor.List(r.Context(), time.Unix(from, 0), time.Unix(to+1, 0), r.Form.Get("starting_after"), size+1)
	objects := []object{}
	for _, s := range sessions {
		objects = append(objects, d.sessionObject(s))
	}
	return listObject(r, objects, size), err
}
