package liteapi

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/domain/money"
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

const (
	policyJSON = `{"refundableTag": "RFN", "cancelPolicyInfos": [{"cancelTime": "2090-02-27 10:00:00", "amount": 60, "currency": "USD", "type": "amount"}]}`
	ratesJSON  = `[{"occupancyNumber": 2, "name": "Twin", "boardName": "Room Only", "adultCount": 1, "cancellationPolicies": ` + policyJSON + `,
			"retailRate": {"total": [{"amount": 100.1, "currency": "USD"}], "taxesAndFees": [{"included": false, "amount": 4.35, "currency": "EUR"}]}},
		{"occupancyNumber": 1, "name": "King", "boardName": "Room Only", "adultCount": 2,
			"cancellationPolicies": {"refundableTag": "RFN", "cancelPolicyInfos": [{"cancelTime": "2090-02-28", "amount": 200.2, "currency": "USD"}]},
			"retailRate": {"total": [{"amount": 200.2, "currency": "USD"}], "taxesAndFees": [{"included": false, "amount": 4.35, "currency": "EUR"}]}}]`
	offerJSON   = `{"offerId": "o1", "offerRetailRate": [{"amount": 300.31, "currency": "USD"}], "rates": ` + ratesJSON + `}`
	prebookJSON = `{"data": {"prebookId": "p1", "hotelId": "h1", "checkin": "2090-03-01", "checkout": "2090-03-02", "price": 300.31, "currency": "USD",
		"boardChanged": false, "cancellationChanged": false, "roomTypes": [{"rates": ` + ratesJSON + `}]}}`
	bookingJSON = `{"bookingId": "b1", "clientReference": "bkg_1-item_1", "status": "CONFIRMED", "price": 300.31, "currency": "USD"}`
)

var query = ports.HotelQuery{
	Hotels:  []travel.Hotel{{ID: "h1", Name: "Test Hotel"}},
	Checkin: "2090-03-01", Checkout: "2090-03-02", Rooms: []travel.Occupancy{{Adults: 2}, {Adults: 1}}, Currency: "USD",
}

type reply struct {
	status int
	body   string
}

func found(offers string) reply {
	return reply{200, `{"data": [{"hotelId": "h1", "roomTypes": [` + offers + `]}]}`}
}

func failed(status, code int, description string) reply {
	return reply{status, fmt.Sprintf(`{"error": {"code": %d, "description": "%s, Secretname"}}`, code, description)}
}

// against is a client of a LiteAPI that has one offer and no bookings, but for the replies given.
func against(t *testing.T, changed map[string]reply) *Client {
	replies := map[string]reply{"POST /hotels/rates": found(offerJSON), "GET /bookings": {200, `{"data": []}`}}
	maps.Copy(replies, changed)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := replies[r.Method+" "+r.URL.Path]
		w.WriteHeader(reply.status)
		fmt.Fprint(w, reply.body)
	}))
	t.Cleanup(server.Close)
	return must(New(Config{Key: "sand_any", URL: server.URL}))
}

func orderRequest(t *testing.T) ports.OrderRequest {
	return ports.OrderRequest{BookingID: "bkg_1", ItemID: "item_1", Offer: must(against(t, nil).Search(t.Context(), query))[0], Travelers: [][]travel.Traveler{{{}}, {{}}}}
}

func check(t *testing.T, cause any, err error, want ports.Reason) {
	t.Helper()
	if got := suppliertest.Outcome(err); got != string(want) || strings.Contains(fmt.Sprint(err), "Secretname") {
		t.Errorf("%v is %s (%v), want %s", cause, got, err, want)
	}
}

const done, retry, unknown = suppliertest.Done, suppliertest.Retry, suppliertest.Unknown

func TestEveryAnswerToABookingHasItsOutcome(t *testing.T) {
	request := orderRequest(t)
	for answer, want := range map[reply]ports.Reason{
		{200, `{"data": ` + bookingJSON + `}`}:                        done,
		{200, `{"data": {"bookingId": "b1", "status": "PENDING"}}`}:   unknown,
		{200, `{"data": {"bookingId": "b1", "status": "CONFIRMED", `}: unknown,
		{200, `<html>Secretname`}:                                     unknown,
		{204, ``}:                                                     unknown,
		{400, `<html>`}:                                               unknown,
		{503, `<html>`}:                                               unknown,
		{429, ``}:                                                     retry,
		failed(401, 401, ""):                                          retry,
		failed(200, 2001, ""):                                         ports.OfferGone,
		failed(400, 4000, "unsupported payment method"):               ports.Rejected,
		failed(400, 4002, "invalid prebookId"):                        ports.OfferGone,
		failed(400, 4002, "firstName is required"):                    ports.TravelerRejected,
		failed(400, 4010, ""):                                         ports.PriceChanged,
		failed(400, 4005, ""):                                         unknown,
		failed(400, 2010, ""):                                         suppliertest.Undecided,
		failed(400, 2013, ""):                                         unknown,
		failed(200, 2014, ""):                                         unknown,
		failed(400, 5000, "save failed"):                              unknown,
		failed(400, 5000, "payment failed"):                           ports.BalanceEmpty,
	} {
		_, err := against(t, map[string]reply{"POST /rates/book": answer}).Order(t.Context(), request)
		check(t, answer, err, want)
	}
}

