package suppliertest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/duffel"
	"github.com/waybill/waybill/internal/liteapi"
	"github.com/waybill/waybill/workers/ports"
)

// specsDir holds the suppliers' OpenAPI files and recordings, which are not ours to ship.
var specsDir = cmp.Or(os.Getenv("WAYBILL_TEST_SPECS"), "../../../../shared/specs")

// operations is keyed like "GET /air/offers/*", and is empty without the files.
var operations = sync.OnceValue(func() map[string]*openapi3.Operation {
	all := map[string]*openapi3.Operation{}
	if _, err := os.Stat(specsDir); err != nil {
		return all
	}
	for _, file := range []string{"duffel/openapi.yaml", "liteapi/search.json", "liteapi/booking.json", "liteapi/static.json"} {
		for template, item := range must(openapi3.NewLoader().LoadFromFile(filepath.Join(specsDir, file))).Paths.Map() {
			for method, operation := range item.Operations() {
				all[method+" "+regexp.MustCompile(`\{\w+\}`).ReplaceAllString(template, "*")] = operation
			}
		}
	}
	return all
})

func needSpecs(t *testing.T) {
	if len(operations()) == 0 {
		t.Skip("WAYBILL_TEST_SPECS names no folder with the suppliers' OpenAPI files")
	}
}

// checkedAgainstSpec holds every request of the suite to the OpenAPI files, if they are there.
func checkedAgainstSpec(r *rig, door http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body := must(io.ReadAll(request.Body))
		request.Body = io.NopCloser(bytes.NewReader(body))
		answer := &statusWriter{ResponseWriter: w}
		door.ServeHTTP(answer, request)
		// Some tests send bad requests on purpose, and the door refuses those.
		if answer.status < 300 && len(operations()) > 0 && !strings.HasPrefix(request.URL.Path, "/sandbox/") {
			if err := departure(request, body); err != nil {
				r.Errorf("%s %s: %v", request.Method, request.URL.Path, err)
			}
		}
	})
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

// departure says how a request departs from the OpenAPI files.
func departure(request *http.Request, body []byte) error {
	call := request.Method + " " + request.URL.Path
	for pattern, operation := range operations() {
		if matched, _ := path.Match(pattern, call); !matched {
			continue
		}
		for name := range request.URL.Query() {
			// The order filter works, but the third-party description of Duffel lacks it.
			if operation.Parameters.GetByInAndName("query", name) == nil && call+" "+name != "GET /air/orders offer_id" {
				return fmt.Errorf("unknown parameter %s", name)
			}
		}
		if operation.RequestBody == nil {
			return nil
		}
		var value any
		schema := operation.RequestBody.Value.Content.Get("application/json").Schema.Value
		return cmp.Or(json.Unmarshal(body, &value), schema.VisitJSON(value), unknownField(schema, value))
	}
	return fmt.Errorf("unknown operation %s", call)
}

func unknownField(schema *openapi3.Schema, value any) (err error) {
	switch value := value.(type) {
	case []any:
		for _, each := range value {
			err = cmp.Or(err, unknownField(schema.Items.Value, each))
		}
	case map[string]any:
		for name, each := range value {
			if property := schema.Properties[name]; property != nil {
				err = cmp.Or(err, unknownField(property.Value, each))
			} else if len(schema.Properties) > 0 {
				return fmt.Errorf("unknown field %s", name)
			}
		}
	}
	return err
}

func TestTheSpecCheckNoticesDepartures(t *testing.T) {
	needSpecs(t)
	for _, c := range [][3]string{
		{"/air/order_cancellations", `{"data": {}}`, "order_id"},
		{"/air/order_cancellations", `{"data": {"order_id": "x", "why": "y"}}`, "why"},
		{"/rates/prebook?wait=1", `{"offerId": "x", "usePaymentSdk": false}`, "wait"},
		{"/rates/prebook", `{"offerId": 1, "usePaymentSdk": false}`, "offerId"},
		{"/rates/postbook", `{}`, "operation"},
	} {
		if err := departure(httptest.NewRequest(http.MethodPost, c[0], nil), []byte(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %s: %v", c[0], c[1], err)
		}
	}
}

// replay answers each pattern with a value.
func replay(t *testing.T, answers map[string]any) string {
	mux := http.NewServeMux()
	for pattern, answer := range answers {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) { must(w.Write(must(json.Marshal(answer)))) })
	}
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func duffelFile(name string) json.RawMessage {
	return must(os.ReadFile(filepath.Join(specsDir, "duffel", name)))
}

