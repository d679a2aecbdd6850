package kafka

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/waybill/waybill/toolbus"
)

const (
	// A worker stops reading while its unanswered records fill windowBytes. Each counts as at least
	// minRecordBytes, which allows 32,768 calls.
	windowBytes    = 128 << 20
	minRecordBytes = 4 << 10

	sessionTimeout    = 6 * time.Second // the least that a broker allows by default
	heartbeatInterval = 500 * time.Millisecond
	rebalanceTimeout  = 20 * time.Second
	rejoinPause       = 500 * time.Millisecond
)

// Worker is both the subscriber and the publisher of one pipeline.
type Worker struct {
	config      Config
	results     string
	log         *slog.Logger
	outages     *throttledLog
	producer    *producer
	client      sarama.Client // the group's own, because its polls would delay replies
	group       sarama.ConsumerGroup
	dispatcher  *toolbus.Dispatcher
	window      *semaphore.Weighted
	deadLetters *prometheus.CounterVec

	claims    sync.Map // of *claim
	joined    atomic.Bool
	refusing  sync.WaitGroup
	consuming sync.WaitGroup
	stopping  context.Context
	stop      context.CancelFunc
	close     func() error
}

// NewWorker connects, and creates the topics that are missing. ctx bounds the start only, and
// metrics may be nil.
func NewWorker(ctx context.Context, config Config, metrics prometheus.Registerer) (*Worker, error) {
	p, err := newProducer(ctx, config, config.partitioned(config.commands(), secretRetention),
		topic{config.results(), 1, secretRetention}, topic{config.deadLetters(), 1, secretRetention})
	if err != nil {
		return nil, err
	}
	w := &Worker{
		config: config, results: config.results(), log: config.log(), outages: &throttledLog{log: config.log()}, producer: p,
		dispatcher: toolbus.NewDispatcher(math.MaxInt), window: semaphore.NewWeighted(windowBytes),
	}
	w.stopping, w.stop = context.WithCancel(context.Background())
	w.close = sync.OnceValue(w.drain)
	if err = w.register(metrics); err == nil {
		err = w.connectGroup()
	}
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	return w, nil
}

func (w *Worker) register(metrics prometheus.Registerer) error {
	w.deadLetters = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "waybill_kafka_dead_letters_total", Help: "Records that held no valid command, or whose result could not be written.",
	}, []string{"reason"})
	for _, reason := range []string{reasonMalformed, reasonTooLarge, reasonUndeliverable} {
		w.deadLetters.WithLabelValues(reason)
	}
	if metrics == nil {
		return nil
	}
	return errors.Join(metrics.Register(w.deadLetters), metrics.Register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "waybill_kafka_consumer_lag", Help: "Commands in this worker's partitions that are not answered yet.",
	}, func() (lag float64) {
		for c := range w.claims.Range {
			lag += float64(c.(*claim).lag())
		}
		return lag
	})))
}

func (w *Worker) connectGroup() error {
	s, err := w.config.sarama()
	if err != nil {
		return err
	}
	s.Consumer.Offsets.Initial = sarama.OffsetOldest // commands wait for the first worker, until their deadline
	group := &s.Consumer.Group
	group.Session.Timeout, group.Heartbeat.Interval = sessionTimeout, heartbeatInterval
	group.Rebalance.Timeout, group.Rebalance.Retry.Backoff = rebalanceTimeout, 2*retryPause
	group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{sarama.NewBalanceStrategyCooperativeSticky()}
	if w.client, err = w.config.connect(s); err != nil {
		return err
	}
	if w.group, err = sarama.NewConsumerGroupFromClient(w.config.group(), w.client); err != nil {
		return errors.Join(err, w.client.Close())
	}
	go logErrors(w.outages, w.group.Errors())
	return nil
}

// Subscribe joins the workers' group. The end of ctx closes the worker.
func (w *Worker) Subscribe(ctx context.Context, topic string) (<-chan *message.Message, error) {
	messages, err := w.dispatcher.Subscribe(context.WithoutCancel(ctx), topic)
	if err != nil {
		return nil, err
	}
	w.consuming.Go(w.consume)
	context.AfterFunc(ctx, func() { _ = w.Close() })
	return messages, nil
}

func (w *Worker) consume() {
	for w.stopping.Err() == nil {
		if err := w.group.Consume(w.stopping, []string{w.config.commands()}, member{w}); err != nil && w.stopping.Err() == nil {
			w.outages.warn(err)
		}
		select {
		case <-w.stopping.Done():
		case <-time.After(rejoinPause):
		}
	}
}

type deliveryKey struct{}

// Publish writes results to their commands' reply topics. It waits out an outage of the broker.
func (w *Worker) Publish(_ string, messages ...*message.Message) error {
	for _, msg := range messages {
		d, ok := msg.Context().Value(deliveryKey{}).(delivery)
		if !ok {
			return errors.New("kafka: the message answers no record")
		}
		if err := w.reply(d, toolbus.ResultOf(msg)); err != nil {
			return err
		}
	}
	return nil
}

// Ready reports whether the worker is in its group and reaches a broker.
func (w *Worker) Ready(ctx context.Context) error {
	if !w.joined.Load() || w.stopping.Err() != nil {
		return errors.New("the worker is not in the Kafka consumer group " + w.config.group())
	}
	return w.producer.ready(ctx, w.config.commands())
}

// Close hands the partitions over, and returns when the calls that had started are answered.
func (w *Worker) Close() error { return w.close() }

func (w *Worker) drain() error {
	w.stop()
	w.consuming.Wait()
	if err := w.group.Close(); err != nil {
		w.log.Warn("could not leave the Kafka consumer group", "error", err)
	}
	w.producer.stopRetrying() // whatever is unanswered now will be delivered again
	w.refusing.Wait()
	return errors.Join(w.dispatcher.Close(), w.producer.close(), w.client.Close())
}
