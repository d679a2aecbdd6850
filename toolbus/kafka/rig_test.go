package kafka_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waybill/waybill/internal/auth"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/testenv"
	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/toolbus/kafka"
	"github.com/waybill/waybill/workers/pipeline"
)

const (
	secret = "a secret that only these tests use, 0123456789"
	// patience only ends a test that has failed.
	patience = 40 * time.Second
)

// note is the input and the output of the toy tool, echo.
type note struct {
	Text string `json:"text" doc:"Any text."`
	User string `json:"user,omitempty" doc:"The caller."`
}

func echoTool(timeout time.Duration, run func(context.Context, *toolbus.Call, note) (note, error)) toolbus.Handler {
	return toolbus.Bind(toolbus.Tool[note, note]{
		Name: "echo", Description: "Repeats its text.", Domain: toolbus.DomainInformation,
		Roles: []string{toolbus.RoleTraveler}, SideEffects: toolbus.Read, Timeout: timeout,
	}, nil, run)
}

// bus is a set of topics with one partition each, and a plain Kafka client.
type bus struct {
	*testing.T
	config kafka.Config
	client sarama.Client
}

func newBus(t *testing.T) *bus {
	t.Parallel()
	return busAt(t, testenv.Kafka(t), "test"+strings.ToLower(rand.Text()))
}

func busAt(t *testing.T, brokers, prefix string) *bus {
	b := &bus{T: t, config: kafka.Config{
		Brokers: strings.Split(brokers, ","), TopicPrefix: prefix, Partitions: 1, Log: slog.New(slog.DiscardHandler),
	}}
	s := sarama.NewConfig()
	s.Version, s.Producer.Return.Successes, s.Metadata.AllowAutoTopicCreation = sarama.V4_0_0_0, true, false
	s.Consumer.MaxWaitTime, s.Metadata.Full = 20*time.Millisecond, false
	var err error
	b.client, err = sarama.NewClient(b.config.Brokers, s)
	b.must(err)
	t.Cleanup(func() { b.client.Close() })
	return b
}

func (b *bus) topic(suffix string) string { return b.config.TopicPrefix + "." + suffix }

// worker is the real pipeline on a Kafka worker.
type worker struct {
	*pipeline.Worker
	ends    *kafka.Worker
	metrics *prometheus.Registry

	mu    sync.Mutex
	ran   []string
	calls []eventlog.Call
}

// worker serves echo, which first calls during if that is set.
func (b *bus) worker(during func(ctx context.Context, in *note)) *worker {
	w := &worker{metrics: prometheus.NewRegistry()}
	registry, err := toolbus.NewRegistry(echoTool(patience, func(ctx context.Context, call *toolbus.Call, in note) (note, error) {
		text := in.Text
		if during != nil {
			during(ctx, &in)
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		w.ran = append(w.ran, text)
		return note{in.Text, call.Caller.User}, nil
	}))
	b.must(err)
	verifier, err := auth.New(b.Context(), auth.Config{Secret: secret})
	b.must(err)
	w.ends, err = kafka.NewWorker(b.Context(), b.config, w.metrics)
	b.must(err)
	w.Worker, err = pipeline.New(pipeline.Config{Registry: registry, Verifier: verifier, Log: b.config.Log, Record: func(call eventlog.Call) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.calls = append(w.calls, call)
	}}, w.ends, w.ends)
	b.must(err)
	go func() { _ = w.Run(context.Background()) }() // Close returns its error
	b.Cleanup(func() { b.must(w.Close()) })
	b.eventually("the worker to join", func() bool { return w.ends.Ready(b.Context()) == nil })
	return w
}

// finished lists the texts that echo has repeated, in order.
func (w *worker) finished() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return append([]string{}, w.ran...)
}

// metric is the value of a gauge, or of the counter with a label.
func (b *bus) metric(w *worker, name, label string) float64 {
	families, err := w.metrics.Gather()
	b.must(err)
	for _, family := range families {
		for _, m := range family.Metric {
			if family.GetName() == name && (label == "" || m.Label[0].GetValue() == label) {
				return m.GetCounter().GetValue() + m.GetGauge().GetValue()
			}
		}
	}
	b.Fatalf("there is no metric %s %s", name, label)
	return 0
}

func (b *bus) transport() *kafka.Transport {
	transport, err := kafka.NewTransport(b.Context(), b.config, b.config.ReplyTopic("gateway"))
	b.must(err)
	b.Cleanup(func() { b.must(transport.Close()) })
	return transport
}

