package duffel

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/workers/ports"
	"github.com/waybill/waybill/workers/ports/suppliertest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const offerJSON = `{"id": "off_1", "total_amount": "412.50", "total_currency": "USD", "expires_at": "2030-01-01T00:30:00Z",
	"owner": {"iata_code": "ZZ", "name": "Test Air"}, "passengers": [{"id": "pas_1", "type": "adult", "age": null}],
	"conditions": {"refund_before_departure": {"allowed": true, "penalty_amount": "50.00", "penalty_currency": "USD"}, "change_before_departure": null},
	"slices": [{"segments": [` + segmentJSON + `]}]}`

const segmentJSON = `{"id": "seg_1", "departing_at": "2030-03-01T10:00:00", "arriving_at": "2030-03-01T13:00:00", "duration": "PT8H", "aircraft": null,
	"origin": {"iata_code": "LHR", "time_zone": "Europe/London"}, "destination": {"iata_code": "JFK", "time_zone": "America/New_York"},
	"marketing_carrier": {"iata_code": "ZZ"}, "marketing_carrier_flight_number": "0104", "operating_carrier": {"iata_code": "ZZ"},
	"passengers": [{"passenger_id": "pas_1", "cabin_class": "economy", "baggages": [{"type": "checked", "quantity": 1}]}]}`

const orderJSON = `{"id": "ord_1", "booking_reference": "ABC123", "total_amount": "412.50", "total_currency": "USD",
	"metadata": {"waybill_booking_id": "bkg_1", "waybill_item_id": "item_1"}, "slices": [{"segments": [` + segmentJSON + `]}]}`

var query = ports.FlightQuery{Legs: []ports.Leg{{Date: "2030-03-01"}}, Party: travel.Occupancy{Adults: 1}, Currency: "USD"}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func withData(data string) http.HandlerFunc { return answer(http.StatusOK, `{"data": `+data+`}`) }

type routes = map[string]http.HandlerFunc

// against is a client of a Duffel that has one offer and no orders, but for the routes given.
func against(t testing.TB, changed routes) *Client {
	mux := http.NewServeMux()
	for pattern, handle := range changed {
		mux.Handle(pattern, handle)
	}
	for pattern, handle := range (routes{
		"POST /air/offer_requests": withData(`{"id": "orq_1"}`), "GET /air/offers": withData("[" + offerJSON + "]"),
		"GET /air/offers/off_1": withData(offerJSON), "GET /air/orders": withData("[]"),
	}) {
		if changed[pattern] == nil {
			mux.Handle(pattern, handle)
		}
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return must(New(Config{Token: "duffel_test_any", URL: server.URL}))
}

func orderRequest(t *testing.T, c *Client) ports.OrderRequest {
	return ports.OrderRequest{BookingID: "bkg_1", ItemID: "item_1", Offer: must(c.Search(t.Context(), query))[0], Travelers: [][]travel.Traveler{{{}}}}
}

func failure(kind, code string) string {
	return fmt.Sprintf(`{"errors": [{"type": %q, "code": %q, "message": "about Secretname"}]}`, kind, code)
}

func TestEveryAnswerToAnOrderHasItsOutcome(t *testing.T) {
	const retry, unknown = suppliertest.Retry, suppliertest.Unknown
	for _, c := range []struct {
		status  int
		body    string
		outcome ports.Reason
	}{
		{201, `{"data": ` + orderJSON + `}`, suppliertest.Done},
		{200, `{"data": {"message": "confirmed"}}`, unknown},
		{202, `{"data": {"message": "pending"}}`, suppliertest.Undecided},
		{201, `{"data": {"id": "ord_1", "booking_ref`, unknown},
		{200, `<html>Secretname</html>`, unknown},
		{302, ``, unknown},
		{400, `Secretname is bad`, unknown},
		{400, `{"errors": [{"type": "invalid_request_error", "code": 400}]}`, ports.Rejected},
		{400, failure("airline_error", "airline_unknown"), unknown},
		{401, failure("authentication_error", "expired_access_token"), retry},
		{403, failure("authentication_error", "insufficient_permissions"), retry},
		{404, failure("invalid_request_error", "not_found"), ports.OfferGone},
		{422, failure("airline_error", "offer_no_longer_available"), ports.OfferGone},
		{422, failure("invalid_state_error", "offer_expired"), ports.OfferGone},
		{422, failure("invalid_state_error", "offer_request_already_booked"), ports.OfferGone},
		{422, failure("airline_error", "ancillary_service_not_available"), ports.OfferGone},
		{422, failure("airline_error", "price_changed"), ports.PriceChanged},
		{422, failure("validation_error", "payment_amount_does_not_match_order_amount"), ports.PriceChanged},
		{422, failure("airline_error", "duplicate_booking"), ports.Rejected},
		{422, failure("invalid_state_error", "order_creation_already_attempted"), unknown},
		{422, failure("validation_error", "validation_required"), ports.Rejected},
		{422, `{"errors": [{"type": "validation_error", "code": "validation_required", "source": {"pointer": "/passengers/0/born_on"}}]}`, ports.TravelerRejected},
		{422, failure("validation_error", "invalid_passenger_name"), ports.TravelerRejected},
		{422, failure("validation_error", "invalid_phone_number"), ports.TravelerRejected},
		{422, failure("validation_error", "duplicate_passenger_name"), ports.TravelerRejected},
		{422, failure("validation_error", "duplicate_passenger_names"), ports.TravelerRejected},
		{422, failure("invalid_state_error", "insufficient_balance"), ports.BalanceEmpty},
		{422, failure("airline_error", "order_not_created"), ports.Rejected},
		{422, failure("airline_error", "Secretname did something new"), unknown},
		{429, failure("rate_limit_error", "rate_limit_exceeded"), retry},
		{429, `<html>`, retry},
		{500, failure("api_error", "internal_server_error"), unknown},
		{502, failure("airline_error", "order_not_created"), ports.Rejected},
		{502, failure("airline_error", "airline_unknown"), unknown},
		{502, failure("airline_error", "airline_internal"), unknown},
		{503, failure("api_error", "service_unavailable"), retry},
		{503, `<html>`, unknown},
		{504, failure("api_error", "gateway_timeout_error"), unknown},
	} {
		client := against(t, routes{"POST /air/orders": answer(c.status, c.body)})
		_, err := client.Order(t.Context(), orderRequest(t, client))
		if got := suppliertest.Outcome(err); got != string(c.outcome) || strings.Contains(fmt.Sprint(err), "Secretname") {
			t.Errorf("%d %s is %s (%v), want %s", c.status, c.body, got, err, c.outcome)
		}
	}
}

