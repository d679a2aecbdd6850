package sandbox

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"strconv"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/sandbox/inventory"
	"github.com/waybill/waybill/workers/ports"
)

// Information stands in for the weather and exchange-rate services.
type Information struct{ world *World }

// Information implements ports.Weather and ports.ExchangeRates.
func (w *World) Information() Information { return Information{w} }

// Latest never fails.
func (i Information) Latest(context.Context) (travel.Rates, error) {
	return inventory.Rates(i.world.now()), nil
}

// Forecast never fails.
func (i Information) Forecast(_ context.Context, latitude, longitude float64) (ports.Forecast, error) {
	return inventory.Forecast(latitude, longitude, i.world.now()), nil
}

// serveRates is Frankfurter's door.
func (w *World) serveRates(out http.ResponseWriter, _ *http.Request) {
	latest, rates := inventory.Rates(w.now()), map[string]float64{}
	for currency, worth := range latest.Worth {
		rates[currency], _ = worth.Float64()
	}
	delete(rates, "USD")
	answer(out, map[string]any{"amount": 1, "base": "USD", "date": latest.Date, "rates": rates})
}

// serveForecast is Open-Meteo's door.
func (w *World) serveForecast(out http.ResponseWriter, r *http.Request) {
	latitude, northErr := strconv.ParseFloat(r.FormValue("latitude"), 64)
	longitude, eastErr := strconv.ParseFloat(r.FormValue("longitude"), 64)
	if onEarth := math.Abs(latitude) <= 90 && math.Abs(longitude) <= 180; northErr != nil || eastErr != nil || !onEarth {
		http.Error(out, `{"error":true,"reason":"latitude and longitude are required"}`, http.StatusBadRequest)
		return
	}
	daily := map[string][]any{}
	for _, day := range inventory.Forecast(latitude, longitude, w.now()).Days {
		for name, value := range map[string]any{
			"time": day.Date, "weather_code": day.Code, "temperature_2m_max": day.HighC, "temperature_2m_min": day.LowC,
			"precipitation_sum": day.RainMM, "precipitation_probability_max": day.RainPercent,
		} {
			daily[name] = append(daily[name], value)
		}
	}
	answer(out, map[string]any{"latitude": latitude, "longitude": longitude, "daily": daily})
}

func answer(out http.ResponseWriter, body any) {
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(body) // the caller may have gone
}
