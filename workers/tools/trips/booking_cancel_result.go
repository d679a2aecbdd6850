package trips

import (
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/tools"
)

// CancelResult is the result of booking_cancel.
type CancelResult struct {
	QuoteID   string `json:"quote_id"`
	BookingID string `json:"booking_id"`
	CancelMoney
	Currency     string          `json:"currency"`
	Items        []CancelledItem `json:"items,omitempty"`
	ExpiresAt    time.Time       `json:"expires_at,omitzero" doc:"Commit before this."`
	RefundStatus string          `json:"refund_status,omitempty" doc:"After commit: succeeded, pending, failed, unknown, or none when nothing goes to the card."`
	Status       booking.Status  `json:"status,omitempty" doc:"The booking's, after commit."`
	tools.Closing
}

// CancelMoney is what a cancellation gives and costs.
type CancelMoney struct {
	Refund        string `json:"refund,omitempty" doc:"What goes back to the card. Absent when the supplier does not say."`
	Fee           string `json:"fee,omitempty" doc:"What is lost of the price paid. Absent when unknown."`
	RefundTo      string `json:"refund_to" enum:"card,airline_credit"`
	AirlineCredit string `json:"airline_credit,omitempty" doc:"A credit with the airline, never cash. Absent when only the airline can say how much."`
	CreditPercent *int64 `json:"airline_credit_percent,omitempty" doc:"How much of the airline's own fare that credit is."`
}

// CancelledItem is one item's part.
type CancelledItem struct {
	ItemID  string `json:"item_id"`
	Summary string `json:"summary"`
	CancelMoney
	Status booking.ItemStatus `json:"status,omitempty"`
}

// sumTerms gives a credit as an amount only where that cannot show a margin: it is out of our cost.
func sumTerms(b booking.Booking, list ...booking.CancelTerms) CancelMoney {
	zero := b.Total().Zero()
	refund, known := booking.CancelQuote{Terms: list}.Refund(zero)
	fee, credit, fares, creditKnown, margin := zero.Minus(refund), zero, zero, true, false
	for _, terms := range list {
		fee = fee.Plus(terms.Paid)
		if given := terms.Supplier; given.Credit {
			item, _ := b.Item(terms.Item)
			fares, margin = fares.Plus(item.Cost()), margin || item.Cost() != item.Price()
			if creditKnown = creditKnown && given.Refund != nil && given.Refund.Currency == zero.Currency; creditKnown {
				credit = credit.Plus(*given.Refund)
			}
		}
	}
	sum, anyCredit := CancelMoney{RefundTo: "card"}, fares.Minor > 0
	if anyCredit && known && refund.Minor == 0 {
		sum.RefundTo = "airline_credit"
	}
	if anyCredit && creditKnown {
		if sum.CreditPercent = new(credit.Minor * 100 / fares.Minor); !margin {
			sum.AirlineCredit = credit.Decimal()
		}
	}
	if known {
		sum.Refund = refund.Decimal()
	}
	if known && creditKnown && !margin {
		sum.Fee = money.Money{Minor: max(fee.Minus(credit).Minor, 0), Currency: zero.Currency}.Decimal()
	}
	return sum
}

func viewQuote(b booking.Booking, quote booking.CancelQuote) CancelResult {
	result := CancelResult{QuoteID: quote.ID, BookingID: b.ID, CancelMoney: sumTerms(b, quote.Terms...), Currency: b.Total().Currency}
	for _, terms := range quote.Terms {
		item, _ := b.Item(terms.Item)
		result.Items = append(result.Items, CancelledItem{ItemID: item.ID, Summary: item.Current().Summary(), CancelMoney: sumTerms(b, terms)})
	}
	return result
}

func (t trips) viewPreview(b booking.Booking, quote booking.CancelQuote) CancelResult {
	result := viewQuote(b, quote)
	next := "Tell the traveler the refund and the fee. If they agree, commit with quote_id and that refund as acknowledged_refund."
	switch {
	case result.Refund == "":
		next = `The supplier will not name the refund before cancelling; it may be nothing. If the traveler accepts that, commit with acknowledged_refund "unknown".`
	case result.RefundTo == "airline_credit" || result.CreditPercent != nil:
		next = "The airline gives a credit for future flights, not cash. " + next
	}
	result.ExpiresAt, result.Closing = projections.Instant(quote.ExpiresAt), t.Close(next)
	return result
}

// viewCommit shows the terms that each item was really cancelled on, which may be another quote's.
func (t trips) viewCommit(b booking.Booking, quote booking.CancelQuote) CancelResult {
	done, next := booking.CancelQuote{ID: quote.ID}, ""
	var ids []string
	for _, terms := range quote.Terms {
		if item, _ := b.Item(terms.Item); item.Status == booking.Ordered {
			next = "The supplier would not cancel " + item.ID + " on these terms, and it still stands. Preview it again."
		} else {
			done.Terms, ids = append(done.Terms, b.FinalTerms(item, terms)), append(ids, item.ID)
		}
	}
	result := viewQuote(b, done)
	for i := range result.Items {
		item, _ := b.Item(ids[i])
		result.Items[i].Status = item.Status
	}
	result.Status, result.RefundStatus = b.Status, b.RefundStatus(ids)
	if next == "" && result.RefundStatus == "pending" {
		next = "It is under way, and needs nothing more from you. book with status shows how it ends."
	}
	result.Closing = t.Close(next)
	return result
}
