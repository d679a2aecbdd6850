// Package limits is what Stripe accepts: currencies, amounts and the life of a checkout.
// The adapter and the sandbox share it, so that both refuse the same requests.
package limits

import (
	"fmt"
	"math"
	"strings"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/workers/ports"
)

// maxUnits is the largest amount on the wire that every card and method takes.
const maxUnits = 99_999_999

// minimums are on the wire. Stripe judges other currencies by their worth in the account's own.
var minimums = map[string]int64{"USD": 50, "EUR": 50, "GBP": 30, "JPY": 50, "HUF": 175_00}

// scale relates two counts of the same money: minor ISO units are worth units on Stripe's wire,
// and nothing between their multiples can be charged.
type scale struct{ minor, units int64 }

func scaleOf(currency string) (scale, error) {
	isoDigits, exists := money.Digits(currency)
	if !exists {
		return scale{}, rejected("%.10q is not an ISO 4217 currency code such as USD", currency)
	}
	wireDigits, usableDigits := 2, 2
	switch currency {
	case "UGX":
		return scale{}, rejected("Stripe documents UGX both with and without decimals, so a charge could be 100 times off: sell in another currency")
	case "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF":
		wireDigits, usableDigits = 0, 0
	case "ISK":
		usableDigits = 0
	case "BHD", "JOD", "KWD", "OMR", "TND":
		wireDigits = 3
	}
	usableDigits = min(usableDigits, isoDigits)
	return scale{int64(math.Pow10(isoDigits - usableDigits)), int64(math.Pow10(wireDigits - usableDigits))}, nil
}

// Step is the smallest amount that can be charged in a currency, in its ISO minor units.
func Step(currency string) (int64, error) {
	s, err := scaleOf(currency)
	return s.minor, err
}

// Units is an amount as Stripe writes it. It refuses what cannot be written exactly.
func Units(amount money.Money) (int64, error) {
	s, err := scaleOf(amount.Currency)
	switch {
	case err != nil:
		return 0, err
	case amount.Minor < 0 || amount.Minor/s.minor > maxUnits/s.units:
		return 0, outOfRange("%s is not between zero and %s", amount, money.Money{Minor: maxUnits / s.units * s.minor, Currency: amount.Currency})
	case amount.Minor%s.minor != 0:
		return 0, outOfRange("%s is not a multiple of %s", amount, money.Money{Minor: s.minor, Currency: amount.Currency})
	}
	return amount.Minor / s.minor * s.units, nil
}

// Positive is Units for a capture or a refund, where zero is a mistake.
func Positive(amount money.Money) (int64, error) {
	if amount.Minor == 0 {
		return 0, outOfRange("the amount must be more than zero")
	}
	return Units(amount)
}

// Amount reads what Stripe wrote; the currency may be in lower case.
func Amount(units int64, currency string) (money.Money, error) {
	currency = strings.ToUpper(currency)
	s, err := scaleOf(currency)
	switch {
	case err != nil:
		return money.Money{}, err
	case units < 0 || units > maxUnits || units%s.units != 0:
		return money.Money{}, outOfRange("%d is not an amount of %s", units, currency)
	}
	return money.Money{Minor: units / s.units * s.minor, Currency: currency}, nil
}

// Chargeable refuses an amount that cannot be a payment's total.
func Chargeable(amount money.Money) error {
	units, err := Positive(amount)
	if err == nil && units < minimums[amount.Currency] {
		return outOfRange("%s is less than the smallest charge", amount)
	}
	return err
}

func outOfRange(format string, args ...any) error {
	return &ports.Refusal{Reason: ports.AmountOutOfRange, Detail: fmt.Sprintf(format, args...)}
}

func rejected(format string, args ...any) error {
	return &ports.Refusal{Reason: ports.Rejected, Detail: fmt.Sprintf(format, args...)}
}