func TestEveryAnswerToAPrebookHasItsOutcome(t *testing.T) {
	changed := func(old, now string) reply { return reply{200, strings.Replace(prebookJSON, old, now, 1)} }
	offer := orderRequest(t).Offer
	for answer, want := range map[reply]ports.Reason{
		changed("300.31", "330"):                                               done,
		changed("2090-02-27 10", "2090-02-27 18"):                              done,
		changed(`"boardChanged": false`, `"boardChanged": true`):               ports.TermsChanged,
		changed(`"cancellationChanged": false`, `"cancellationChanged": true`): ports.TermsChanged,
		changed("Room Only", "Self-catering"):                                  ports.TermsChanged,
		changed(`"RFN"`, `"NRFN"`):                                             ports.TermsChanged,
		changed("2090-02-27", "2090-02-20"):                                    ports.TermsChanged,
		changed(`"amount": 60`, `"amount": 70`):                                ports.TermsChanged,
		changed(`"h1"`, `"h2"`):                                                ports.TermsChanged,
		changed("300.31", "300.315"):                                           retry,
		{200, prebookJSON[:200]}:                                               retry,
		{204, ""}:                                                              ports.OfferGone,
		failed(400, 4002, "invalid offerId"):                                   ports.OfferGone,
		failed(408, 4040, ""):                                                  ports.OfferGone,
		failed(408, 4016, ""):                                                  retry,
	} {
		_, err := against(t, map[string]reply{"POST /rates/prebook": answer}).Quote(t.Context(), offer)
		check(t, answer, err, want)
	}
}

func TestEveryAnswerToASearchHasItsOutcome(t *testing.T) {
	for answer, want := range map[reply]ports.Reason{
		{204, ""}: done, failed(200, 2001, ""): done, failed(400, 4000, ""): ports.Rejected, {502, "<html>"}: retry, {429, ""}: retry,
		found(strings.ReplaceAll(offerJSON, "USD", "CAD")):                         ports.WrongCurrency,
		found(strings.Replace(offerJSON, "300.31", "300.31000000000006", 1)):       retry,
		found(strings.Replace(offerJSON, "4.35", "null", 1)):                       retry,
		found(strings.Replace(offerJSON, "2090-02-28", "soon", 1)):                 retry,
		found(strings.Replace(offerJSON, `"adultCount": 2`, `"adultCount": 1`, 1)): retry,
	} {
		offers, err := against(t, map[string]reply{"POST /hotels/rates": answer}).Search(t.Context(), query)
		if check(t, answer, err, want); offers != nil {
			t.Errorf("%v has offers", answer)
		}
	}
}

func TestEveryAnswerToACancellationHasItsOutcome(t *testing.T) {
	offer := orderRequest(t).Offer
	for answer, want := range map[reply]ports.Reason{
		{200, `{"data": {"status": "CANCELLED"}}`}: done, {200, `{"data": {"status": "CANCELLED_WITH_CHARGES"}}`}: done,
		{200, `{"data": {"status": "CANCELED"}}`}: done, {200, `{"data": {"status": "CONFIRMED"}}`}: unknown,
		{204, ""}: ports.NotCancellable, {304, ""}: ports.NotCancellable, {429, ""}: retry, failed(500, 5000, ""): unknown,
	} {
		client := against(t, map[string]reply{"GET /bookings/b1": {200, `{"data": ` + bookingJSON + `}`}, "PUT /bookings/b1": answer})
		terms, err := client.Cancel(t.Context(), offer, travel.Order{ID: "b1"}, travel.Cancellation{Refund: &offer.Cost})
		if check(t, answer, err, want); terms.Refund != nil {
			t.Errorf("%v states no refund, but gives %s", answer, terms.Refund)
		}
	}
}

func TestRoomsMergeIntoOneStay(t *testing.T) {
	stay := orderRequest(t).Offer.Stay
	got := fmt.Sprint(stay.RoomNames(), " ", stay.Rooms[0].Cost, stay.Rooms[1].Cost, stay.DueAtHotel, stay.Penalties)
	if want := "King + Twin 200.20 USD 100.11 USD [8.70 EUR] [{2090-02-27 10:00:00 +0000 UTC 60.00 USD} {2090-02-28 00:00:00 +0000 UTC 260.20 USD}]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestARefundIsWorkedOutFromThePolicy(t *testing.T) {
	offer := travel.Offer{Cost: money.Money{Minor: 1, Currency: "USD"}}
	deadline := time.Date(2090, 2, 27, 10, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		status, policy, refunded string
		before                   time.Duration
		want                     string
	}{
		{"CONFIRMED", policyJSON, "0", time.Hour, "100.00 USD"},
		{"CONFIRMED", policyJSON, "0", 10 * time.Second, "40.00 USD"},
		{"CONFIRMED", `{"refundableTag": "NRFN"}`, "0", time.Hour, "0.00 USD"},
		{"CONFIRMED", `{"refundableTag": ""}`, "0", time.Hour, "<nil>"},
		{"CANCELED", policyJSON, "40", time.Hour, "40.00 USD"},
		{"CANCELED", policyJSON, "0", time.Hour, "<nil>"},
	} {
		booking := wireBooking{Status: c.status, Price: jsontext.Value("100"), Currency: "USD", Policy: jsontext.Value(c.policy), Refunded: jsontext.Value(c.refunded)}
		if got := fmt.Sprint(booking.terms(offer, deadline.Add(-c.before)).Refund); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestBadSettingsSayHowToFixThem(t *testing.T) {
	if _, err := New(Config{Key: "live_1"}); err == nil || !strings.Contains(err.Error(), "sand_, sandbox_ or prod_") {
		t.Errorf("got %v", err)
	}
	if !must(New(Config{Key: "prod_1"})).Live() || must(New(Config{Key: "sandbox_1"})).Live() {
		t.Error("the mode does not follow the key")
	}
	for answer, want := range map[reply]string{{401, ""}: "dashboard", {200, "<html>"}: "LiteAPI URL"} {
		if err := against(t, map[string]reply{"GET /data/currencies": answer}).Check(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v", answer, err)
		}
	}
}
