package booking

import (
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
)

const (
	cancelQuoteLife = 15 * time.Minute
	previewAgain    = "Preview the cancellation again, and ask the traveler to accept the new refund."
)

// CancelTerms are what cancelling one item gives back.
type CancelTerms struct {
	Item     string              `json:"item_id"`
	Supplier travel.Cancellation `json:"supplier"`
	// Refund goes to the card. It is nil when the supplier does not say.
	Refund *money.Money `json:"refund,omitempty"`
	// Paid is what the traveler has paid for the item and not had back.
	Paid money.Money `json:"paid"`
}

// CancelQuote is a preview. One without terms is that of an unpaid booking.
type CancelQuote struct {
	ID        string        `json:"quote_id"`
	Terms     []CancelTerms `json:"terms,omitempty"`
	ExpiresAt time.Time     `json:"expires_at"`
}

// Refund is what the quote returns to the card, if that is known.
func (q CancelQuote) Refund(zero money.Money) (money.Money, bool) {
	total := zero
	for _, terms := range q.Terms {
		if terms.Refund == nil {
			return zero, false
		}
		total = total.Plus(*terms.Refund)
	}
	return total, true
}

// CancelQuoted is a preview that was shown to the agent.
type CancelQuoted struct{ CancelQuote }

func (e *CancelQuoted) evolve(b *Booking) { b.CancelQuotes = appended(b.CancelQuotes, e.CancelQuote) }

// CancelRequested is the intent to cancel a quote's items on its terms.
type CancelRequested struct {
	QuoteID string `json:"quote_id"`
}

func (e *CancelRequested) evolve(b *Booking) {
	quote, _ := b.CancelQuote(e.QuoteID)
	for _, terms := range quote.Terms {
		item := b.item(terms.Item)
		item.Status, item.Terms, item.Reason = Cancelling, &terms, ""
		b.forget(func(s Setback) bool { return s.Task == Task{Cancel, terms.Item} })
	}
}

// CancelRefused says that the supplier did not cancel. The order stands.
type CancelRefused struct {
	Item string `json:"item_id"`
	Fault
}

func (e *CancelRefused) evolve(b *Booking) {
	item := b.item(e.Item)
	item.Status, item.Terms, item.Reason = Ordered, nil, e.Reason
}

// ItemCancelled is the supplier's cancellation.
type ItemCancelled struct {
	Item      string              `json:"item_id"`
	GivenBack travel.Cancellation `json:"given_back"`
	// TermsLost means that a restore found the order cancelled, and not what the traveler was promised.
	TermsLost bool `json:"terms_lost,omitempty"`
}

func (e *ItemCancelled) evolve(b *Booking) {
	item := b.item(e.Item)
	item.Status, item.GivenBack, item.Reason, item.termsLost = ItemWithdrawn, &e.GivenBack, "", e.TermsLost
}

// CancelQuote finds a preview.
func (b Booking) CancelQuote(id string) (CancelQuote, bool) {
	if i := slices.IndexFunc(b.CancelQuotes, func(q CancelQuote) bool { return q.ID == id }); i >= 0 {
		return b.CancelQuotes[i], true
	}
	return CancelQuote{}, false
}

// Cancellable returns the items to preview: those named, or all that stand.
// An unpaid booking has none, and is cancelled whole.
func (b Booking) Cancellable(itemIDs []string) ([]Item, error) {
	const path = "preview.item_ids"
	switch {
	case b.Unpaid() && len(itemIDs) > 0:
		return nil, refusal.Invalid(path, "an unpaid booking is cancelled whole; leave item_ids out, or remove the item with the trip tool")
	case b.Unpaid():
		return nil, nil
	case slices.Contains(b.Attention, Flag{Reason: RefundedElsewhere}):
		return nil, refusal.New(refusal.TripLocked, "Tell the traveler that an operator has to look first.",
			"Part of this payment was refunded outside waybill, so the refund cannot be worked out yet.")
	case b.Status == Processing:
		return nil, refusal.New(refusal.TripLocked, "Wait with book.status until it has an outcome, then preview again.",
			"The booking is paid and its items are being ordered, so it cannot be cancelled yet.")
	}
	var items []Item
	var standing []string
	for _, item := range b.Items {
		if item.Status != Ordered {
			continue
		}
		if standing = append(standing, item.ID); len(itemIDs) == 0 || slices.Contains(itemIDs, item.ID) {
			items = append(items, item)
		}
	}
	if len(standing) == 0 {
		return nil, refusal.Invalid("preview.booking_id", "the booking is %s and has no confirmed item left to cancel", b.Status)
	}
	for _, id := range itemIDs {
		if !slices.Contains(standing, id) {
			return nil, refusal.Invalid(path, "%q is not a confirmed item of the booking; those are %s", id, strings.Join(standing, ", "))
		}
	}
	return items, nil
}

// PreviewCancel records a quote from the suppliers' terms for the items that Cancellable gave.
// Refunds are multiples of step.
func (d *Decision) PreviewCancel(id string, items []Item, given []travel.Cancellation, step int64) CancelQuote {
	quote := CancelQuote{ID: id, ExpiresAt: d.now.Add(cancelQuoteLife)}
	left := d.Refundable("")
	for i, item := range items {
		terms := CancelTerms{Item: item.ID, Supplier: given[i], Paid: least(d.Refundable(item.ID), left)}
		terms.Refund = cardRefund(item, given[i], terms.Paid, step)
		if terms.Refund != nil {
			left = left.Minus(*terms.Refund)
		}
		if !given[i].ExpiresAt.IsZero() {
			quote.ExpiresAt = earlier(quote.ExpiresAt, given[i].ExpiresAt)
		}
		quote.Terms = append(quote.Terms, terms)
	}
	quote.ExpiresAt = quote.ExpiresAt.Truncate(time.Second).UTC()
	d.record(&CancelQuoted{quote})
	return quote
}

