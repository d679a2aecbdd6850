package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/places"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

// The suite in workers/ports/suppliertest covers what the sandbox shares with real suppliers.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, dir string) *World {
	world := must(Open(t.Context(), Config{Dir: dir}))
	t.Cleanup(func() { world.Close() })
	return world
}

func flightOrder(ctx context.Context, world *World, bookingID string) ports.OrderRequest {
	paris, _ := places.World{}.Metro("PAR")
	rome, _ := places.World{}.Metro("ROM")
	offers := must(world.Flights().Search(ctx, ports.FlightQuery{
		Legs: []ports.Leg{{Origin: paris, Destination: rome, Date: travel.DateOf(time.Now()).AddDays(30)}}, Party: travel.Occupancy{Adults: 1}, Currency: "EUR",
	}))
	return ports.OrderRequest{
		BookingID: bookingID, ItemID: "item_1", Offer: offers[0], Contact: travel.Contact{Email: "secret@example.com", Phone: "+33155550000"},
		Travelers: [][]travel.Traveler{{{FirstName: "Secretfirst", LastName: "Secretlast", Born: "1970-01-01", Gender: "male", Title: "mr", Passport: travel.Passport{Number: "Secret123"}}}},
	}
}

func TestTheLedgerOutlivesTheProcessAndHoldsNobodysDetails(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	request := flightOrder(t.Context(), first, "bkg_1")
	order := must(first.Flights().Order(t.Context(), request))
	must(first.Flights().Order(t.Context(), flightOrder(t.Context(), first, "bkg_2")))

	// The first world stays open, as a killed process leaves its files.
	second, mux, answer := open(t, dir), http.NewServeMux(), httptest.NewRecorder()
	second.Mount(mux)
	mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/sandbox/ledger?booking_id=bkg_1", nil))
	want := fmt.Sprintf(`{"orders":[{"booking_id":"bkg_1","item_id":"item_1","kind":"flight","status":"confirmed","amount":%q,"currency":"EUR","reference":%q}],"payments":[]}`+"\n",
		request.Offer.Cost.Decimal(), order.Reference)
	if answer.Body.String() != want {
		t.Errorf("got  %swant %s", answer.Body, want)
	}
	if _, err := second.Flights().Quote(t.Context(), request.Offer); err != nil {
		t.Errorf("another process cannot quote the offer: %v", err)
	}
	var stored []byte
	for _, file := range must(filepath.Glob(filepath.Join(dir, "*"))) {
		stored = append(stored, bytes.ToLower(must(os.ReadFile(file)))...)
	}
	if !bytes.Contains(stored, []byte("bkg_1")) || bytes.Contains(stored, []byte("secret")) || bytes.Contains(stored, []byte("33155550000")) {
		t.Error("the files lack the order, or hold a traveler's details")
	}
}

func TestADelayedOrderIsMadeAfterItsCallerHasLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		world := open(t, t.TempDir())
		if err := world.Faults().Add(faults.Fault{Op: "flight.order", Effect: faults.Delay, DelayMS: 60_000, Times: 2}); err != nil {
			t.Fatal(err)
		}
		order := func() ports.OrderRequest {
			ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
			defer cancel()
			request, start := flightOrder(ctx, world, "bkg_1"), time.Now()
			if _, err := world.Flights().Order(ctx, request); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 10*time.Second {
				t.Fatalf("got %v after %s", err, time.Since(start))
			}
			return request
		}
		request := order()
		early := must(world.Flights().FindOrder(t.Context(), request))
		time.Sleep(time.Minute)
		if late := must(world.Flights().FindOrder(t.Context(), request)); early != nil || late == nil {
			t.Errorf("found %v, and later %v", early, late)
		}

		order()
		if start := time.Now(); world.Close() != nil || time.Since(start) > 0 {
			t.Error("Close waits for the delay")
		}
	})
}

func TestRisenPricesAreBounded(t *testing.T) {
	var rises priceRises
	for i := range maxRisenOffers + 10 {
		rises.add(fmt.Sprint(i))
	}
	if len(rises.counts) != maxRisenOffers || rises.of(fmt.Sprint(maxRisenOffers+9)) != 1 {
		t.Errorf("%d are remembered", len(rises.counts))
	}
}
