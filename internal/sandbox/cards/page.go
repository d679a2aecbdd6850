package cards

import (
	_ "embed"
	"errors"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/waybill/waybill/domain/payment"
)

const (
	payPath      = "/sandbox/pay/"
	maxFormBytes = 4096
	// webhookWait is how long Stripe holds the payer back for the merchant's webhook.
	webhookWait = 10 * time.Second
)

// The numbers are those that do the same in Stripe's test mode.
const (
	decliningCard      = "4000000000000002"
	disputedCard       = "4000000000000259"
	slowRefundCard     = "4000000000007726"
	failingRefundCard  = "4000000000005126"
	authenticatingCard = "4000002760003184"
)

type testCard struct{ Number, Does string }

var testCards = []testCard{
	{"4242424242424242", "Pays"},
	{decliningCard, "Is declined"},
	{disputedCard, "Pays, then is disputed"},
	{slowRefundCard, "Pays; refunds stay pending"},
	{failingRefundCard, "Pays; refunds fail later"},
	{authenticatingCard, "Pays here; once saved, needs authentication"},
}

//go:embed page.html
var pageSource string

var page = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pageSource)) })

// Mount serves the payment page, and under it the controls that play the bank.
func (p *Processor) Mount(mux *http.ServeMux) {
	mux.HandleFunc("GET "+payPath+"{id}", func(w http.ResponseWriter, r *http.Request) { p.show(w, r, http.StatusOK, "") })
	mux.HandleFunc("POST "+payPath+"{id}", p.pay)
	mux.HandleFunc("POST "+payPath+"{id}/lapse", p.control(func(s *Session) (Change, error) {
		s.Lapsed = true
		return Lapsed, s.move(payment.Held, payment.Released)
	}))
	mux.HandleFunc("POST "+payPath+"{id}/dispute", p.control(func(s *Session) (Change, error) {
		s.Disputed = true
		return Disputed, s.move(payment.Captured, payment.Captured)
	}))
	mux.HandleFunc("POST "+payPath+"{id}/settle-refunds", p.control((*Session).settleRefunds))
}

func (p *Processor) pay(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	card := strings.ReplaceAll(r.PostFormValue("card"), " ", "")
	if !slices.ContainsFunc(testCards, func(c testCard) bool { return c.Number == card }) {
		p.show(w, r, http.StatusBadRequest, "That is not a test card. Use one from the list below.")
		return
	}
	s, err := p.updateAndWait(r, func(s *Session) (Change, error) {
		if s.SavedCard != "" {
			return unchanged, ErrNotFound
		}
		change, err := s.submit(card, p.config.Now().UTC())
		if change == Authorized && s.Customer != "" {
			err = p.saveCard(r.Context(), s.Customer, card)
		}
		return change, err
	})
	switch {
	case errors.Is(err, ErrWrongState):
		p.show(w, r, http.StatusConflict, "")
	case err != nil:
		p.fail(w, err)
	case s.State == payment.Open:
		p.show(w, r, http.StatusPaymentRequired, "Your card was declined. Try another card.")
	default:
		http.Redirect(w, r, s.ReturnURL, http.StatusSeeOther)
	}
}

func (p *Processor) control(edit func(*Session) (Change, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if _, err := p.updateAndWait(r, edit); err != nil {
			p.fail(w, err)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

func (p *Processor) updateAndWait(r *http.Request, edit func(*Session) (Change, error)) (*Session, error) {
	s, tried, err := p.update(r.Context(), r.PathValue("id"), edit)
	if err != nil {
		return nil, err
	}
	select {
	case <-tried:
	case <-time.After(webhookWait):
	case <-r.Context().Done():
	}
	return s, nil
}

func (p *Processor) show(w http.ResponseWriter, r *http.Request, status int, problem string) {
	s, err := p.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		p.fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	if err := page().Execute(w, map[string]any{"Session": s, "Problem": problem, "Cards": testCards}); err != nil {
		p.config.Log.Warn("sandbox payment page not sent", "error", err)
	}
}

func (p *Processor) fail(w http.ResponseWriter, err error) {
	switch {
	case errors.Is(err, ErrNotFound):
		http.Error(w, "The sandbox has no such checkout. Check the link.", http.StatusNotFound)
	case errors.Is(err, ErrWrongState):
		http.Error(w, err.Error(), http.StatusConflict)
	default:
		p.config.Log.Error("sandbox payment failed", "error", err)
		http.Error(w, "The sandbox could not reach its database. See its log.", http.StatusInternalServerError)
	}
}
