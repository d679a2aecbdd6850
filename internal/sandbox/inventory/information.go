package inventory

import (
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

const forecastDays = 16

// Rates are the rough ones that prices are made with, against the US dollar.
func Rates(now time.Time) travel.Rates {
	worth := map[string]*big.Rat{"USD": big.NewRat(1, 1)}
	for currency, hundredths := range rates() {
		worth[currency] = big.NewRat(hundredths, 100)
	}
	return travel.Rates{Date: travel.DateOf(now.UTC()), Worth: worth}
}

// Forecast invents weather that suits the latitude and the season.
func Forecast(latitude, longitude float64, now time.Time) ports.Forecast {
	forecast := ports.Forecast{Source: "The sandbox's invention"}
	today := travel.DateOf(now.In(world.ZoneAt(travel.Area{Latitude: latitude, Longitude: longitude})))
	for i := range forecastDays {
		date := today.AddDays(i)
		d := seeded(fmt.Sprintf("%.2f %.2f", latitude, longitude), string(date))
		summer := math.Cos(2 * math.Pi * float64(date.In(time.UTC).YearDay()-200) / 365)
		high := math.Round(31-latitude*latitude/160+summer*latitude/5) + float64(d.roll(-3, 3))
		code, rain, chance := pick(&d, []int{0, 1, 2, 3}), 0, d.roll(0, 20)
		if d.roll(0, 3) == 0 {
			code, rain, chance = 61, d.roll(1, 12), d.roll(55, 95)
		}
		if rain > 0 && high < 2 {
			code = 71
		}
		forecast.Days = append(forecast.Days, ports.ForecastDay{
			Date: date, Code: &code, HighC: &high, LowC: new(high - float64(d.roll(4, 10))), RainMM: new(float64(rain)), RainPercent: new(float64(chance)),
		})
	}
	return forecast
}