func TestADuplicateIsUnknownWhileTheLookUpFails(t *testing.T) {
	client := against(t, routes{"POST /air/orders": answer(422, failure("airline_error", "duplicate_booking")), "GET /air/orders": answer(503, "")})
	if _, err := client.Order(t.Context(), orderRequest(t, client)); suppliertest.Outcome(err) != suppliertest.Unknown {
		t.Errorf("got %v", err)
	}
}

func TestFindOrderPagesPastOtherPeoplesOrders(t *testing.T) {
	client := against(t, routes{"GET /air/orders": func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("after") == "next" {
			withData("["+orderJSON+"]")(w, r)
		} else {
			fmt.Fprint(w, `{"data": [{"id": "ord_0", "booking_reference": "OTHER1", "metadata": null}], "meta": {"after": "next"}}`)
		}
	}})
	if order := must(client.FindOrder(t.Context(), orderRequest(t, client))); order == nil || order.Reference != "ABC123" {
		t.Errorf("got %+v", order)
	}
}

func TestAnOfferThatCannotBeReadExactlyIsDropped(t *testing.T) {
	for _, damage := range [][2]string{
		{`"412.50"`, `"412.505"`}, {`"412.50"`, `412.5`}, {`"412.50"`, `"-412.50"`}, {`"412.50"`, `"0.00"`}, {`"412.50"`, `null`},
		{`"total_currency": "USD"`, `"total_currency": "GBP"`}, {"Europe/London", "Europe/Nowhere"}, {"T13:00:00", "T01:00:00"},
		{`"type": "adult"`, `"type": "child"`}, {segmentJSON, ``}, {`"id": "off_1"`, `"partial": true, "id": "off_1"`},
	} {
		damaged := strings.Replace(offerJSON, damage[0], damage[1], 1)
		if offers := must(against(t, routes{"GET /air/offers": withData("[" + damaged + "," + offerJSON + "]")}).Search(t.Context(), query)); len(offers) != 1 {
			t.Errorf("with %s there are %d offers", damage[1], len(offers))
		}
		if _, err := against(t, routes{"GET /air/offers": withData("[" + damaged + "]")}).Search(t.Context(), query); err == nil {
			t.Errorf("%s alone passes for an empty market", damage[1])
		}
	}
}

func TestTheDurationSettlesAnHourThatComesTwice(t *testing.T) {
	for duration, want := range map[string]string{"PT8H": "2030-11-03T01:30:00-04:00", "PT9H": "2030-11-03T01:30:00-05:00"} {
		offer := strings.NewReplacer("2030-03-01T10:00:00", "2030-11-02T21:30:00", "2030-03-01T13:00:00", "2030-11-03T01:30:00", "PT8H", duration).Replace(offerJSON)
		segment := must(against(t, routes{"GET /air/offers": withData("[" + offer + "]")}).Search(t.Context(), query))[0].Flight.Slices[0].First()
		if got := segment.Arrives.Format(time.RFC3339); got != want || segment.Number != "ZZ104" {
			t.Errorf("%s of %s arrives at %s, want %s", segment.Number, duration, got, want)
		}
	}
}

