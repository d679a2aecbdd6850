package limits_test

import (
	"slices"
	"testing"
	"time"

	"github.com/bojanz/currency"
	"pgregory.net/rapid"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/internal/stripe/limits"
	"github.com/waybill/waybill/workers/ports"
)

func amount(t *testing.T, text string) (m money.Money) {
	if err := m.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAmountsAreWrittenWithStripesDecimalsNotISOs(t *testing.T) {
	for text, want := range map[string]int64{
		"412.50 USD": 41250, "500 JPY": 500, "500 MGA": 500, "500 ISK": 50000,
		"500 HUF": 50000, "500 TWD": 50000, "5.120 KWD": 5120, "999999.99 USD": 99_999_999,
	} {
		if got, err := limits.Units(amount(t, text)); got != want || err != nil {
			t.Errorf("%s: got %d, %v, want %d", text, got, err, want)
		}
	}
}

func TestTheBoundsOfACharge(t *testing.T) {
	for text, want := range map[string]bool{
		"0.50 USD": true, "0.49 USD": false, "0.49 EUR": false, "0.30 GBP": true, "0.29 GBP": false,
		"49 JPY": false, "175 HUF": true, "174 HUF": false, "0 CHF": false, "-5 USD": false,
		"1000000 USD": false, "999999 ISK": true, "1000000 ISK": false,
		"5.124 KWD": false, "500.50 MGA": false, "5000 UGX": false,
	} {
		if err := limits.Chargeable(amount(t, text)); (err == nil) != want {
			t.Errorf("%s: got %v, want chargeable %t", text, err, want)
		}
	}
}

func TestEveryMultipleOfAStepComesBackUnchanged(t *testing.T) {
	codes := slices.DeleteFunc(slices.Clone(currency.GetCurrencyCodes()), func(code string) bool { return code == "UGX" })
	rapid.Check(t, func(t *rapid.T) {
		code := rapid.SampledFrom(codes).Draw(t, "currency")
		step, _ := limits.Step(code)
		sent := money.Money{Minor: step * rapid.Int64Range(1, 999_999).Draw(t, "steps"), Currency: code}
		units, _ := limits.Units(sent)
		if back, err := limits.Amount(units, code); back != sent || err != nil {
			t.Fatalf("%s came back as %s, %v", sent, back, err)
		}
	})
}

func TestExpiryIsAlwaysInStripesWindowAndCoversTheDeadlineIfItCan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		asked := time.Unix(1_900_000_000, rapid.Int64Range(0, 999_999_999).Draw(t, "nanoseconds"))
		quote := time.Duration(rapid.Int64Range(-60, 48*3600).Draw(t, "seconds")) * time.Second
		life := time.Unix(limits.ExpiresAt(ports.CheckoutRequest{RequestedAt: asked, Deadline: asked.Add(quote)}).Unix(), 0).Sub(asked)
		if life < 35*time.Minute || life > 24*time.Hour || life < min(quote, 23*time.Hour+55*time.Minute) {
			t.Fatalf("a quote of %s got a checkout of %s", quote, life)
		}
	})
}

func TestACheckoutThatStripeWouldNotOpenIsRefused(t *testing.T) {
	line := func(text string) ports.CheckoutLine {
		return ports.CheckoutLine{Name: "Flight", Amount: amount(t, text)}
	}
	for name, lines := range map[string][]ports.CheckoutLine{
		"no lines":         nil,
		"101 lines":        slices.Repeat([]ports.CheckoutLine{line("1 USD")}, 101),
		"two currencies":   {line("1 USD"), line("1 EUR")},
		"a negative line":  {line("9 USD"), line("-1 USD")},
		"too large in sum": {line("600000 USD"), line("600000 USD")},
		"no name":          {{Amount: amount(t, "1 USD")}},
	} {
		if _, err := limits.Total(lines, "https://example.com"); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
	if _, err := limits.Total([]ports.CheckoutLine{line("1 USD")}, ""); err == nil {
		t.Error("no return URL: accepted")
	}
}
