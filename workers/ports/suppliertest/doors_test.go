package suppliertest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/duffel"
	"github.com/waybill/waybill/workers/ports"
)

func TestCheckAcceptsAGoodKey(t *testing.T) {
	each(t, []backend{duffelDoor, liteAPIDoor, duffelTestMode, liteAPITestMode}, func(r *rig) {
		r.want(Done, r.Supplier.(interface{ Check(context.Context) error }).Check(r.Context()))
	})
}

func TestADuffelAccountInAnotherCurrencyIsRefused(t *testing.T) {
	each(t, []backend{duffelDoor}, func(r *rig) {
		r.Supplier = must(duffel.New(duffel.Config{Token: "duffel_test_ISK", URL: r.url}))
		_, err := r.search(oneAdult)
		r.want(string(ports.WrongCurrency), err)
	})
}

func TestAScheduleChangeReachesTheWebhook(t *testing.T) {
	each(t, []backend{duffelDoor}, func(r *rig) {
		request, _ := r.book(r.find(anyOffer))
		told := make(chan string, 1)
		hook := httptest.NewServer(must(duffel.NewWebhook(r.Supplier.(*duffel.Client), "secret", nil,
			func(_ context.Context, bookingID, itemID, _ string, slices []travel.Slice) error {
				told <- fmt.Sprint(bookingID, itemID, slices[1].Last().Arrives.Sub(request.Offer.Flight.Slices[1].Last().Arrives))
				return nil
			})))
		defer hook.Close()
		change := func(url string) int {
			body := fmt.Sprintf(`{"booking_id": %q, "minutes": 95, "webhook_url": %q, "webhook_secret": "secret"}`, request.BookingID, url)
			response, err := http.Post(r.url+"/sandbox/schedule-change", "application/json", strings.NewReader(body))
			r.want(Done, err)
			defer response.Body.Close()
			return response.StatusCode
		}
		if status := change("/no/host"); status != http.StatusUnprocessableEntity {
			r.Errorf("an address that is not loopback got HTTP %d", status)
		}
		if status := change(hook.URL); status != http.StatusOK || len(told) != 1 {
			r.Fatalf("HTTP %d, told %d times", status, len(told))
		}
		if got, want := <-told, fmt.Sprint(request.BookingID, request.ItemID, 95*time.Minute); got != want {
			r.Errorf("told %s, want %s", got, want)
		}
	})
}
