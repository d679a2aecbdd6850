package duffel

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
)

func TestAFilteredSearchReadsOnUntilItHasItsOffersOrFails(t *testing.T) {
	const failingPage = 2 * maxPages
	c := against(t, routes{"GET /air/offers": func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.URL.Query().Get("after"))
		if page == failingPage {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		fmt.Fprintf(w, `{"data": [%s], "meta": {"after": "%d"}}`, strings.Replace(offerJSON, "off_1", fmt.Sprint(page), 1), page+1)
	}})
	wanting := func(page int) ([]travel.Offer, error) {
		filtered := query
		filtered.Limit, filtered.Wanted = 1, func(o travel.Offer) bool { return o.Ref == fmt.Sprint(page) }
		return c.Search(t.Context(), filtered)
	}
	if offers := must(wanting(maxPages + 3)); len(offers) != maxPages+4 {
		t.Errorf("it read %d pages", len(offers))
	}
	if _, err := wanting(failingPage + 1); !errors.Is(err, ports.ErrUnavailable) {
		t.Errorf("offers that could not be read passed for none: %v", err)
	}
}

func TestFillingTheCacheLeavesHalfOfTheLimitToTravelers(t *testing.T) {
	remaining := 30
	c := against(t, routes{"POST /air/offer_requests": func(w http.ResponseWriter, r *http.Request) {
		remaining--
		w.Header().Set("Ratelimit-Limit", "30")
		w.Header().Set("Ratelimit-Remaining", fmt.Sprint(remaining))
		w.Header().Set("Ratelimit-Reset", "60")
		withData(`{"id": "orq_1"}`)(w, r)
	}})
	background := query
	background.Background = true
	for range 30 {
		_, _ = c.Search(t.Context(), background) // the later ones are not sent
	}
	if _, err := c.Search(t.Context(), query); err != nil || remaining != 14 {
		t.Errorf("a traveler's search left %d (%v)", remaining, err)
	}
}

func TestTimesHoldAcrossTheDateLineAndAClockChange(t *testing.T) {
	for _, c := range [][5]string{
		{"Pacific/Auckland", "2030-03-02T10:00:00", "Pacific/Honolulu", "2030-03-01T19:00:00", "+13:00 -10:00"},
		{"America/New_York", "2030-03-30T22:00:00", "Europe/London", "2030-03-31T11:00:00", "-04:00 +01:00"},
	} {
		moved := strings.NewReplacer("Europe/London", c[0], "2030-03-01T10:00:00", c[1], "America/New_York", c[2], "2030-03-01T13:00:00", c[3]).Replace(offerJSON)
		way := must(against(t, routes{"GET /air/offers": withData("[" + moved + "]")}).Search(t.Context(), query))[0].Flight.Slices[0]
		if got := fmt.Sprint(way.First().Departs.Format("-07:00 "), way.Last().Arrives.Format("-07:00 "), way.Duration()); got != c[4]+" 8h0m0s" {
			t.Errorf("%s to %s: %s", c[0], c[2], got)
		}
	}
}
