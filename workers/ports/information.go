package ports

import (
	"context"

	"github.com/waybill/waybill/domain/travel"
)

// ExchangeRates is a service of daily reference rates.
type ExchangeRates interface {
	Latest(ctx context.Context) (travel.Rates, error)
}

// Weather is a forecast service.
type Weather interface {
	Forecast(ctx context.Context, latitude, longitude float64) (Forecast, error)
}

// Forecast is the coming days at one position, from its local today.
type Forecast struct {
	Days []ForecastDay
	// Source is the credit that the data needs.
	Source string
	// Stale means that the service did not answer, and this is the last that it gave.
	Stale bool
}

// ForecastDay has nil for what the service did not say.
type ForecastDay struct {
	Date travel.Date
	// Code is the WMO's for the day's most severe weather.
	Code                             *int
	HighC, LowC, RainMM, RainPercent *float64
}
