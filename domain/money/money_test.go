package money_test

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/waybill/waybill/domain/money"
)

func TestParseIsExactOrRefuses(t *testing.T) {
	for input, want := range map[[2]string]string{
		{"412.5", "USD"}: "412.50", {"0.07", "EUR"}: "0.07", {"1200", "JPY"}: "1200", {"1200.00", "JPY"}: "1200", {"1.234", "KWD"}: "1.234",
		{"1.005", "USD"}: "", {"0.5", "JPY"}: "", {"-1", "USD"}: "", {"1,50", "EUR"}: "", {"1e3", "USD"}: "", {"", "USD"}: "", {".", "USD"}: "",
		{"1.2.3", "USD"}: "", {"1 2", "USD"}: "", {"99999999999999999999", "USD"}: "", {"1", "usd"}: "", {"1", ""}: "",
	} {
		parsed, err := money.Parse(input[0], input[1])
		if (err != nil) != (want == "") || err == nil && parsed.Decimal() != want {
			t.Errorf("%q gives %v, %v; want %q", input, parsed, err, want)
		}
	}
}

func TestAmountsSurviveStorage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		amount := money.Money{
			Minor: rapid.Int64Range(-1e14, 1e14).Draw(t, "minor"), Currency: rapid.SampledFrom([]string{"USD", "JPY", "KWD", "CLF"}).Draw(t, "currency"),
		}
		text, _ := amount.MarshalText()
		var back money.Money
		if err := back.UnmarshalText(text); err != nil || back != amount {
			t.Fatalf("%s came back as %v, %v", text, back, err)
		}
	})
}

func TestShareNeverOverflows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		minor, whole := rapid.Int64Range(0, 1e15).Draw(t, "minor"), rapid.Int64Range(1, 1e15).Draw(t, "whole")
		part := rapid.Int64Range(0, whole).Draw(t, "part")
		want := new(big.Int).Mul(big.NewInt(minor), big.NewInt(part))
		if got := (money.Money{Minor: minor, Currency: "USD"}).Share(part, whole); got.Minor != want.Div(want, big.NewInt(whole)).Int64() {
			t.Fatalf("got %d, want %s", got.Minor, want)
		}
	})
}

func TestCurrenciesDoNotMix(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("dollars were added to euros")
		}
	}()
	money.Money{Minor: 1, Currency: "USD"}.Plus(money.Money{Minor: 1, Currency: "EUR"})
}
