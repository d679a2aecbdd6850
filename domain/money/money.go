// Package money is exact arithmetic on amounts in any ISO 4217 currency.
package money

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
)

// maxDigits keeps any sum of a few thousand amounts inside an int64.
const maxDigits = 15

// Money is a count of a currency's minor units. The zero value is nothing, in any currency.
//
// Mixing currencies in arithmetic panics: amounts from outside are checked where they arrive.
type Money struct {
	Minor    int64
	Currency string
}

// Digits returns how many decimals a currency has, and whether it exists.
func Digits(code string) (int, bool) {
	digits, ok := currency.GetDigits(code)
	return int(digits), ok && code != ""
}

// Parse reads a non-negative decimal in major units, such as "412.50".
// It refuses what the currency cannot hold exactly.
func Parse(amount, code string) (Money, error) {
	digits, ok := Digits(code)
	if !ok {
		return Money{}, fmt.Errorf("%q is not an ISO 4217 currency code such as USD", code)
	}
	whole, fraction, _ := strings.Cut(amount, ".")
	if whole == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return Money{}, fmt.Errorf("%q is not an amount: write digits with a decimal point, such as 412.50", amount)
	}
	fraction = strings.TrimRight(fraction, "0")
	if len(fraction) > digits {
		return Money{}, fmt.Errorf("%q has too many decimals: %s has %d", amount, code, digits)
	}
	text := whole + fraction + strings.Repeat("0", digits-len(fraction))
	if len(strings.TrimLeft(text, "0")) > maxDigits {
		return Money{}, fmt.Errorf("%q is too large an amount", amount)
	}
	minor, err := strconv.ParseInt(text, 10, 64)
	return Money{minor, code}, err
}

// Decimal writes the amount in major units, with all of the currency's decimals.
func (m Money) Decimal() string {
	if m.Minor < 0 {
		return "-" + Money{-m.Minor, m.Currency}.Decimal()
	}
	digits, _ := Digits(m.Currency)
	text := strconv.FormatInt(m.Minor, 10)
	if digits == 0 {
		return text
	}
	text = strings.Repeat("0", max(0, digits+1-len(text))) + text
	return text[:len(text)-digits] + "." + text[len(text)-digits:]
}

func (m Money) String() string { return m.Decimal() + " " + m.Currency }

// MarshalText writes major units, so that stored amounts do not depend on a table of decimals.
func (m Money) MarshalText() ([]byte, error) {
	if m == (Money{}) {
		return nil, nil
	}
	return []byte(m.String()), nil
}

// UnmarshalText reads what MarshalText wrote.
func (m *Money) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*m = Money{}
		return nil
	}
	unsigned, negative := strings.CutPrefix(string(text), "-")
	amount, code, _ := strings.Cut(unsigned, " ")
	if *m, err = Parse(amount, code); negative {
		m.Minor = -m.Minor
	}
	return err
}

// Zero is nothing in m's currency.
func (m Money) Zero() Money { return Money{0, m.Currency} }

// Plus adds.
func (m Money) Plus(other Money) Money { return Money{m.Minor + other.Minor, m.shared(other)} }

// Minus subtracts.
func (m Money) Minus(other Money) Money { return Money{m.Minor - other.Minor, m.shared(other)} }

// Exceeds reports whether m is more than other.
func (m Money) Exceeds(other Money) bool { return m.Minus(other).Minor > 0 }

// Share is m × part ÷ whole, rounded down. It needs m ≥ 0 and 0 ≤ part ≤ whole.
func (m Money) Share(part, whole int64) Money {
	if part == whole {
		return m
	}
	high, low := bits.Mul64(uint64(m.Minor), uint64(part))
	quotient, _ := bits.Div64(high, low, uint64(whole))
	return Money{int64(quotient), m.Currency}
}

// Floor rounds a non-negative amount down to a multiple of step minor units.
func (m Money) Floor(step int64) Money { return Money{m.Minor - m.Minor%step, m.Currency} }

// Ceil rounds a non-negative amount up to a multiple of step minor units.
func (m Money) Ceil(step int64) Money { return Money{m.Minor + step - 1, m.Currency}.Floor(step) }

func (m Money) shared(other Money) string {
	switch {
	case m.Currency == other.Currency || other == Money{}:
		return m.Currency
	case m == Money{}:
		return other.Currency
	}
	panic(fmt.Sprintf("money: %s and %s are in different currencies", m, other))
}
