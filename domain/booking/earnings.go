package booking

import "github.com/waybill/waybill/domain/money"

// Earnings are what the traveler has paid and not had back, and what is left of that when the
// suppliers are paid. Both are zero until the payment has ended.
func (b Booking) Earnings() (revenue, margin money.Money) {
	revenue = b.Total().Zero()
	if b.Status == Processing {
		return revenue, revenue
	}
	revenue = revenue.Plus(b.Payment.Captured).Minus(b.Refunded()).Minus(b.Payment.RefundedElsewhere)
	margin = revenue
	for _, item := range b.Items {
		if item.Order == nil {
			continue
		}
		margin = margin.Minus(item.Cost())
		if back := item.GivenBack; back != nil && !back.Credit && back.Refund != nil && back.Refund.Currency == margin.Currency {
			margin = margin.Plus(*back.Refund)
		}
	}
	return revenue, margin
}