// cardRefund returns the same share of the price as the supplier returns of the cost, so a
// refund never reveals the margin. A credit is never turned into cash.
func cardRefund(item Item, given travel.Cancellation, paid money.Money, step int64) *money.Money {
	cost := item.Cost()
	switch {
	case given.Credit || paid.Minor == 0:
		return new(paid.Zero())
	case given.Refund == nil || given.Refund.Currency != cost.Currency:
		return nil
	}
	share := item.Price().Share(min(max(given.Refund.Minor, 0), cost.Minor), cost.Minor)
	return new(least(share, paid).Floor(step))
}

// Cost is what the supplier charged, or else what it quoted.
func (i Item) Cost() money.Money {
	quoted := i.Offer.TotalCost()
	if i.Order != nil && i.Order.Cost.Currency == quoted.Currency && i.Order.Cost.Minor > 0 {
		return i.Order.Cost
	}
	return quoted
}

// CommitCancel starts a quote's cancellation. acknowledged is nil for a refund accepted as unknown.
// Committing what is already being cancelled changes nothing.
func (d *Decision) CommitCancel(quote CancelQuote, acknowledged *money.Money) error {
	refund, known := quote.Refund(d.Total().Zero())
	switch {
	case !known && acknowledged != nil:
		return refusal.New(refusal.RefundChanged, `If the traveler accepts that, commit with acknowledged_refund "unknown".`,
			"The refund is unknown until the supplier has cancelled, so no amount can be promised. Nothing was cancelled.")
	case known && (acknowledged == nil || *acknowledged != refund):
		return refusal.New(refusal.RefundChanged, "If the traveler accepts "+refund.String()+", commit with that amount.",
			"This quote refunds %s to the card, which is not what was acknowledged. Nothing was cancelled.", refund)
	case d.committed(quote):
		d.record(&Noted{})
		return nil
	case len(quote.Terms) == 0 && d.Unpaid():
		d.Abandon(Requested)
		return nil
	case !d.now.Before(quote.ExpiresAt):
		return refusal.New(refusal.RefundChanged, previewAgain, "The quote has expired. Nothing was cancelled.")
	case !d.stillHolds(quote, refund):
		return refusal.New(refusal.RefundChanged, previewAgain, "The booking has changed since the preview. Nothing was cancelled.")
	}
	d.record(&CancelRequested{quote.ID})
	return nil
}

// committed reports that all that a quote would cancel is cancelled or on its way, by any quote.
func (b Booking) committed(quote CancelQuote) bool {
	if len(quote.Terms) == 0 {
		return !b.Unpaid() && !b.Paid
	}
	return !slices.ContainsFunc(quote.Terms, func(terms CancelTerms) bool {
		item, _ := b.Item(terms.Item)
		return item.Status == Ordered
	})
}

func (b Booking) stillHolds(quote CancelQuote, refund money.Money) bool {
	for _, terms := range quote.Terms {
		if item, _ := b.Item(terms.Item); item.Status != Ordered || terms.Paid.Exceeds(b.Refundable(item.ID)) {
			return false
		}
	}
	return len(quote.Terms) > 0 && !slices.Contains(b.Attention, Flag{Reason: RefundedElsewhere}) && !refund.Exceeds(b.Refundable(""))
}

// CancelDone takes what the supplier gave back, and asks for the item's one refund.
func (d *Decision) CancelDone(itemID string, given travel.Cancellation, step int64) {
	item, _ := d.Item(itemID)
	if item.Status != Cancelling && item.Status != Ordered {
		return
	}
	d.emit(&ItemCancelled{Item: itemID, GivenBack: given})
	paid := d.Refundable(itemID)
	refund := cardRefund(item, given, paid, step)
	if promised := item.promised(); promised != nil && !given.Credit {
		refund = new(least(*promised, paid)) // whatever we got
	}
	if refund != nil && refund.Minor > 0 {
		d.requestRefund(itemID, *refund, "")
	}
	d.settle()
}

// promised is the cash that the traveler accepted. It is nil if they accepted a credit or an unknown amount.
func (i Item) promised() *money.Money {
	if i.Terms == nil || i.Terms.Supplier.Credit {
		return nil
	}
	return i.Terms.Refund
}

// CancelNotDone takes the fault of a cancellation.
func (d *Decision) CancelNotDone(step Step, fault Fault) {
	if fault.Verdict == Refused && d.wants(step.Task) {
		d.record(&CancelRefused{step.Subject, fault})
	} else {
		d.StepFailed(step, fault)
	}
}

func least(a, b money.Money) money.Money {
	if a.Exceeds(b) {
		return b
	}
	return a
}

// FinalTerms are those that an item was cancelled on, with the refund that was really asked for.
func (b Booking) FinalTerms(item Item, quoted CancelTerms) CancelTerms {
	if item.Terms != nil {
		quoted = *item.Terms
	}
	if item.GivenBack == nil {
		return quoted
	}
	if quoted.Supplier = *item.GivenBack; b.refundUnknown(item) {
		quoted.Refund = nil
	} else if item.promised() == nil {
		quoted.Refund = new(quoted.Paid.Minus(least(b.Refundable(item.ID), quoted.Paid)))
	}
	return quoted
}
