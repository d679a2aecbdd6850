// Package stripedoor serves the sandbox's card processor as Stripe's API 2023-10-16, as far as
// waybill uses it, with the habits that make the real one awkward.
package stripedoor

import (
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/waybill/waybill/internal/sandbox/cards"
)

const maxRequestBytes = 1 << 20

// Config says where events go. Without a WebhookURL none are sent.
type Config struct {
	WebhookURL, WebhookSecret string
	Log                       *slog.Logger
}

// Door serves paths that start with /v1. Closing the processor stops its webhooks.
type Door struct {
	processor *cards.Processor
	world     cards.Config
	config    Config
	mux       *http.ServeMux
	webhooks  *http.Client
	inUse     sync.Map // the idempotency keys of running requests
}

// New opens a door. With a WebhookURL it becomes the processor's listener.
func New(processor *cards.Processor, config Config) *Door {
	if config.Log == nil {
		config.Log = processor.Config().Log
	}
	d := &Door{processor: processor, world: processor.Config(), config: config, mux: http.NewServeMux()}
	d.mux.Handle("POST /v1/checkout/sessions", d.write("payment.create", d.createSession))
	d.mux.Handle("GET /v1/checkout/sessions", d.read(d.listSessions))
	d.mux.Handle("GET /v1/checkout/sessions/{id}", d.read(d.getSession))
	d.mux.Handle("POST /v1/checkout/sessions/{id}/expire", d.write("payment.expire", d.expireSession))
	d.mux.Handle("GET /v1/payment_intents", d.read(d.listIntents))
	d.mux.Handle("GET /v1/payment_intents/{id}", d.read(d.getIntent))
	d.mux.Handle("POST /v1/payment_intents/{id}/capture", d.write("payment.capture", d.captureIntent))
	d.mux.Handle("POST /v1/payment_intents/{id}/cancel", d.write("payment.release", d.cancelIntent))
	d.mux.Handle("POST /v1/payment_intents", d.write("payment.create", d.createIntent))
	d.mux.Handle("POST /v1/payment_intents/{id}/confirm", d.write("payment.charge", d.confirmIntent))
	d.mux.Handle("POST /v1/customers", d.read(d.createCustomer))
	d.mux.Handle("GET /v1/customers/{id}/payment_methods", d.read(d.listCards))
	d.mux.Handle("POST /v1/refunds", d.write("payment.refund", d.createRefund))
	d.mux.Handle("GET /v1/refunds", d.read(d.listRefunds))
	d.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		problem{status: http.StatusNotFound, Message: "The sandbox does not serve this part of Stripe's API."}.reply().send(w)
	})
	if config.WebhookURL != "" {
		d.webhooks = newWebhookClient()
		processor.OnChange(d.deliver)
	}
	return d
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Request-Id", "req_"+rand.Text()[:14])
	w.Header().Set("Stripe-Version", apiVersion)
	key, _, basic := r.BasicAuth()
	if !basic {
		key = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	switch {
	case !strings.HasPrefix(key, "sk_test_") && !strings.HasPrefix(key, "rk_test_"):
		problem{status: http.StatusUnauthorized, Message: "The sandbox takes any test-mode key, such as sk_test_sandbox, and no other."}.reply().send(w)
	case r.ParseForm() != nil:
		problem{Message: "The request must be a URL-encoded form of at most 1 MiB."}.reply().send(w)
	default:
		d.mux.ServeHTTP(w, r)
	}
}

// endpoint answers a request whose form has been parsed.
type endpoint func(r *http.Request) (object, error)

func (d *Door) read(serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { d.run(serve, r).send(w) }
}

func (d *Door) run(serve endpoint, r *http.Request) reply {
	answer, err := serve(r)
	if err != nil {
		return d.problemOf(err).reply()
	}
	return reply{status: http.StatusOK, body: encode(answer)}
}

type reply struct {
	status int
	body   []byte
	// invalid marks a request that was turned away before it ran, which leaves its key unused.
	invalid  bool
	replayed bool
}

func (r reply) send(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if r.replayed {
		w.Header().Set("Idempotent-Replayed", "true")
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // the caller has gone
}

func encode(o object) []byte {
	body, _ := json.Marshal(o) // objects hold only strings, numbers and other objects
	return body
}
