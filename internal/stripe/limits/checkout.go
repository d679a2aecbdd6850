package limits

import (
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/workers/ports"
)

const (
	// MinLife and MaxLife bound a checkout's expiry, counted from when Stripe makes it.
	MinLife = 30 * time.Minute
	MaxLife = 24 * time.Hour
	// Slack allows for a request that arrives late and for clocks that disagree.
	Slack = 5 * time.Minute

	maxLines = 100
	// maxKeyBytes leaves room, in Stripe's 255, for the id that a key is scoped to.
	maxKeyBytes = 150
)

// ExpiresAt depends on the request alone, because Stripe refuses a repeat that differs.
func ExpiresAt(request ports.CheckoutRequest) time.Time {
	life := min(max(request.Deadline.Sub(request.RequestedAt), MinLife+Slack), MaxLife-Slack)
	return request.RequestedAt.Add(life + time.Second - 1).Truncate(time.Second)
}

// Total adds up a checkout, and refuses one that Stripe would not open.
func Total(lines []ports.CheckoutLine, returnURL string) (money.Money, error) {
	if len(lines) == 0 || len(lines) > maxLines {
		return money.Money{}, rejected("a checkout needs 1 to %d lines, not %d", maxLines, len(lines))
	}
	if !strings.HasPrefix(returnURL, "https://") && !strings.HasPrefix(returnURL, "http://") {
		return money.Money{}, rejected("a checkout needs a return URL that starts with https:// or http://")
	}
	total := lines[0].Amount.Zero()
	for _, line := range lines {
		if line.Name == "" || line.Amount.Currency != total.Currency {
			return money.Money{}, rejected("every line of a checkout needs a name and the same currency")
		}
		if _, err := Units(line.Amount); err != nil {
			return money.Money{}, err
		}
		total = total.Plus(line.Amount)
	}
	return total, Chargeable(total)
}

// Key refuses a key that cannot name a checkout or a refund.
func Key(key string) error {
	if key == "" || len(key) > maxKeyBytes {
		return rejected("a key needs 1 to %d bytes, not %d", maxKeyBytes, len(key))
	}
	return nil
}
