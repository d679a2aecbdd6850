package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/IBM/sarama"

	"github.com/waybill/waybill/toolbus"
)

// missingTopicPatience lets the news of a topic that was just created reach every broker.
const missingTopicPatience = time.Second

// Values of parcel.partition that leave the choice to the producer.
const (
	anyPartition int32 = -1
	keyPartition int32 = -2
)

// finalErrors are those that sending again does not cure.
var finalErrors = []error{
	sarama.ErrMessageSizeTooLarge, sarama.ErrMessageSetSizeTooLarge, sarama.ErrTopicAuthorizationFailed,
	sarama.ErrInvalidTopic, sarama.ErrInvalidRecord, sarama.ErrInvalidTimestamp, sarama.ErrUnknownTopicOrPartition,
}

func isFinal(err error) bool {
	return slices.ContainsFunc(finalErrors, func(final error) bool { return errors.Is(err, final) })
}

// parcel is records that are written together and in order.
type parcel struct {
	topic     string
	partition int32
	records   []*sarama.Record
}

// producer writes at least once, acknowledged by all in-sync replicas. It stands in for sarama's
// own, which refuses everything for ten seconds after an outage, and keeps goroutines for each topic
// that a caller ever named.
type producer struct {
	client sarama.Client
	turn   atomic.Uint32 // moves with each request, so that keyless records share a batch
	// impatient ends the retries, and closed ends everything.
	impatient, closed context.Context
	stopRetrying, end context.CancelFunc

	mu    sync.Mutex
	lanes map[int32]*lane // by broker id
}

func newProducer(ctx context.Context, config Config, topics ...topic) (*producer, error) {
	s, err := config.sarama()
	if err != nil {
		return nil, err
	}
	s.Net.ReadTimeout, s.Metadata.Retry.Max = requestTimeout, 0
	p := &producer{lanes: map[int32]*lane{}}
	if p.client, err = config.connect(s); err != nil {
		return nil, err
	}
	p.closed, p.end = context.WithCancel(context.Background())
	p.impatient, p.stopRetrying = context.WithCancel(p.closed)
	for _, t := range topics {
		if err := t.ensure(ctx, p.client); err != nil {
			return nil, errors.Join(err, p.close())
		}
	}
	return p, nil
}

// send tries until the parcel is written, ctx ends or the error is final.
func (p *producer) send(ctx context.Context, out parcel) error {
	var missingSince time.Time
	for {
		err := p.attempt(ctx, out)
		missing := errors.Is(err, sarama.ErrUnknownTopicOrPartition)
		if !missing || missingSince.IsZero() {
			missingSince = time.Now()
		}
		hopeful := !isFinal(err) || missing && time.Since(missingSince) < missingTopicPatience
		if err == nil || !hopeful || p.impatient.Err() != nil || !pause(ctx) {
			return err
		}
	}
}

func (p *producer) attempt(ctx context.Context, out parcel) (err error) {
	if out.partition, err = p.partitionOf(out); err != nil {
		return err
	}
	leader, err := p.client.Leader(out.topic, out.partition)
	if err != nil {
		return err
	}
	queued := &queuedParcel{parcel: out, ctx: ctx, leader: leader, outcome: make(chan error, 1)}
	for _, record := range out.records {
		queued.bytes += recordBytes(record.Key, record.Value, record.Headers)
	}
	if queued.bytes > maxRequestBytes {
		return sarama.ErrMessageSizeTooLarge
	}
	for queue := p.laneTo(leader).queue; ; queue = nil {
		select {
		case queue <- queued:
		case err := <-queued.outcome:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-p.closed.Done():
			return toolbus.ErrClosed
		}
	}
}

// partitionOf hashes keys as the Java client does.
func (p *producer) partitionOf(out parcel) (int32, error) {
	if out.partition >= 0 {
		return out.partition, nil
	}
	partitions, err := p.client.Partitions(out.topic)
	if err != nil {
		return 0, err
	}
	if out.partition == anyPartition || len(partitions) == 1 {
		return partitions[p.turn.Load()%uint32(len(partitions))], nil
	}
	keyed := &sarama.ProducerMessage{Key: sarama.ByteEncoder(out.records[0].Key)}
	return sarama.NewMurmur2Partitioner(out.topic).Partition(keyed, int32(len(partitions)))
}

func (p *producer) laneTo(leader *sarama.Broker) *lane {
	p.mu.Lock()
	defer p.mu.Unlock()
	l := p.lanes[leader.ID()]
	if l == nil {
		l = &lane{producer: p, queue: make(chan *queuedParcel, laneLength)}
		p.lanes[leader.ID()] = l
		go l.run()
	}
	return l
}

// ready reports whether a broker answers for the topic.
func (p *producer) ready(ctx context.Context, topic string) (err error) {
	answer := make(chan error, 1)
	go func() { answer <- p.client.RefreshMetadata(topic) }()
	select {
	case err = <-answer:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		return fmt.Errorf("the Kafka topic %s cannot be reached: %w", topic, err)
	}
	return nil
}

func (p *producer) close() error {
	p.end()
	return p.client.Close()
}

func recordBytes(key, value []byte, headers []*sarama.RecordHeader) int {
	const framing, headerFraming = 32, 8
	size := framing + len(key) + len(value)
	for _, h := range headers {
		size += headerFraming + len(h.Key) + len(h.Value)
	}
	return size
}
