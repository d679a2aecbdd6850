package stripedoor

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

func (*Door) createCustomer(r *http.Request) (object, error) {
	return object{"object": "customer", "id": cards.CustomerID(cmp.Or(r.Header.Get("Idempotency-Key"), rand.Text()))}, nil
}

func (d *Door) listCards(r *http.Request) (object, error) {
	saved, err := d.processor.Cards(r.Context(), r.PathValue("id"))
	objects := []object{}
	for _, card := range saved {
		objects = append(objects, object{"object": "payment_method", "id": card.ID, "type": "card", "customer": r.PathValue("id"), "card": object{
			"brand": card.Brand, "last4": card.Last4, "exp_month": card.ExpMonth, "exp_year": card.ExpYear,
		}})
	}
	return listObject(r, objects, maxPageSize), err
}

// createIntent takes the ledger's booking id from the description's last word.
func (d *Door) createIntent(r *http.Request) (object, error) {
	f := &form{Request: r}
	f.check(r.Form.Get("capture_method") == "manual", "capture_method", "the sandbox takes only manual")
	f.check(r.Form.Has("customer") && r.Form.Has("payment_method"), "payment_method", "the sandbox takes only a customer's saved card")
	description := f.text("description", 1000)
	terms := cards.Terms{
		BookingID: description[strings.LastIndex(description, " ")+1:], Customer: r.Form.Get("customer"), SavedCard: r.Form.Get("payment_method"),
		Lines:     []ports.CheckoutLine{{Name: description, Amount: f.amount("amount", money.Money{Currency: r.Form.Get("currency")})}},
		ReturnURL: d.world.PublicURL, ExpiresAt: d.world.Now().Add(limits.MaxLife), IntentMetadata: f.metadata("metadata"),
	}
	if f.err != nil {
		return nil, f.err
	}
	s, err := d.processor.Create(r.Context(), "", terms)
	return answerIntent(r, s, err)
}

func (d *Door) confirmIntent(r *http.Request) (object, error) {
	if r.Form.Get("off_session") != "true" {
		return nil, invalid("off_session", "the sandbox takes only true")
	}
	s, err := d.processor.Charge(r.Context(), r.PathValue("id"))
	if errors.Is(err, cards.ErrAuthentication) {
		return nil, problem{status: http.StatusPaymentRequired, Type: "card_error", Code: "authentication_required", Message: "The card needs authentication."}
	}
	return answerIntent(r, s, err)
}