func TestAQuoteRefusesWorseTerms(t *testing.T) {
	for change, want := range map[[2]string]ports.Reason{
		{"412.50", "430.00"}: suppliertest.Done, {`"quantity": 1`, `"quantity": 2`}: suppliertest.Done,
		{`"quantity": 1`, `"quantity": 0`}: ports.TermsChanged, {`"allowed": true`, `"allowed": false`}: ports.TermsChanged,
		{"50.00", "90.00"}: ports.TermsChanged, {"T10:00:00", "T09:00:00"}: ports.TermsChanged, {`"USD"`, `"EUR"`}: ports.WrongCurrency,
	} {
		client := against(t, routes{"GET /air/offers/off_1": withData(strings.Replace(offerJSON, change[0], change[1], 1))})
		if _, err := client.Quote(t.Context(), orderRequest(t, client).Offer); suppliertest.Outcome(err) != string(want) {
			t.Errorf("%v gives %v, want %s", change, err, want)
		}
	}
}

func TestALoyaltyAccountGoesOnTheOfferAndMayLowerTheCost(t *testing.T) {
	for _, c := range []struct {
		accepted           http.HandlerFunc
		repriced, wantPaid string
	}{
		{withData("{}"), "400.00", `"400.00"`},
		{withData("{}"), "420.00", ""},
		{answer(422, failure("validation_error", "validation_format")), "400.00", `"412.50"`},
	} {
		var account, ordered []byte
		client := against(t, routes{
			"GET /air/offers/off_1": withData(strings.Replace(offerJSON, "412.50", c.repriced, 1)),
			"PATCH /air/offers/off_1/passengers/pas_1": func(w http.ResponseWriter, r *http.Request) {
				account = must(io.ReadAll(r.Body))
				c.accepted(w, r)
			},
			"POST /air/orders": func(w http.ResponseWriter, r *http.Request) {
				ordered = must(io.ReadAll(r.Body))
				withData(orderJSON)(w, r)
			},
		})
		request := orderRequest(t, client)
		request.Travelers[0][0].FrequentFlyer = travel.FrequentFlyer{Airline: "ZZ", Number: "12345"}
		_, err := client.Order(t.Context(), request)
		if !strings.Contains(string(account), `"account_number":"12345"`) || !strings.Contains(string(ordered), c.wantPaid) || (ordered == nil) != (c.wantPaid == "") {
			t.Errorf("repriced to %s: sent %s, then %s: %v", c.repriced, account, ordered, err)
		}
	}
}

func TestSearchesLeaveTheLastOfTheRateLimitToBookings(t *testing.T) {
	client := against(t, routes{"GET /air/offers": func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Ratelimit-Limit", "120")
		w.Header().Set("Ratelimit-Remaining", "30")
		w.Header().Set("Ratelimit-Reset", time.Now().Add(time.Minute).UTC().Format(http.TimeFormat))
		withData("["+offerJSON+"]")(w, r)
	}})
	offer := orderRequest(t, client).Offer
	_, searchErr := client.Search(t.Context(), query)
	if _, err := client.Quote(t.Context(), offer); err != nil || suppliertest.Outcome(searchErr) != suppliertest.Retry {
		t.Errorf("the search got %v, and the quote %v", searchErr, err)
	}
}

func TestBadSettingsSayHowToFixThem(t *testing.T) {
	for config, want := range map[Config]string{
		{Token: "sk_test_1"}: "duffel_test_ or duffel_live_", {Token: "duffel_test_1\n"}: "no spaces",
		{Token: "duffel_test_1", URL: "localhost:9000"}: "http or https", {Token: "duffel_live_1", URL: "http://127.0.0.1"}: "not https",
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", config, err)
		}
	}
	if !must(New(Config{Token: "duffel_live_1"})).Live() || must(New(Config{Token: "duffel_test_1"})).Live() {
		t.Error("the mode does not follow the token")
	}
	for status, want := range map[int]string{401: "make a new one", 403: "read-write", 404: "Duffel URL"} {
		err := against(t, routes{"POST /air/offer_requests": answer(status, failure("any", "any"))}).Check(t.Context())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("HTTP %d: %v", status, err)
		}
	}
}

// BenchmarkSearch includes HTTP over loopback. The answer has as many fields that we skip as Duffel's do.
func BenchmarkSearch(b *testing.B) {
	var skipped strings.Builder
	for i := range 46 {
		fmt.Fprintf(&skipped, `"unused_field_%d":{"id":"arp_0000%d"},`, i, i)
	}
	segment := "{" + skipped.String() + segmentJSON[1:]
	offer := strings.Replace(offerJSON, segmentJSON, segment+","+segment+","+segment, 1)
	offers := "[" + strings.Repeat(offer+",", 229) + offer + "]"
	client := against(b, routes{"GET /air/offers": withData(offers)})
	b.SetBytes(int64(len(offers)))
	for b.Loop() {
		if found := must(client.Search(b.Context(), query)); len(found) != 230 || len(offers) < 1_500_000 {
			b.Fatalf("%d offers from %d bytes", len(found), len(offers))
		}
	}
}
