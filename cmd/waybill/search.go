package main

import (
	"errors"

	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/frankfurter"
	"github.com/waybill/waybill/internal/openmeteo"
	"github.com/waybill/waybill/internal/sandbox"
)

type searchCommands struct {
	Import importCommand `cmd:"" group:"Operate" help:"Load a fare feed, hotels or visa rules, also while a server runs."`
}

type searchFlags struct {
	OpenMeteoURL   string `name:"open-meteo-url" placeholder:"URL" help:"Turns on weather_forecast: https://customer-api.open-meteo.com, or your own."`
	OpenMeteoKey   string `placeholder:"KEY" help:"Open-Meteo's key, which commercial use needs."`
	FrankfurterURL string `name:"frankfurter-url" placeholder:"URL" help:"Turns on currency_convert and display prices: https://api.frankfurter.dev, or your own."`
}

func (f searchFlags) configureSearch(c *engine.Config) (problems error) {
	var err error
	if f.OpenMeteoURL != "" {
		if c.Search.Weather, err = openmeteo.New(f.OpenMeteoURL, f.OpenMeteoKey, c.Log); err != nil {
			problems = errors.New("--open-meteo-url must be a plain http or https address, and https with a key")
		}
	} else if f.OpenMeteoKey != "" {
		problems = errors.New("--open-meteo-key needs --open-meteo-url, such as https://customer-api.open-meteo.com")
	}
	if f.FrankfurterURL != "" {
		if c.Search.Rates, err = frankfurter.New(f.FrankfurterURL, c.Log); err != nil {
			problems = errors.Join(problems, errors.New("--frankfurter-url must be a plain http or https address, such as https://api.frankfurter.dev"))
		}
	}
	return problems
}

func useSandboxForSearch(c *engine.Config, world *sandbox.World) {
	c.Search = engine.SearchConfig{Weather: world.Information(), Rates: world.Information()}
}
