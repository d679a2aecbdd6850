package search

import (
	"context"
	"math/big"
	"strings"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
)

// Display is how the traveler reads prices and texts.
type Display struct {
	Currency string `json:"currency,omitempty" format:"code" doc:"ISO 4217. Budgets are read in it; adds display_price."`
	Locale   string `json:"locale,omitempty" format:"id" doc:"Such as fr-FR. Only hotel_details translates."`
}

func (d Display) check(p *toolbus.Problems) {
	if _, known := money.Digits(d.Currency); !known && d.Currency != "" {
		p.Add("currency", "%q is not an ISO 4217 code such as USD or EUR", toolbus.Clip(d.Currency, 40))
	}
}

func checkBudget(p *toolbus.Problems, path, amount string) {
	if amount != "" && strings.Trim(amount, "0.") == "" {
		p.Add(path, "is zero, which nothing costs; leave it out for no limit")
	}
}

// display is one search's view of money.
type display struct {
	// exchange is nil when prices are shown only as they are sold.
	exchange *travel.Exchange
	// budget is in the selling currency, or nil.
	budget *money.Money
	notice string
}

// display reads a budget, which may be empty, for so many nights. Without a rate a search goes
// on in the selling currency, unless it has a budget that cannot be read.
func (s searches) display(ctx context.Context, in Display, budget string, times int) (d display, err error) {
	selling := s.Pricing.Currency
	if in.Currency != "" && in.Currency != selling {
		var rates travel.Rates
		if s.Rates != nil {
			if rates, err = s.Rates.Latest(ctx); err != nil {
				s.Log.Warn("the exchange-rate service failed", "error", err)
			}
		}
		switch exchange, known := rates.Between(selling, in.Currency); {
		case known && rates.Stale:
			d.notice = "Display prices use the rates of " + string(rates.Date) + ", as the rate service did not answer."
			fallthrough
		case known:
			d.exchange = &exchange
		case budget != "":
			return d, refusal.Invalid("currency", "there is no exchange rate for %s now; leave currency out and give the budget in %s", in.Currency, selling)
		default:
			d.notice = "There is no exchange rate for " + in.Currency + " now, so prices are only in " + selling + "."
		}
	}
	if budget != "" {
		exchange, _ := travel.Rates{}.Between(selling, selling)
		if d.exchange != nil {
			exchange = *d.exchange
		}
		amount, _ := new(big.Rat).SetString(budget) // the schema admits only decimals
		d.budget = new(exchange.Cap(amount, times))
	}
	return d, nil
}

func (d display) amount(price money.Money) money.Money {
	if d.exchange == nil {
		return price
	}
	return d.exchange.Convert(price)
}

func (d display) price(price money.Money) projections.Displayed {
	if d.exchange == nil {
		return projections.Displayed{}
	}
	return projections.Displayed{DisplayPrice: d.amount(price).Decimal(), DisplayCurrency: d.exchange.To}
}

func (d display) affords(price money.Money) bool {
	return d.budget == nil || price.Minor <= d.budget.Minor
}
