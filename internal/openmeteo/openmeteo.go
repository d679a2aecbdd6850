// Package openmeteo reads daily forecasts from Open-Meteo.
package openmeteo

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/providerhttp"
	"github.com/waybill/waybill/workers/ports"
)

const freshFor, keepFor = 30 * time.Minute, 48 * time.Hour

type wireForecast struct {
	Daily struct {
		Time        []travel.Date `json:"time"`
		Code        []*int        `json:"weather_code"`
		High        []*float64    `json:"temperature_2m_max"`
		Low         []*float64    `json:"temperature_2m_min"`
		Rain        []*float64    `json:"precipitation_sum"`
		RainPercent []*float64    `json:"precipitation_probability_max"`
	} `json:"daily"`
}

// Client implements ports.Weather.
type Client struct {
	url  string
	memo *providerhttp.Memo[wireForecast]
}

// New takes a base such as https://customer-api.open-meteo.com and a key, which may be empty. It calls nobody.
func New(base, key string, log *slog.Logger) (*Client, error) {
	base, err := providerhttp.BaseURL(base, key != "")
	query := url.Values{
		"daily":    {"weather_code,temperature_2m_max,temperature_2m_min,precipitation_sum,precipitation_probability_max"},
		"timezone": {"auto"}, "forecast_days": {"16"},
	}
	if key != "" {
		query.Set("apikey", key)
	}
	usable := func(w wireForecast) bool { return len(w.Daily.Time) > 0 }
	return &Client{
		strings.TrimSuffix(base, "/v1") + "/v1/forecast?" + query.Encode(),
		providerhttp.NewMemo(providerhttp.New("open-meteo", http.Header{}, log), freshFor, keepFor, usable),
	}, err
}

// Forecast asks for a position to about a kilometer.
func (c *Client) Forecast(ctx context.Context, latitude, longitude float64) (ports.Forecast, error) {
	wire, stale, err := c.memo.Get(ctx, c.url+fmt.Sprintf("&latitude=%.2f&longitude=%.2f", latitude, longitude))
	forecast, d := ports.Forecast{Source: "Open-Meteo.com, CC BY 4.0", Stale: stale}, wire.Daily
	for i, date := range d.Time {
		forecast.Days = append(forecast.Days, ports.ForecastDay{
			Date: date, Code: at(d.Code, i), HighC: at(d.High, i), LowC: at(d.Low, i), RainMM: at(d.Rain, i), RainPercent: at(d.RainPercent, i),
		})
	}
	return forecast, err
}

func at[T any](values []*T, i int) *T {
	if i < len(values) {
		return values[i]
	}
	return nil
}
