package engine

import (
	"time"

	"github.com/waybill/waybill/internal/catalog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/workers/fares"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/tools/information"
	"github.com/waybill/waybill/workers/tools/search"
)

// SearchConfig is for the search and information tools. A service that is nil hides its tool.
type SearchConfig struct {
	Weather ports.Weather
	Rates   ports.ExchangeRates
}

func (e *Engine) addSearch() error {
	c, db := e.config, e.config.Storage.DB
	cache := fares.New(db, c.Providers.Flights, time.Now, c.Log)
	hotels := catalog.Catalog{DB: db, Supplier: c.Providers.Hotels, Now: time.Now}
	// First in the list, as in a conversation.
	e.tools = append(search.Handlers(e.kit, search.Sources{Rates: c.Search.Rates, Fares: cache, Catalog: hotels}), e.tools...)
	e.tools = append(e.tools, information.Handlers(e.kit, information.Sources{Weather: c.Search.Weather, Rates: c.Search.Rates, Visas: &projections.Visas{DB: db}})...)
	e.jobs = append(e.jobs, cache.Run)
	e.chores = append(e.chores, cache.Purge, hotels.Purge)
	return nil
}
