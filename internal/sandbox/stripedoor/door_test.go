package stripedoor_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stripe/stripe-go/v76/webhook"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/sandbox/cards"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/internal/sandbox/stripedoor"
)

// These tests hold the door to Stripe's awkward habits, without which the adapter's tests
// in internal/stripe would prove little.

const (
	sessions = "/v1/checkout/sessions"
	checkout = "mode=payment&success_url=https://example.com&payment_intent_data[capture_method]=manual&line_items[0][quantity]=1" +
		"&line_items[0][price_data][currency]=usd&line_items[0][price_data][unit_amount]=5000&line_items[0][price_data][product_data][name]=Flight"
)

type caller struct {
	t              *testing.T
	mux            *http.ServeMux
	faults         *faults.Set
	apiKey, repeat string
}

func newCaller(t *testing.T, config stripedoor.Config) caller {
	db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "sandbox.db"), os.DirFS("../migrations"), sqldb.SurvivesKill)
	if err != nil {
		t.Fatal(err)
	}
	c := caller{t: t, mux: http.NewServeMux(), faults: faults.New(), apiKey: "sk_test_any"}
	processor := cards.New(cards.Config{DB: db, Faults: c.faults})
	t.Cleanup(func() {
		processor.Close()
		db.Close()
	})
	processor.Mount(c.mux)
	c.mux.Handle("/", stripedoor.New(processor, config))
	return c
}

func (c caller) keyed(key string) caller {
	c.repeat = key
	return c
}

func (c caller) fault(fault faults.Fault) {
	if err := c.faults.Add(fault); err != nil {
		c.t.Fatal(err)
	}
}

type answer struct {
	t      *testing.T
	fields map[string]any
}

func (c caller) send(method, path, form string) answer {
	request, recorder := httptest.NewRequest(method, path, strings.NewReader(form)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "Bearer "+c.apiKey)
	request.Header.Set("Idempotency-Key", c.repeat)
	c.mux.ServeHTTP(recorder, request)
	fields := map[string]any{"http": recorder.Code, "replayed": recorder.Header().Get("Idempotent-Replayed")}
	_ = json.Unmarshal(recorder.Body.Bytes(), &fields) // the payment page is not JSON
	return answer{c.t, fields}
}

func (a answer) get(path string) string {
	var value any = a.fields
	for name := range strings.SplitSeq(path, ".") {
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	return fmt.Sprint(value)
}

// want takes pairs such as "error.code=rate_limit". A path goes through a list's first item.
func (a answer) want(pairs ...string) answer {
	a.t.Helper()
	for _, pair := range pairs {
		if path, want, _ := strings.Cut(pair, "="); a.get(path) != want {
			a.t.Errorf("%s is %s, want %s, in %v", path, a.get(path), want, a.fields)
		}
	}
	return a
}

func TestAPaymentHasStripesHabits(t *testing.T) {
	c := newCaller(t, stripedoor.Config{})
	made := c.send("POST", sessions, checkout).want("status=open", "payment_intent=<nil>")
	session := sessions + "/" + made.get("id")
	c.send("POST", made.get("url"), "card=4242424242424242")
	intentID := c.send("GET", session, "").want("status=complete", "payment_status=unpaid", "url=<nil>").get("payment_intent")
	intent := "/v1/payment_intents/" + intentID

	c.send("POST", session+"/expire", "").want("http=400")
	c.send("POST", intent+"/capture", "amount_to_capture=3000&expand[]=latest_charge").want("amount_received=3000", "latest_charge.amount_refunded=2000")
	c.send("GET", "/v1/refunds?payment_intent="+intentID, "").want("data.amount=2000", "data.metadata=map[]")
	c.send("GET", session, "").want("payment_status=paid")
	for _, again := range []string{"/capture", "/cancel"} {
		c.send("POST", intent+again, "").want("http=400", "error.code=payment_intent_unexpected_state")
	}
}

func TestBadRequestsAreNamedAndDoNotUseUpTheirKey(t *testing.T) {
	c := newCaller(t, stripedoor.Config{}).keyed("key")
	for extra, param := range map[string]string{
		fmt.Sprint("expires_at=", time.Now().Add(29*time.Minute).Unix()): "expires_at",
		fmt.Sprint("expires_at=", time.Now().Add(25*time.Hour).Unix()):   "expires_at",
		"metadata[a]=" + strings.Repeat("x", 501):                        "metadata[a]",
		"line_items[0][price_data][unit_amount]=-1":                      "line_items[0][price_data][unit_amount]",
		"customer_email=nobody":                                          "customer_email",
	} {
		c.send("POST", sessions, extra+"&"+checkout).want("http=400", "error.param="+param)
	}
	c.send("POST", sessions, checkout).want("http=200")
	c.apiKey = "sk_live_any"
	c.send("GET", sessions, "").want("http=401")
}

func TestIdempotencyKeysHaveStripesHabits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCaller(t, stripedoor.Config{})
		c.fault(faults.Fault{Op: "payment.create", Effect: faults.Delay, DelayMS: 1000})
		first := make(chan string)
		go func() { first <- c.keyed("a").send("POST", sessions, checkout).get("id") }()
		synctest.Wait()
		c.keyed("a").send("POST", sessions, checkout).want("http=409", "error.code=idempotency_key_in_use")
		id := <-first
		c.keyed("a").send("POST", sessions, checkout).want("id="+id, "replayed=true")
		c.keyed("a").send("POST", sessions, checkout+"&metadata[a]=b").want("http=400", "error.type=idempotency_error")

		c.fault(faults.Fault{Op: "payment.create", Effect: faults.Error})
		c.fault(faults.Fault{Op: "payment.create", Effect: faults.CrashBefore})
		c.keyed("b").send("POST", sessions, checkout).want("http=429")
		c.keyed("b").send("POST", sessions, checkout).want("http=500", "replayed=")
		c.keyed("b").send("POST", sessions, checkout).want("http=500", "replayed=true")
		time.Sleep(24 * time.Hour)
		c.keyed("b").send("POST", sessions, checkout).want("http=200", "replayed=")
	})
}

func TestEventsAreSignedInAVersionThatTheLibraryRefuses(t *testing.T) {
	var received sync.Map
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		event, err := webhook.ConstructEvent(body, r.Header.Get("Stripe-Signature"), "whsec_a")
		received.Store(string(event.Type), err)
	}))
	defer endpoint.Close()
	c := newCaller(t, stripedoor.Config{WebhookURL: endpoint.URL, WebhookSecret: "whsec_a"})
	c.send("POST", c.send("POST", sessions, checkout).get("url"), "card=4242424242424242")
	for _, eventType := range []string{"checkout.session.completed", "payment_intent.amount_capturable_updated"} {
		if err, _ := received.Load(eventType); !strings.Contains(fmt.Sprint(err), "expects API version") {
			t.Errorf("%s: got %v, want only the version to be refused", eventType, err)
		}
	}
}
