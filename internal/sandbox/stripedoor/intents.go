package stripedoor

import (
	"net/http"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/sandbox/cards"
)

var cancellationReasons = []string{"", "abandoned", "duplicate", "fraudulent", "requested_by_customer"}

// submitted finds the session of a PaymentIntent, which exists only once a card has been tried.
func (d *Door) submitted(r *http.Request, intentID string) (*cards.Session, error) {
	s, err := d.processor.Get(r.Context(), cards.SessionID(intentID))
	if err == nil && s.IntentID() == "" {
		return nil, cards.ErrNotFound
	}
	return s, err
}

func answerIntent(r *http.Request, s *cards.Session, err error) (object, error) {
	if err != nil {
		return nil, wrongState(err, "payment_intent_unexpected_state")
	}
	return intentObject(s, expands(r, "latest_charge")), nil
}

func (d *Door) getIntent(r *http.Request) (object, error) {
	s, err := d.submitted(r, r.PathValue("id"))
	return answerIntent(r, s, err)
}

func (d *Door) captureIntent(r *http.Request) (object, error) {
	s, err := d.submitted(r, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	f := &form{Request: r}
	amount := f.amount("amount_to_capture", s.Total)
	if f.err != nil {
		return nil, f.err
	}
	s, err = d.processor.Capture(r.Context(), s.IntentID(), amount)
	return answerIntent(r, s, err)
}

func (d *Door) cancelIntent(r *http.Request) (object, error) {
	if !slices.Contains(cancellationReasons, r.Form.Get("cancellation_reason")) {
		return nil, invalid("cancellation_reason", "must be abandoned, duplicate, fraudulent or requested_by_customer")
	}
	s, err := d.submitted(r, r.PathValue("id"))
	if err == nil && s.SavedCard != "" && s.State == payment.Open { // Checkout's own can only be expired
		s, err = d.processor.Expire(r.Context(), s.ID)
	} else if err == nil {
		s, err = d.processor.Release(r.Context(), s.IntentID())
	}
	return answerIntent(r, s, err)
}

func (d *Door) createRefund(r *http.Request) (object, error) {
	s, err := d.submitted(r, r.Form.Get("payment_intent"))
	if err != nil {
		return nil, err
	}
	f := &form{Request: r}
	refund := cards.Refund{Amount: f.amount("amount", s.Captured.Minus(s.Refunded())), Metadata: f.metadata("metadata")}
	if f.err != nil {
		return nil, f.err
	}
	if s, err = d.processor.Refund(r.Context(), s.IntentID(), refund); err != nil {
		return nil, err
	}
	return refundObject(s, s.Refunds[len(s.Refunds)-1]), nil
}

func (d *Door) listRefunds(r *http.Request) (object, error) {
	f := &form{Request: r}
	size, from := f.pageSize(), f.integer("created[gte]", 0)
	if f.err != nil {
		return nil, f.err
	}
	sessions, err := d.refunded(r)
	if err != nil {
		return nil, err
	}
	objects := []object{}
	for _, s := range sessions {
		for _, refund := range slices.Backward(allRefunds(s)) {
			if refund.ID == r.Form.Get("starting_after") {
				objects = objects[:0]
			} else if from == 0 || refund.CreatedAt.Unix() >= from {
				objects = append(objects, refundObject(s, refund))
			}
		}
	}
	return listObject(r, objects, size), nil
}

// refunded are the sessions whose refunds a request asks for: one payment's, or all.
func (d *Door) refunded(r *http.Request) ([]*cards.Session, error) {
	if !r.Form.Has("payment_intent") {
		return d.processor.Since(r.Context(), time.Time{})
	}
	s, err := d.submitted(r, r.Form.Get("payment_intent"))
	return []*cards.Session{s}, err
}

func (d *Door) listIntents(r *http.Request) (object, error) {
	f := &form{Request: r}
	size, from, after := f.pageSize(), f.integer("created[gte]", 0), r.Form.Get("starting_after")
	if f.err != nil {
		return nil, f.err
	}
	sessions, err := d.processor.Since(r.Context(), time.Unix(from, 0))
	objects := []object{}
	for _, s := range sessions {
		if id := s.IntentID(); id != "" && (after == "" || id < after) && len(objects) <= size {
			objects = append(objects, intentObject(s, false))
		}
	}
	return listObject(r, objects, size), err
}
