package information

import (
	"context"
	"strings"

	"github.com/waybill/waybill/domain/money"
	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var currencyConvert = toolbus.Tool[ConversionInput, Conversion]{
	Name: "currency_convert",
	Description: "Convert an amount at the day's reference rate. Use it for an estimate; nothing is charged at this rate. " +
		"Do not use it on search results: give the search a currency.",
	Domain: toolbus.DomainInformation, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: timeout, Cost: 1,
}

// ConversionInput is the arguments of currency_convert.
type ConversionInput struct {
	Amount string `json:"amount" format:"decimal"`
	From   string `json:"from" format:"code" doc:"ISO 4217 code."`
	To     string `json:"to" format:"code"`
}

// Conversion is the result of currency_convert.
type Conversion struct {
	Amount   string      `json:"amount" doc:"Converted."`
	Currency string      `json:"currency"`
	Rate     string      `json:"rate" doc:"What one unit of from buys."`
	RateDate travel.Date `json:"rate_date"`
	Notice   string      `json:"notice,omitempty"`
	tools.Closing
}

// maxConverted is in minor units.
const maxConverted = 1e18

func checkConversion(in ConversionInput, p *toolbus.Problems) {
	for _, field := range [][2]string{{"from", in.From}, {"to", in.To}} {
		if _, known := money.Digits(field[1]); !known {
			p.Add(field[0], "%q is not an ISO 4217 code such as USD or EUR", toolbus.Clip(field[1], 40))
		}
	}
	if _, known := money.Digits(in.From); known {
		if _, err := money.Parse(in.Amount, in.From); err != nil {
			p.Add("amount", "%v", err)
		}
	}
}

func (d desk) currencyConvert(ctx context.Context, call *toolbus.Call, in ConversionInput) (Conversion, error) {
	rates, err := d.Rates.Latest(ctx)
	if err != nil {
		return Conversion{}, d.serviceFailed(ctx, call, "exchange-rate", err)
	}
	exchange, known := rates.Between(in.From, in.To)
	if !known {
		return Conversion{}, refusal.New(refusal.NotFound, "Tell the traveler that no rate is published. Do not guess one.", "The rate service has no rate between %s and %s.", in.From, in.To)
	}
	amount, _ := money.Parse(in.Amount, in.From) // it was checked
	converted := exchange.Convert(amount)
	if converted.Minor > maxConverted {
		return Conversion{}, refusal.Invalid("amount", "is too large to convert")
	}
	rate := strings.TrimSuffix(strings.TrimRight(exchange.Rate.FloatString(10), "0"), ".")
	result := Conversion{Amount: converted.Decimal(), Currency: in.To, Rate: rate, RateDate: rates.Date, Closing: d.Close("")}
	if rates.Stale {
		result.Notice = "The rate service did not answer; this is the last rate that it gave."
	}
	return result, nil
}
