package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/waybill/waybill/domain/booking"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/workers/tools/search"
	"github.com/waybill/waybill/workers/tools/trips"
)

const goodCard = "4242424242424242"

type demoCommand struct{}

func (demoCommand) Run(ctx context.Context) error {
	return throwaway(ctx, "", toolbus.Caller{User: "demo"}, func(url, token string, storage engine.Storage) error {
		return demonstrate(ctx, url, token, storage.Log)
	})
}

func demonstrate(ctx context.Context, url, token string, log eventlog.Store) error {
	fmt.Println("Booking in a throwaway sandbox, over HTTP. Airlines, hotels and the card are not real.")
	agent := demoAgent{client: toolbus.NewClient(toolbus.NewHTTP(url), token), out: os.Stdout, card: goodCard, daysAhead: 45}
	outcome, err := agent.bookTrip(ctx)
	if err != nil {
		return err
	}
	if err := printEvents(ctx, log); err != nil {
		return err
	}
	fmt.Printf("\n%s: reference %s, charged %s %s.\n", outcome.Status, outcome.Reference, outcome.Totals.Captured, outcome.Totals.Currency)
	if outcome.Status != booking.Confirmed {
		return errors.New("the demo's booking was not confirmed")
	}
	fmt.Println("Next, run `waybill dev` and connect your own agent.")
	return nil
}

// demoAgent books a flight from Paris and a hotel, and tells out what it does.
type demoAgent struct {
	client             *toolbus.Client
	out                io.Writer
	conversation, card string
	daysAhead          int
}

func (a demoAgent) call(ctx context.Context, tool string, out any, format string, args ...any) error {
	arguments := fmt.Sprintf(format, args...)
	fmt.Fprintf(a.out, "\n→ %s %s\n", tool, arguments)
	result, err := a.client.Call(ctx, tool, arguments, toolbus.WithConversationID(a.conversation))
	if err != nil {
		return err
	}
	return result.Decode(out)
}

func (a demoAgent) bookTrip(ctx context.Context) (*projections.BookingView, error) {
	tripID, err := a.fillTrip(ctx)
	if err != nil {
		return nil, err
	}
	var book trips.BookResult
	if err := a.call(ctx, "book", &book, `{"create":{"trip_id":%q},"idempotency_key":%[1]q}`, tripID); err != nil {
		return nil, err
	}
	pending := book.PendingBooking
	if book.Checkout == nil {
		return nil, fmt.Errorf("the booking is %s and has no payment link", pending.Status)
	}
	fmt.Fprintf(a.out, "← %s, %s %s, at %s\n", pending.Status, pending.Total, pending.Currency, book.Checkout.URL)

	fmt.Fprintln(a.out, "\n  The traveler pays there with card 4242 4242 4242 4242.")
	paid, err := http.PostForm(book.Checkout.URL, url.Values{"card": {a.card}})
	if err != nil {
		return nil, err
	}
	paid.Body.Close()
	if a.card != goodCard {
		return nil, nil
	}

	if err := a.call(ctx, "book", &book, `{"status":{"booking_id":%q,"wait_seconds":20}}`, pending.ID); err != nil {
		return nil, err
	}
	for _, item := range book.Booking.Items {
		fmt.Fprintf(a.out, "← %s %s, reference %s\n", item.Kind, item.Status, item.Reference)
	}
	return book.Booking, nil
}

func (a demoAgent) fillTrip(ctx context.Context) (string, error) {
	var flights search.FlightSearchResult
	leave := travel.DateOf(time.Now()).AddDays(a.daysAhead)
	err := a.call(ctx, "flight_search", &flights, `{"search":{"origin":"CDG","destination":"JFK","departure_date":%q,"return_date":%q}}`, leave, leave.AddDays(4))
	if err != nil || len(flights.Offers) == 0 {
		return "", cmp.Or(err, errors.New(flights.Reason))
	}
	flight := flights.Offers[0]
	fmt.Fprintf(a.out, "← %d offers; the cheapest is %s at %s %s\n", len(flights.Offers), flights.Carriers[flight.Carrier], flight.Price, flight.Currency)

	var hotels search.HotelSearchResult
	err = a.call(ctx, "hotel_search", &hotels, `{"destination":{"city_name":"New York","country_code":"US"},"checkin":%q,"checkout":%q,"adults":1}`,
		travel.DateOf(flight.ArrivalTime), leave.AddDays(4))
	if err != nil || len(hotels.Hotels) == 0 {
		return "", cmp.Or(err, errors.New(hotels.Reason))
	}
	rate := hotels.Hotels[0].Rates[0]
	fmt.Fprintf(a.out, "← %d hotels; the cheapest is %s at %s %s\n", len(hotels.Hotels), hotels.Hotels[0].Name, rate.Price, rate.Currency)

	const people = `{"travelers":[{"first_name":"Test","last_name":"Traveler","passenger_type":"adult","date_of_birth":"1990-01-01","gender":"female"}],` +
		`"contact":{"email":"traveler@example.com","phone":"+442079460000"}}`
	var cart trips.TripResult
	if err := a.call(ctx, "trip", &cart, `{"add_item":{"trip_item_token":%q}}`, flight.Token); err != nil {
		return "", err
	}
	fmt.Fprintf(a.out, "← %s, total %s; %d things missing\n", cart.TripID, cart.Total, len(cart.Missing))
	if err := a.call(ctx, "trip", &cart, `{"trip_id":%q,"add_item":{"trip_item_token":%q},"upsert_travelers":%s}`, cart.TripID, rate.Token, people); err != nil {
		return "", err
	}
	fmt.Fprintf(a.out, "← total %s; %d things missing\n", cart.Total, len(cart.Missing))
	return cart.TripID, nil
}

func printEvents(ctx context.Context, log eventlog.Store) error {
	page, err := log.ReadAll(ctx, eventlog.Position{}, eventlog.NoCalls, 100)
	fmt.Println("\nThe event log:")
	for _, e := range page.Events {
		note := ""
		if e.Type == "booking.StatusChanged" || e.Type == "booking.CaptureRequested" {
			note = string(e.Data)
		}
		fmt.Println(strings.TrimRight(fmt.Sprintf("  %-26s %s", e.Type, note), " "))
	}
	return err
}
