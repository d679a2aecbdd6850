package projections

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/internal/eventlog"
)

// Books is a booking as an operator sees it: with costs and providers' ids, and without its people.
type Books struct {
	ID             string         `json:"id"`
	TripID         string         `json:"trip_id"`
	UserID         string         `json:"user_id"`
	ConversationID string         `json:"conversation_id,omitempty"`
	Status         booking.Status `json:"status"`
	Reason         string         `json:"reason,omitempty"`
	Attention      []FlagView     `json:"needs_attention,omitempty"`
	Items          []BooksItem    `json:"items"`
	Totals         Totals         `json:"totals"`
	Payment        BooksPayment   `json:"payment,omitzero"`
	Refunds        []BooksRefund  `json:"refunds,omitempty"`
}

// BooksItem is an item with what it cost us.
type BooksItem struct {
	BookingItem
	Cost            string `json:"cost"`
	Margin          string `json:"margin"`
	Charged         bool   `json:"charged"`
	SupplierOfferID string `json:"supplier_offer_id"`
	SupplierOrderID string `json:"supplier_order_id,omitempty"`
}

// BooksPayment has the processor's ids.
type BooksPayment struct {
	PaymentView
	CheckoutID string    `json:"checkout_session_id"`
	IntentID   string    `json:"payment_intent_id,omitempty"`
	HoldUntil  time.Time `json:"hold_until,omitzero"`
	Disputed   bool      `json:"disputed,omitempty"`
}

// BooksRefund is one refund that we asked for.
type BooksRefund struct {
	Key    string              `json:"key"`
	ID     string              `json:"refund_id,omitempty"`
	ItemID string              `json:"item_id,omitempty"`
	Amount string              `json:"amount"`
	Status payment.RefundState `json:"status"`
}

// ViewBooks shows a booking that exists.
func ViewBooks(f Booking) Books {
	b := f.State
	view := ViewBooking(b)
	books := Books{
		ID: b.ID, TripID: b.TripID, UserID: f.User, ConversationID: f.Conversation, Status: b.Status, Reason: b.Reason,
		Attention: ViewFlags(b.Attention), Totals: view.Totals,
		Payment: BooksPayment{view.Payment, b.Checkout.ID, b.Payment.IntentID, b.Payment.HoldUntil, b.Payment.Disputed},
	}
	for i, item := range b.Items {
		entry := BooksItem{
			BookingItem: view.Items[i], Cost: item.Cost().Decimal(), Margin: item.Price().Minus(item.Cost()).Decimal(),
			Charged: item.Charged && b.Payment.State == payment.Captured, SupplierOfferID: item.Offer.Ref,
		}
		if item.Order != nil {
			entry.SupplierOrderID, entry.Reference = item.Order.ID, item.Order.Reference
		}
		books.Items = append(books.Items, entry)
	}
	for _, refund := range b.Refunds {
		books.Refunds = append(books.Refunds, BooksRefund{refund.Key, refund.ID, refund.Item, refund.Amount.Decimal(), refund.State})
	}
	return books
}

// Entry is one event of a booking.
type Entry struct {
	Revision int64           `json:"revision"`
	At       time.Time       `json:"at"`
	Event    string          `json:"event"`
	CallID   string          `json:"call_id,omitempty"`
	Data     json.RawMessage `json:"data,omitempty"`
	Note     string          `json:"note,omitempty"`
}

// Timeline returns a booking and its events. Of the sealed parts, only operators' notes are opened.
func (s Streams) Timeline(ctx context.Context, id string) (last Booking, timeline []Entry, err error) {
	err = s.Bookings.Replay(ctx, id, func(stored eventlog.Event, event booking.Event, after Booking) {
		entry := Entry{Revision: stored.Revision, At: stored.At, Event: strings.TrimPrefix(stored.Type, "booking."), CallID: stored.Meta.Call, Data: stored.Data}
		switch event := event.(type) {
		case *booking.Opened, *booking.Quoted: // whole offers, which the items sum up
			entry.Data = nil
		case *booking.Resolved:
			entry.Note = event.Note
		}
		last, timeline = after, append(timeline, entry)
	})
	return last, timeline, err
}
