package liteapidoor

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox/door"
)

// number is a JSON number without trailing zeros, as LiteAPI writes amounts.
func number(amount money.Money) json.Number {
	text := amount.Decimal()
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	return json.Number(text)
}

func wireAmount(amount money.Money) door.Object {
	return door.Object{"amount": number(amount), "currency": amount.Currency}
}

// wireRates has one rate for each room. The first carries the taxes due at the hotel.
func wireRates(offer travel.Offer) []door.Object {
	var before money.Money
	return door.Map(offer.Stay.Rooms, func(i int, room travel.Room) door.Object {
		taxes := []door.Object{{"included": true, "description": "VAT", "amount": number(room.Cost.Share(1, 11)), "currency": room.Cost.Currency}}
		if i == 0 {
			for _, due := range offer.Stay.DueAtHotel {
				taxes = append(taxes, door.Object{"included": false, "description": "City tax", "amount": number(due), "currency": due.Currency})
			}
		}
		// Shares of running totals add up without a remainder.
		share := func(whole money.Money) money.Money {
			return whole.Share(before.Minor+room.Cost.Minor, offer.Cost.Minor).Minus(whole.Share(before.Minor, offer.Cost.Minor))
		}
		policy := wirePolicy(*offer.Stay, share)
		before = before.Plus(room.Cost)
		return door.Object{
			"occupancyNumber": i + 1, "name": room.Name, "boardName": room.Board, "cancellationPolicies": policy,
			"adultCount": room.Occupancy.Adults, "childCount": len(room.Occupancy.ChildAges),
			"retailRate": door.Object{"total": []door.Object{wireAmount(room.Cost)}, "taxesAndFees": taxes},
		}
	})
}

func wirePolicy(stay travel.Stay, share func(money.Money) money.Money) door.Object {
	return door.Object{
		"refundableTag": map[bool]string{true: "RFN", false: "NRFN"}[*stay.Refundable],
		"cancelPolicyInfos": door.Map(stay.Penalties, func(_ int, penalty travel.Penalty) door.Object {
			step := wireAmount(share(penalty.Amount))
			step["cancelTime"], step["type"], step["timezone"] = penalty.From.UTC().Format(time.DateTime), "amount", "GMT"
			return step
		}),
	}
}
