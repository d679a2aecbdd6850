package travel

import (
	"math"
	"math/big"

	"github.com/waybill/waybill/domain/money"
)

// Rates are one day's reference exchange rates. They are for display: nothing is charged at them.
type Rates struct {
	Date Date
	// Worth has the units of each currency that buy the same.
	Worth map[string]*big.Rat
	// Stale means that the service did not answer, and these are the last that it gave.
	Stale bool
}

// Exchange turns amounts of one currency into another.
type Exchange struct {
	From, To string
	// Rate is in major units.
	Rate *big.Rat
}

// Between reports false if a currency has no rate.
func (r Rates) Between(from, to string) (Exchange, bool) {
	if from == to {
		return Exchange{from, to, big.NewRat(1, 1)}, true
	}
	if r.Worth[from] == nil || r.Worth[to] == nil {
		return Exchange{}, false
	}
	return Exchange{from, to, new(big.Rat).Quo(r.Worth[to], r.Worth[from])}, true
}

var half = big.NewRat(1, 2)

// Convert rounds to the nearest minor unit, and a half up.
func (e Exchange) Convert(amount money.Money) money.Money {
	exact := new(big.Rat).Mul(big.NewRat(amount.Minor, 1), e.minorRate())
	return money.Money{Minor: floor(exact.Add(exact, half)), Currency: e.To}
}

// Cap is the largest amount that converts to no more than times a budget, which is in major units of To.
func (e Exchange) Cap(budget *big.Rat, times int) money.Money {
	total := new(big.Rat).Mul(budget, minorUnits(e.To))
	beyond := big.NewRat(floor(total.Mul(total, big.NewRat(int64(times), 1))), 1)
	beyond.Quo(beyond.Add(beyond, half), e.minorRate())
	most := floor(beyond)
	if beyond.IsInt() {
		most--
	}
	return money.Money{Minor: most, Currency: e.From}
}

func (e Exchange) minorRate() *big.Rat {
	rate := new(big.Rat).Mul(e.Rate, minorUnits(e.To))
	return rate.Quo(rate, minorUnits(e.From))
}

func minorUnits(currency string) *big.Rat {
	digits, _ := money.Digits(currency)
	return big.NewRat(int64(math.Pow10(digits)), 1)
}

// floor stops at the largest int64.
func floor(r *big.Rat) int64 {
	if whole := new(big.Int).Quo(r.Num(), r.Denom()); whole.IsInt64() {
		return whole.Int64()
	}
	return math.MaxInt64
}
