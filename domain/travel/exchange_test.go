package travel_test

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
)

func TestABudgetAdmitsExactlyThePricesThatAreShownWithinIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		currency := rapid.SampledFrom([]string{"USD", "JPY", "KWD"})
		e := travel.Exchange{From: currency.Draw(t, "from"), To: currency.Draw(t, "to"), Rate: big.NewRat(rapid.Int64Range(1, 9999).Draw(t, "rate"), 100)}
		budget := money.Money{Minor: rapid.Int64Range(1, 1e7).Draw(t, "budget"), Currency: e.To}
		major, _ := new(big.Rat).SetString(budget.Decimal())
		most := e.Cap(major, 1)
		if e.Convert(most).Exceeds(budget) || !e.Convert(most.Plus(money.Money{Minor: 1, Currency: e.From})).Exceeds(budget) {
			t.Fatalf("%s is not the most that %s buys", most, budget)
		}
	})
}

func TestRoomPricesAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := rapid.Map(rapid.Int64Range(1, 1e9), func(minor int64) money.Money { return money.Money{Minor: minor, Currency: "USD"} })
		offer := travel.Offer{Price: amount.Draw(t, "price"), Stay: &travel.Stay{}}
		for _, cost := range rapid.SliceOfN(amount, 1, 8).Draw(t, "costs") {
			offer.Stay.Rooms = append(offer.Stay.Rooms, travel.Room{Cost: cost})
		}
		var sum money.Money
		for _, price := range offer.RoomPrices() {
			sum = sum.Plus(price)
		}
		if sum != offer.Price {
			t.Fatalf("they add up to %s, not %s", sum, offer.Price)
		}
	})
}
