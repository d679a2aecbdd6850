package kafka

import (
	"context"
	"fmt"

	"github.com/IBM/sarama"
)

// Event is a record for the events topic.
type Event struct {
	Key   string
	Value []byte
}

// Events publishes to the events topic.
type Events struct {
	topic    string
	producer *producer
}

// NewEvents connects, and creates the topic if it is missing. ctx bounds the start only.
func NewEvents(ctx context.Context, config Config) (*Events, error) {
	p, err := newProducer(ctx, config, config.partitioned(config.events(), eventRetention))
	if err != nil {
		return nil, err
	}
	return &Events{topic: config.events(), producer: p}, nil
}

// Publish returns once every event is acknowledged. Those that share a key keep their order. After
// an error, some may have been written.
func (e *Events) Publish(ctx context.Context, events []Event) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	byPartition := map[int32][]*sarama.Record{}
	for _, event := range events {
		record := &sarama.Record{Key: []byte(event.Key), Value: event.Value}
		partition, err := e.producer.partitionOf(parcel{e.topic, keyPartition, []*sarama.Record{record}})
		if err != nil {
			return fmt.Errorf("publish to %s: %w", e.topic, err)
		}
		byPartition[partition] = append(byPartition[partition], record)
	}
	for partition, records := range byPartition {
		for len(records) > 0 {
			n := fitting(records, maxRequestBytes, func(r *sarama.Record) int { return recordBytes(r.Key, r.Value, nil) })
			if err := e.producer.send(ctx, parcel{e.topic, partition, records[:n]}); err != nil {
				return fmt.Errorf("publish to %s: %w", e.topic, err)
			}
			records = records[n:]
		}
	}
	return nil
}

// Close ends the connections.
func (e *Events) Close() error { return e.producer.close() }