func TestDuffelsRecordingsAndExamplesAreRead(t *testing.T) {
	needSpecs(t)
	var recorded struct {
		Data struct{ Offers []json.RawMessage }
	}
	var onePage struct {
		Data json.RawMessage `json:"data"`
	}
	if err := cmp.Or(json.Unmarshal(duffelFile("recorded/200-get-offer-request.json"), &recorded),
		json.Unmarshal(duffelFile("examples/200-list-orders.json"), &onePage)); err != nil {
		t.Fatal(err)
	}
	client := must(duffel.New(duffel.Config{Token: "duffel_test_any", URL: replay(t, map[string]any{
		"POST /air/offer_requests":      duffelFile("recorded/200-get-offer-request.json"),
		"GET /air/offers":               map[string]any{"data": recorded.Data.Offers},
		"GET /air/offers/{id}":          map[string]any{"data": recorded.Data.Offers[0]},
		"GET /air/seat_maps":            duffelFile("examples/200-get-seatmap.json"),
		"POST /air/orders":              duffelFile("examples/201-create-order.json"),
		"GET /air/orders":               onePage,
		"POST /air/order_cancellations": duffelFile("examples/201-create-order-cancellation.json"),
	})}))
	query := flightQuery(oneAdult)
	query.Legs, query.Currency = query.Legs[:1], "GBP"
	offers := must(client.Search(t.Context(), query))
	first := offers[0].Flight.Slices[0]
	if got, want := fmt.Sprint(len(offers), " ", offers[0].Cost, " ", first.First().Number, " ", first.Stops(), " ", first.Duration(), " ", offers[0].Flight.Refundable),
		fmt.Sprint(len(recorded.Data.Offers), " 1390.66 GBP DL2994 2 12h58m0s <nil>"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if extras := must(client.Extras(t.Context(), offers[0])); extras != nil {
		t.Errorf("another offer's seats are for sale: %v", extras)
	}
	request := (&rig{T: t, Supplier: client}).request(offers[0])
	order := must(client.Order(t.Context(), request))
	terms := must(client.QuoteCancellation(t.Context(), offers[0], order))
	if got := fmt.Sprint(order.Reference, " ", order.Cost, order.Documents, terms.Refund); got != "RZPNX8 90.80 GBP [{ticket 1252106312810}] 90.80 GBP" {
		t.Errorf("got %s", got)
	}
	if found := must(client.FindOrder(t.Context(), request)); found != nil {
		t.Errorf("adopted a stranger's order: %+v", found)
	}
}

// examples are an operation's answers with a status, in the order of their names.
func examples(operation string, status int) (values []any) {
	content := operations()[operation].Responses.Status(status).Value.Content.Get("application/json")
	if content.Example != nil {
		return []any{content.Example}
	}
	var names []string
	for name := range content.Examples {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		values = append(values, content.Examples[name].Value.Value)
	}
	return values
}

func TestLiteAPIsExamplesAreRead(t *testing.T) {
	needSpecs(t)
	client := must(liteapi.New(liteapi.Config{Key: "sand_any", URL: replay(t, map[string]any{
		"POST /hotels/rates":  examples("POST /hotels/rates", 200)[0],
		"GET /data/hotels":    examples("GET /data/hotels", 200)[0],
		"GET /data/hotel":     examples("GET /data/hotel", 200)[0],
		"POST /rates/prebook": examples("POST /rates/prebook", 200)[0],
		"POST /rates/book":    examples("POST /rates/book", 200)[0],
		"GET /bookings":       examples("GET /bookings", 200)[0],
		"GET /bookings/{id}":  examples("GET /bookings/*", 200)[0],
		"PUT /bookings/{id}":  examples("PUT /bookings/*", 200)[1],
	})}))
	query := hotelQuery(travel.Occupancy{Adults: 2})
	query.Checkin, query.Checkout, query.Currency = "2025-12-05", "2025-12-10", "USD"
	query.Hotels = []travel.Hotel{must(client.Details(t.Context(), "lp1897", "")).Hotel}
	listed := must(client.List(t.Context(), ports.HotelListQuery{Area: travel.Area{Country: "HR"}})).Hotels
	if got := fmt.Sprint(query.Hotels[0].Name, query.Hotels[0].Latitude > 40, listed[0].Name, listed[0].Country); got != "The Manhattan at Times SquaretrueHotel JadranHR" {
		t.Errorf("got %s", got)
	}
	offer := must(client.Search(t.Context(), query))[0]
	if got := fmt.Sprint(offer.Cost, offer.MinPrice, offer.Stay.DueAtHotel, offer.Stay.RefundableUntil()); got != "163.66 USD 191.52 USD [43.61 USD] 2026-07-30 02:00:00 +0000 UTC" {
		t.Errorf("got %s", got)
	}
	request := (&rig{T: t, Supplier: client}).request(offer)
	order := must(client.Order(t.Context(), request))
	booked := travel.Order{ID: "hSq2gVDrf"}
	quoted := must(client.QuoteCancellation(t.Context(), offer, booked))
	done := must(client.Cancel(t.Context(), offer, booked, quoted))
	if got := fmt.Sprint(request.Offer.Cost, order.Cost, quoted.Refund, done.Refund); got != "213.66 USD 100.00 USD 15.00 USD 125.00 USD" {
		t.Errorf("got %s", got)
	}
	if found := must(client.FindOrder(t.Context(), request)); found != nil {
		t.Errorf("adopted a stranger's booking: %+v", found)
	}

	for _, example := range examples("POST /rates/book", 400) {
		client := must(liteapi.New(liteapi.Config{Key: "sand_any", URL: replay(t, map[string]any{"POST /rates/book": example, "GET /bookings": map[string]any{"data": []any{}}})}))
		_, err := client.Order(t.Context(), request)
		code := example.(map[string]any)["error"].(map[string]any)["code"].(float64)
		refused := !slices.Contains([]string{Done, Retry, Unknown, Undecided, string(ports.BalanceEmpty)}, Outcome(err))
		if badInput := code == 4000 || code == 4002 || code == 4010; refused != badInput || Outcome(err) == Done || Outcome(err) == Retry {
			t.Errorf("%v is %s", example, Outcome(err))
		}
	}
}
