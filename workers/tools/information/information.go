// Package information has the tools that answer questions around a trip.
package information

import (
	"context"
	"time"

	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/tools"
)

const timeout = 3 * time.Second

// Sources are what the tools use beside the kit. A service that is nil hides its tool.
type Sources struct {
	Weather ports.Weather
	Rates   ports.ExchangeRates
	Visas   *projections.Visas
}

type desk struct {
	*tools.Kit
	Sources
}

// Handlers returns the tools. visa_requirements is hidden until a table is imported.
func Handlers(kit *tools.Kit, sources Sources) []toolbus.Handler {
	d := desk{kit, sources}
	visas := tools.Bind(visaRequirements, d.checkVisa, d.visaRequirements)
	visas.Spec.Offered = d.Visas.Loaded
	handlers := []toolbus.Handler{tools.Bind(airportLookup, nil, d.airportLookup), visas}
	if d.Weather != nil {
		handlers = append(handlers, tools.Bind(weatherForecast, d.checkWeather, d.weatherForecast))
	}
	if d.Rates != nil {
		handlers = append(handlers, tools.Bind(currencyConvert, checkConversion, d.currencyConvert))
	}
	return handlers
}

func (d desk) serviceFailed(ctx context.Context, call *toolbus.Call, service string, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	d.Log.Warn("a service failed", "call_id", call.ID, "service", service, "error", err)
	return &toolbus.Error{
		Code: toolbus.CodeSupplierUnavailable, Message: "The " + service + " service gave no usable answer.",
		Next: "Try again later. Do not guess the answer.", Retryable: true,
	}
}
