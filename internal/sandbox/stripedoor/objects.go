package stripedoor

import (
	"net/http"
	"strings"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/internal/stripe/limits"
)

const apiVersion = "2023-10-16"

// object is JSON on its way out. None holds the payer's details, because replies are stored.
type object map[string]any

func newObject(s *cards.Session, kind, id string, metadata map[string]string, fields object) object {
	if metadata == nil {
		metadata = map[string]string{}
	}
	fields["object"], fields["id"], fields["metadata"] = kind, id, metadata
	fields["livemode"], fields["currency"] = false, strings.ToLower(s.Total.Currency)
	return fields
}

func listObject(r *http.Request, objects []object, size int) object {
	return object{"object": "list", "url": r.URL.Path, "data": objects[:min(size, len(objects))], "has_more": len(objects) > size}
}

// units cannot fail on an amount that the processor took, and gives zero for none.
func units(amount money.Money) int64 {
	n, _ := limits.Units(amount)
	return n
}

func (d *Door) sessionObject(s *cards.Session) object {
	session := newObject(s, "checkout.session", s.ID, s.Metadata, object{
		"amount_total": units(s.Total), "client_reference_id": s.BookingID, "mode": "payment", "success_url": s.ReturnURL,
		"created": s.CreatedAt.Unix(), "expires_at": s.ExpiresAt.Unix(),
		"status": "complete", "payment_status": "unpaid", "payment_intent": nil, "customer": nil, "url": nil,
	})
	if s.IntentID() != "" {
		session["payment_intent"] = s.IntentID()
	}
	switch s.State {
	case payment.Open:
		session["status"], session["url"] = "open", d.processor.URL(s.ID)
	case payment.Expired:
		session["status"] = "expired"
	case payment.Captured:
		session["payment_status"] = "paid"
	}
	return session
}

func intentObject(s *cards.Session, withCharge bool) object {
	charge := chargeObject(s)
	intent := newObject(s, "payment_intent", s.IntentID(), s.IntentMetadata, object{
		"amount": units(s.Total), "amount_capturable": 0, "amount_received": units(s.Captured), "capture_method": "manual",
		"created": s.SubmittedAt.Unix(), "latest_charge": charge["id"], "cancellation_reason": nil,
	})
	if withCharge {
		intent["latest_charge"] = charge
	}
	switch {
	case s.State == payment.Open && s.SavedCard != "":
		intent["status"], intent["latest_charge"] = "requires_confirmation", nil
	case s.State == payment.Open:
		intent["status"] = "requires_payment_method"
		intent["last_payment_error"] = problem{Type: "card_error", Code: "card_declined", Message: "Your card was declined."}
	case s.State == payment.Held:
		intent["status"], intent["amount_capturable"] = "requires_capture", units(s.Total)
	case s.State == payment.Captured:
		intent["status"] = "succeeded"
	case s.State == payment.Released && !s.Lapsed:
		intent["status"], intent["cancellation_reason"] = "canceled", "abandoned"
	default:
		intent["status"], intent["cancellation_reason"] = "canceled", "automatic"
	}
	return intent
}

func chargeObject(s *cards.Session) object {
	if s.AuthorizedAt.IsZero() {
		return newObject(s, "charge", s.Name("ch_declined"), s.IntentMetadata, object{
			"amount": units(s.Total), "created": s.SubmittedAt.Unix(), "payment_intent": s.IntentID(),
			"status": "failed", "paid": false, "failure_code": "card_declined",
		})
	}
	refunded := s.Refunded().Plus(uncaptured(s))
	return newObject(s, "charge", s.Name("ch_"), s.IntentMetadata, object{
		"amount": units(s.Total), "created": s.AuthorizedAt.Unix(), "payment_intent": s.IntentID(),
		"status": "succeeded", "paid": true, "disputed": s.Disputed,
		"captured": s.State == payment.Captured, "amount_captured": units(s.Captured),
		"refunded": refunded == s.Total, "amount_refunded": units(refunded),
		"payment_method_details": object{"type": "card", "card": object{
			"brand": "visa", "last4": s.Card[len(s.Card)-4:], "capture_before": s.HoldUntil().Unix(),
		}},
	})
}

// uncaptured is the part of a hold that was given up. This API version calls it refunded.
func uncaptured(s *cards.Session) money.Money {
	if s.State != payment.Captured && s.State != payment.Released {
		return s.Total.Zero()
	}
	return s.Total.Minus(s.Captured)
}

// allRefunds starts with the Refund that Stripe makes by itself for an uncaptured amount.
func allRefunds(s *cards.Session) []cards.Refund {
	if uncaptured(s).Minor == 0 {
		return s.Refunds
	}
	automatic := payment.Refund{ID: s.Name("re_"), State: payment.RefundSucceeded}
	return append([]cards.Refund{{Refund: automatic, Amount: uncaptured(s), CreatedAt: s.AuthorizedAt}}, s.Refunds...)
}

func refundObject(s *cards.Session, refund cards.Refund) object {
	return newObject(s, "refund", refund.ID, refund.Metadata, object{
		"amount": units(refund.Amount), "created": refund.CreatedAt.Unix(), "status": refund.State,
		"charge": s.Name("ch_"), "payment_intent": s.IntentID(),
	})
}

func disputeObject(s *cards.Session) object {
	return newObject(s, "dispute", s.Name("du_"), nil, object{
		"amount": units(s.Captured), "charge": s.Name("ch_"), "payment_intent": s.IntentID(),
		"status": "needs_response", "reason": "fraudulent", "is_charge_refundable": false,
	})
}
