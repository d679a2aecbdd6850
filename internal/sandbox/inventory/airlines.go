package inventory

import (
	"time"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/travel"
)

// rule is what a fare allows of refunds or of changes.
type rule int

const (
	unstated rule = iota
	forbidden
	forAFee
	free
	asCredit // no cash back, but the airline keeps a credit
)

type fare struct {
	name           string
	percent        int
	checkedBags    int
	refund, change rule
}

var (
	light    = fare{"Light", 100, 0, forbidden, forbidden}
	partner  = fare{"Partner", 118, 0, unstated, unstated}
	standard = fare{"Standard", 122, 1, forbidden, forAFee}
	wallet   = fare{"Wallet", 130, 1, asCredit, free}
	classic  = fare{"Classic", 140, 1, forAFee, forAFee}
	flex     = fare{"Flex", 170, 2, free, free}
)

type airline struct {
	travel.Carrier
	percent int
	fares   [2]fare
	// passport is asked for on international journeys.
	passport bool
}

// The airline that asks for passports comes last, and costs too much ever to be the cheapest.
var airlines = [...]airline{
	{travel.Carrier{Code: "A0", Name: "Alderwing Air"}, 100, [2]fare{light, flex}, false},
	{travel.Carrier{Code: "B0", Name: "Bluepetrel Airways"}, 94, [2]fare{light, standard}, false},
	{travel.Carrier{Code: "C0", Name: "Cirrowave"}, 90, [2]fare{light, wallet}, false},
	{travel.Carrier{Code: "D0", Name: "Dawnreach Airlines"}, 102, [2]fare{standard, flex}, false},
	{travel.Carrier{Code: "E0", Name: "Emberline"}, 96, [2]fare{light, classic}, false},
	{travel.Carrier{Code: "F0", Name: "Fernway Air"}, 98, [2]fare{light, partner}, false},
	{travel.Carrier{Code: "G0", Name: "Gullhaven Airways"}, 104, [2]fare{standard, classic}, false},
	{travel.Carrier{Code: "H0", Name: "Highmeridian"}, 190, [2]fare{classic, flex}, true},
}

var (
	cabins       = []travel.Cabin{travel.Economy, travel.PremiumEconomy, travel.Business, travel.First}
	cabinPercent = []int{100, 175, 340, 560}
)

// describe says whether the rule allows the thing, and for what penalty.
func (r rule) describe(cost money.Money) (*bool, *money.Money) {
	switch r {
	case unstated:
		return nil, nil
	case forAFee:
		return new(true), new(cost.Share(1, 5))
	case free:
		return new(true), new(cost.Zero())
	}
	return new(false), nil
}

// Refund is what cancelling an offer that was ordered for an amount gives back now.
// It reports false once the travel has begun.
func Refund(offer travel.Offer, paid money.Money, now time.Time) (travel.Cancellation, bool) {
	if offer.Stay != nil {
		return stayRefund(*offer.Stay, paid, now)
	}
	var terms travel.Cancellation
	switch flight := offer.Flight; {
	case flight.Refundable == nil:
	case *flight.Refundable:
		terms.Refund = new(paid.Minus(*flight.RefundPenalty))
	case flight.FareName == wallet.name:
		terms.Refund, terms.Credit = &paid, true
	default:
		terms.Refund = new(paid.Zero())
	}
	return terms, now.Before(offer.Flight.Slices[0].First().Departs)
}
