package trips

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/waybill/waybill/domain/approval"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/trip"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var paymentMethodsList = toolbus.Tool[struct{}, CardsResult]{
	Name: "payment_methods_list",
	Description: "List the cards that this traveler has saved, by brand and last four digits. " +
		"Use it when they want to pay without a payment page. Do not ask for a card's number: a card is saved by paying with book's save_card.",
	Domain: toolbus.DomainManagement, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: 5 * time.Second, Cost: 1,
	Keywords: "credit card on file wallet",
}

// CardsResult is the result of payment_methods_list.
type CardsResult struct {
	Cards  []payment.Card `json:"payment_methods"`
	Reason string         `json:"reason,omitempty" doc:"Why there are none."`
	tools.Closing
}

func (t trips) listCards(ctx context.Context, call *toolbus.Call, _ struct{}) (CardsResult, error) {
	_, cards, err := t.cards(ctx, call)
	if err != nil || len(cards) > 0 {
		return CardsResult{Cards: cards, Closing: t.Close("Set the trip's payment_type to saved_card, then give book create.payment_method_id.")}, err
	}
	call.MarkEmpty("no_cards")
	return CardsResult{Reason: "This traveler has saved no card.", Closing: t.Close("If they want to, book with create.save_card.")}, nil
}

// cards come from the user's own customer alone, which no argument can name.
func (t trips) cards(ctx context.Context, call *toolbus.Call) (customer string, cards []payment.Card, err error) {
	id, err := t.UserStream(ctx, call)
	if err != nil {
		return "", nil, err
	}
	wallet, err := t.Wallets.Load(ctx, id)
	if err != nil || wallet.Revision == 0 {
		return "", nil, err
	}
	defer call.AskSupplier()()
	if cards, err = t.Process.Payments.Cards(ctx, wallet.State.CustomerID); err != nil {
		err = t.SupplierFailed(ctx, call, "payment", err)
	}
	return wallet.State.CustomerID, cards, err
}

// customer makes the user's customer if they have none. Of two made at once, one stays unused.
func (t trips) customer(ctx context.Context, call *toolbus.Call) (string, error) {
	id, err := t.UserStream(ctx, call)
	if err != nil {
		return "", err
	}
	wallet, err := t.Wallets.Load(ctx, id)
	if err != nil || wallet.Revision > 0 {
		return wallet.State.CustomerID, err
	}
	made, err := t.Process.Payments.NewCustomer(ctx, eventlog.NewID())
	if err != nil {
		return "", t.SupplierFailed(ctx, call, "payment", err)
	}
	wallet, err = t.Wallets.Update(ctx, id, func(w eventlog.Folded[payment.Wallet]) (change eventlog.Change[*payment.CustomerCreated], _ error) {
		if w.Revision == 0 {
			change.Events, change.At, change.Meta.User = []*payment.CustomerCreated{{CustomerID: made}}, t.Now(), call.Caller.User
		}
		return change, nil
	})
	return wallet.State.CustomerID, err
}

// paying decides how a bookable trip is paid. A saved card needs the owner's approval.
func (t trips) paying(ctx context.Context, call *toolbus.Call, once tools.Once, in BookCreate, cart trip.Trip) (method payment.Method, err error) {
	const path = "create.payment_method_id"
	switch saved := cart.PaymentType == trip.SavedCard; {
	case saved && in.Card == "":
		return method, refusal.Invalid(path, "is required while the trip's payment_type is saved_card; take one from payment_methods_list")
	case !saved && in.Card != "":
		return method, refusal.Invalid(path, "needs the trip's payment_type to be saved_card; set that with the trip tool")
	case !saved && in.SaveCard:
		method.Customer, err = t.customer(ctx, call)
		return method, err
	case !saved:
		return method, nil
	}
	customer, cards, err := t.cards(ctx, call)
	if err != nil {
		return method, err
	}
	i := slices.IndexFunc(cards, func(card payment.Card) bool { return card.ID == in.Card })
	if i < 0 {
		return method, refusal.New(refusal.NotFound, "Take one from payment_methods_list.", "No saved card has that id.")
	}
	draft, err := chargeDraft(in.TripID, cart, cards[i])
	if err != nil {
		return method, err
	}
	return payment.Method{Customer: customer, SavedCard: in.Card, Approved: cart.Total()}, t.Approve(ctx, once, draft, fmt.Sprint(cart.Version, in))
}

func chargeDraft(tripID string, cart trip.Trip, card payment.Card) (approval.Draft, error) {
	var items, travelers []string
	for _, item := range cart.Items {
		items = append(items, item.Offer.Summary()+": "+item.Offer.TotalPrice().String())
	}
	for _, traveler := range cart.People.Travelers {
		travelers = append(travelers, traveler.FirstName+" "+traveler.LastName)
	}
	total := cart.Total()
	arguments, err := json.Marshal(map[string]any{"trip_id": tripID, "items": items, "travelers": travelers, "total": total.Decimal(), "currency": total.Currency})
	return approval.Draft{Tool: bookTool.Name, Summary: fmt.Sprintf("Book this trip and charge %s to the %s card ending in %s.", total, card.Brand, card.Last4), Arguments: arguments}, err
}