func (b *bus) token(user string) string { return b.sign(secret, user, time.Hour) }

func (b *bus) sign(secret, user string, ttl time.Duration) string {
	token, err := auth.Sign(secret, "waybill", toolbus.Caller{User: user}, ttl)
	b.must(err)
	return token
}

// echo is the value of a command whose call id is its text. more are further fields.
func echo(text string, more ...string) string {
	return "{" + strings.Join(append([]string{fmt.Sprintf(`"call_id":%q,"tool":"echo","arguments":{"text":%[1]q}`, text)}, more...), ",") + "}"
}

// send writes a command as a runtime in another language would.
func (b *bus) send(value string, changes ...func(*sarama.ProducerMessage)) {
	record := &sarama.ProducerMessage{Topic: b.topic("commands"), Value: sarama.StringEncoder(value)}
	withHeader("authorization", "Bearer "+b.token("u"))(record)
	for _, change := range changes {
		change(record)
	}
	producer, err := sarama.NewSyncProducerFromClient(b.client)
	b.must(err)
	defer producer.Close()
	_, _, err = producer.SendMessage(record)
	b.must(err)
}

func withKey(key string) func(*sarama.ProducerMessage) {
	return func(m *sarama.ProducerMessage) { m.Key = sarama.StringEncoder(key) }
}

func withHeader(name, value string) func(*sarama.ProducerMessage) {
	return func(m *sarama.ProducerMessage) {
		m.Headers = append(m.Headers, sarama.RecordHeader{Key: []byte(name), Value: []byte(value)})
	}
}

// read waits for the first count records of a topic's first partition.
func (b *bus) read(suffix string, count int) (records []*sarama.ConsumerMessage) {
	b.Helper()
	consumer, err := sarama.NewConsumerFromClient(b.client)
	b.must(err)
	source, err := consumer.ConsumePartition(b.topic(suffix), 0, sarama.OffsetOldest)
	b.must(err)
	defer source.Close()
	for len(records) < count {
		select {
		case record := <-source.Messages():
			records = append(records, record)
		case <-time.After(patience):
			b.Fatalf("%s has %d records, want %d", suffix, len(records), count)
		}
	}
	return records
}

// results waits for the first count results on the shared topic, and gives them by key.
func (b *bus) results(count int) map[string]toolbus.Result {
	b.Helper()
	results := map[string]toolbus.Result{}
	for _, record := range b.read("results", count) {
		var result toolbus.Result
		b.must(json.Unmarshal(record.Value, &result))
		b.equal("the key of a result", string(record.Key), result.CallID)
		results[result.CallID] = result
	}
	return results
}

// outcomes is results, as each one's error code or status.
func (b *bus) outcomes(count int) map[string]string {
	b.Helper()
	outcomes := map[string]string{}
	for id, result := range b.results(count) {
		outcomes[id] = outcome(result)
	}
	return outcomes
}

func outcome(result toolbus.Result) string {
	if result.Error != nil {
		return string(result.Error.Code)
	}
	return string(result.Status)
}

func (b *bus) admin() sarama.ClusterAdmin {
	admin, err := sarama.NewClusterAdminFromClient(b.client)
	b.must(err)
	return admin
}

func (b *bus) awaitCommit(offset int64) {
	b.Helper()
	b.eventually(fmt.Sprint("the commit of offset ", offset), func() bool {
		offsets, err := b.admin().ListConsumerGroupOffsets(b.topic("workers"), map[string][]int32{b.topic("commands"): {0}})
		return err == nil && offsets.GetBlock(b.topic("commands"), 0).Offset == offset
	})
}

func (b *bus) eventually(what string, done func() bool) {
	b.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > patience {
			b.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (b *bus) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bus) equal(what string, got, want any) {
	b.Helper()
	if !reflect.DeepEqual(got, want) {
		b.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func (b *bus) contains(text, part string) {
	b.Helper()
	if !strings.Contains(text, part) {
		b.Errorf("%q lacks %q", text, part)
	}
}

// barrier lets nobody through until count calls are inside the tool together.
func barrier(count int) func(context.Context, *note) {
	var arrivals sync.WaitGroup
	arrivals.Add(count)
	return func(context.Context, *note) {
		arrivals.Done()
		arrivals.Wait()
	}
}

// holding keeps the call with the text "held" inside the tool until release is closed.
func holding(release <-chan struct{}) func(context.Context, *note) {
	return func(ctx context.Context, in *note) {
		if in.Text == "held" {
			select {
			case <-release:
			case <-ctx.Done():
			}
		}
	}
}
