package projections

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/payment"
	"github.com/waybill/waybill/domain/travel"
)

// BookingView is a booking as a traveler's agent sees it: never a cost or a margin.
type BookingView struct {
	ID             string         `json:"id"`
	Status         booking.Status `json:"status"`
	Reason         string         `json:"reason,omitempty"`
	TripID         string         `json:"trip_id"`
	Items          []BookingItem  `json:"items"`
	Passengers     []TravelerView `json:"passengers"`
	Totals         Totals         `json:"totals"`
	Payment        PaymentView    `json:"payment,omitzero"`
	PriceChanges   []PriceChange  `json:"price_changes,omitempty"`
	Reference      string         `json:"booking_reference,omitempty"`
	BookedItems    []string       `json:"booked_items,omitempty" doc:"The ids of the items that are confirmed."`
	Documents      []DocumentView `json:"documents,omitempty"`
	NeedsAttention string         `json:"needs_attention,omitempty" doc:"Why an operator has to look at the booking."`
}

// BookingItem is one flight or stay. A flight's price includes its bags and seats.
type BookingItem struct {
	ItemID       string             `json:"item_id"`
	Kind         travel.Kind        `json:"kind"`
	Summary      string             `json:"summary"`
	Status       booking.ItemStatus `json:"status"`
	Reason       string             `json:"reason,omitempty"`
	Price        string             `json:"price"`
	DueAtHotel   string             `json:"due_at_hotel,omitempty"`
	Reference    string             `json:"reference,omitempty"`
	RefundStatus string             `json:"refund_status,omitempty"`
	Rescheduled  []SegmentView      `json:"rescheduled,omitempty" doc:"The flights as they are after the airline changed them."`
}

// Totals is the money of a booking.
type Totals struct {
	Quoted   string `json:"quoted"`
	Captured string `json:"captured"`
	Refunded string `json:"refunded"`
	Currency string `json:"currency"`
}

// PaymentView is the card payment.
type PaymentView struct {
	Status     payment.State `json:"status" doc:"open, expired, held, released or captured."`
	Authorized string        `json:"authorized,omitempty"`
}

// PriceChange is an item that costs something else than it did in the trip.
type PriceChange struct {
	ItemID        string `json:"item_id"`
	PreviousPrice string `json:"previous_price"`
	Price         string `json:"price"`
}

// DocumentView is a ticket or a voucher.
type DocumentView struct {
	ItemID string `json:"item_id"`
	travel.Document
}

// CheckoutView is the payment link.
type CheckoutView struct {
	ID        string    `json:"id"`
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at" doc:"A payment after this is refused."`
}

// ViewCheckout is nil unless the booking can be paid now.
func ViewCheckout(b booking.Booking, now time.Time) *CheckoutView {
	if !b.Payable(now) {
		return nil
	}
	return &CheckoutView{b.Checkout.ID, b.Checkout.URL, b.Deadline}
}

// ViewBooking shows a booking that exists.
func ViewBooking(b booking.Booking) BookingView {
	total := b.Total()
	view := BookingView{
		ID: b.ID, Status: b.Status, Reason: b.Reason, TripID: b.TripID, Reference: b.Reference(), PriceChanges: PriceChanges(b),
		Passengers: viewTravelers(b.Party.People, slices.ContainsFunc(b.Items, func(item booking.Item) bool { return item.Offer.Flight != nil })),
		Totals:     Totals{total.Decimal(), cmp.Or(b.Payment.Captured, total.Zero()).Decimal(), b.Refunded().Decimal(), total.Currency},
		Payment:    PaymentView{Status: b.Payment.State},
	}
	if b.Payment.Authorized.Minor > 0 {
		view.Payment.Authorized = b.Payment.Authorized.Decimal()
	}
	for _, item := range b.Items {
		view.Items = append(view.Items, viewBookingItem(b, item))
		if item.Status != booking.Ordered {
			continue
		}
		view.BookedItems = append(view.BookedItems, item.ID)
		for _, document := range item.Order.Documents {
			view.Documents = append(view.Documents, DocumentView{item.ID, document})
		}
	}
	reasons := make([]string, len(b.Attention))
	for i, flag := range b.Attention {
		reasons[i] = flag.Reason
	}
	view.NeedsAttention = strings.Join(slices.Compact(reasons), ", ")
	return view
}

func viewBookingItem(b booking.Booking, item booking.Item) BookingItem {
	view := BookingItem{
		ItemID: item.ID, Kind: item.Offer.Kind, Summary: item.Current().Summary(), Status: item.Status, Reason: item.Reason,
		Price: item.Price().Decimal(), DueAtHotel: DueAtHotel(item.Offer), Rescheduled: ViewSegments(item.Rescheduled),
	}
	if item.Order != nil && !item.InDoubt {
		view.Reference = item.Order.Reference
	}
	switch {
	case item.Status == booking.Pending && b.Status == booking.Failed:
		view.Status = booking.NotOrdered
	case item.Status == booking.Pending && b.Status == booking.Cancelled:
		view.Status = booking.ItemWithdrawn
	case item.Status == booking.Cancelling || item.Status == booking.ItemWithdrawn:
		view.RefundStatus = b.RefundStatus([]string{item.ID})
	}
	return view
}

// PriceChanges lists the items whose quote differs from what the agent saw.
func PriceChanges(b booking.Booking) (changes []PriceChange) {
	for _, item := range b.Items {
		if item.Price() != item.Seen {
			changes = append(changes, PriceChange{item.ID, item.Seen.Decimal(), item.Price().Decimal()})
		}
	}
	return changes
}

// FlagView is a reason for attention, and what an operator can do about it.
type FlagView struct {
	booking.Flag
	Advice string `json:"advice"`
}

var advice = map[string]string{
	booking.OrderUnknown:      "Ask the supplier whether the order exists, then mark_ordered or mark_failed.",
	booking.LateOrder:         "The order appeared after it was given up, and was not charged. Cancel it with the supplier and mark_failed, or keep it with mark_ordered.",
	booking.SupplierBalance:   "Top up the supplier's balance, then dismiss.",
	booking.CaptureFailed:     "The items are ordered and the card is not charged. Look at the payment in Stripe, then retry before the hold lapses.",
	booking.ReleaseFailed:     "A payment link or a hold could not be closed. It is still being tried; check the Stripe key and status, then retry.",
	booking.HoldLapsed:        "The items are ordered but the hold is gone. Collect the money another way or cancel the orders, then dismiss.",
	booking.PaymentMismatch:   "Stripe captured another amount than waybill asked for. Refund or collect the difference, then dismiss.",
	booking.Dispute:           "The cardholder disputes the payment. Answer in Stripe, then dismiss.",
	booking.CancelFailed:      "The supplier has not answered the cancellation. It is still being tried; check with the supplier, then retry.",
	booking.RefundFailed:      "Look at the refund in Stripe. If it failed, retry, or pay the traveler another way and dismiss. If it is not there after a day, retry.",
	booking.RefundOverdue:     "A refund has been pending for a week. Look at it, and at your balance, in Stripe.",
	booking.RefundedElsewhere: "Somebody refunded in Stripe, and waybill cannot know for which item. Cancelling is barred until you dismiss, and may then refund that item again.",
	booking.RefundUnknown:     "The item is cancelled but its refund is not known. Ask the supplier, then refund with its item_id, or dismiss.",
}

// ViewFlags adds advice to flags.
func ViewFlags(flags []booking.Flag) []FlagView {
	views := make([]FlagView, len(flags))
	for i, flag := range flags {
		views[i] = FlagView{flag, advice[flag.Reason]}
	}
	return views
}
