package main

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/toolbus"
)

const (
	sampleConversations = 60
	declinedCard        = "4000000000000002"
)

// runSample plays conversations over HTTP: some browse, some book, and a few go wrong.
func (c devCommand) runSample(ctx context.Context, url string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i := range sampleConversations {
		token, err := c.token(fmt.Sprintf("sample-%d", i))
		if err != nil {
			return err
		}
		agent := demoAgent{toolbus.NewClient(toolbus.NewHTTP(url), token), io.Discard, fmt.Sprintf("sample-%d", i), goodCard, 30 + i}
		group.Go(func() error { return agent.converse(ctx, i) })
	}
	err := group.Wait()
	if err == nil {
		fmt.Printf("The console now has %d sample conversations.\n", sampleConversations)
	}
	return err
}

func (a demoAgent) converse(ctx context.Context, script int) (err error) {
	random := rand.New(rand.NewPCG(uint64(script), 0)) //nolint:gosec // the same sample every time
	airport := func() string { return []string{"JFK", "LIS", "FCO", "NRT", "BCN", "DXB"}[random.IntN(6)] }
	leave := travel.DateOf(time.Now()).AddDays(a.daysAhead)
	// A refusal is part of the sample, so only a call that is not answered is an error.
	ask := func(tool, format string, args ...any) {
		if err == nil {
			_, err = a.client.Call(ctx, tool, fmt.Sprintf(format, args...), toolbus.WithConversationID(a.conversation))
		}
	}
	const flight = `{"search":{"origin":"CDG","destination":%q,"departure_date":%q}}`
	for day := range 1 + random.IntN(3) {
		ask("flight_search", flight, airport(), leave.AddDays(day))
	}
	ask("currency_convert", `{"amount":"%d","from":"USD","to":"EUR"}`, 100+random.IntN(900))
	switch {
	case script == 7: // an agent that is stuck on last year's date
		for range 8 {
			ask("flight_search", flight, "JFK", leave.AddDays(-365))
		}
	case script%4 == 0:
		ask("airport_lookup", `{"query":%q}`, airport())
	case script%4 == 1 && err == nil:
		_, err = a.fillTrip(ctx)
	case err == nil:
		if script%10 == 2 {
			a.card = declinedCard
		}
		_, err = a.bookTrip(ctx)
		ask("trips_list", `{}`)
	}
	return err
}
