package information

import (
	"cmp"
	"context"
	"slices"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools"
)

var weatherForecast = toolbus.Tool[WeatherInput, WeatherResult]{
	Name: "weather_forecast",
	Description: "The daily forecast for a place, up to 16 days ahead; a week without dates. Give location, or latitude and longitude. " +
		"Use it for a trip that is near. Do not use it for climate or later dates.",
	Domain: toolbus.DomainInformation, Roles: tools.Travelers, SideEffects: toolbus.Read, Timeout: timeout, Cost: 1,
}

// WeatherInput is the arguments of weather_forecast.
type WeatherInput struct {
	Location    string      `json:"location,omitempty" doc:"A place's name or an airport's code."`
	CountryCode string      `json:"country_code,omitempty" format:"code"`
	Latitude    *float64    `json:"latitude,omitempty" min:"-90" max:"90"`
	Longitude   *float64    `json:"longitude,omitempty" min:"-180" max:"180"`
	StartDate   travel.Date `json:"start_date,omitempty" format:"date"`
	EndDate     travel.Date `json:"end_date,omitempty" format:"date"`
}

// WeatherResult is the result of weather_forecast.
type WeatherResult struct {
	Place   string       `json:"place,omitempty"`
	Country string       `json:"country_code,omitempty"`
	Days    []WeatherDay `json:"days"`
	Source  string       `json:"source"`
	Reason  string       `json:"reason,omitempty" doc:"Why there are no days."`
	Notice  string       `json:"notice,omitempty"`
	tools.Closing
}

// WeatherDay is one local day.
type WeatherDay struct {
	Date        travel.Date `json:"date"`
	Conditions  string      `json:"conditions,omitempty"`
	HighC       *float64    `json:"high_c,omitempty"`
	LowC        *float64    `json:"low_c,omitempty"`
	RainMM      *float64    `json:"precipitation_mm,omitempty"`
	RainPercent *float64    `json:"precipitation_percent,omitempty" doc:"The chance of any."`
}

const daysShown = 7

func (d desk) checkWeather(in WeatherInput, p *toolbus.Problems) {
	d.CheckCountry(p, "country_code", in.CountryCode)
	if (in.Location == "") == (in.Latitude == nil) || (in.Latitude == nil) != (in.Longitude == nil) {
		p.Add("location", "give either it, or both latitude and longitude")
	}
	if in.EndDate != "" && in.EndDate < in.StartDate {
		p.Add("end_date", "%s is before the start on %s", in.EndDate, in.StartDate)
	}
}

func (d desk) weatherForecast(ctx context.Context, call *toolbus.Call, in WeatherInput) (result WeatherResult, err error) {
	var area travel.Area
	if in.Latitude != nil {
		area = travel.Area{Latitude: *in.Latitude, Longitude: *in.Longitude}
	} else if area, err = tools.Locate(d.Places, in.Location, in.CountryCode); err != nil {
		return result, err
	}
	answered := call.AskSupplier()
	forecast, err := d.Weather.Forecast(ctx, area.Latitude, area.Longitude)
	answered()
	if err != nil {
		return result, d.serviceFailed(ctx, call, "weather", err)
	}
	result = WeatherResult{Place: area.Name, Country: area.Country, Source: forecast.Source, Closing: d.Close("")}
	start := cmp.Or(in.StartDate, travel.DateOf(d.Now().In(d.Places.ZoneAt(area))))
	end := cmp.Or(in.EndDate, start.AddDays(daysShown-1))
	for _, day := range forecast.Days {
		if start <= day.Date && day.Date <= end {
			result.Days = append(result.Days, WeatherDay{day.Date, conditions(day.Code), day.HighC, day.LowC, day.RainMM, day.RainPercent})
		}
	}
	first, last := forecast.Days[0].Date, forecast.Days[len(forecast.Days)-1].Date
	if span := "The forecast runs only from " + string(first) + " to " + string(last) + "."; result.Days == nil {
		call.MarkEmpty("beyond_forecast")
		result.Reason = span
	} else if start < first || end > last {
		result.Notice = span
	}
	if forecast.Stale {
		result.Notice = "The weather service did not answer; this is the last forecast that it gave. " + result.Notice
	}
	return result, nil
}

// Each of skies is for the WMO codes from the one at its place in firstCodes.
var (
	firstCodes = []int{0, 1, 2, 3, 45, 51, 56, 61, 66, 71, 80, 85, 95}
	skies      = []string{"clear", "mainly clear", "partly cloudy", "overcast", "fog", "drizzle", "freezing drizzle", "rain", "freezing rain", "snow", "showers", "snow showers", "thunderstorm"}
)

func conditions(code *int) string {
	if code == nil || *code < 0 || *code > 99 {
		return ""
	}
	after, _ := slices.BinarySearch(firstCodes, *code+1)
	return skies[after-1]
}
