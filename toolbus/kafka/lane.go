package kafka

import (
	"context"
	"slices"
	"time"

	"github.com/IBM/sarama"
)

const (
	laneLength      = 1024
	maxRequestBytes = 1_000_000 // just under a broker's default message.max.bytes

	produceVersion     = 7 // Kafka 2.1 and later
	recordBatchVersion = 2
	noProducerID       = -1
)

type queuedParcel struct {
	parcel
	ctx     context.Context
	leader  *sarama.Broker
	bytes   int
	outcome chan error
}

// lane writes to one broker, a request at a time. Each takes the parcels that came meanwhile.
type lane struct {
	*producer
	queue chan *queuedParcel
}

func (l *lane) run() {
	for {
		var waiting []*queuedParcel
		select {
		case first := <-l.queue:
			waiting = append(waiting, first)
		case <-l.closed.Done():
			return
		}
		for range len(l.queue) {
			waiting = append(waiting, <-l.queue)
		}
		l.turn.Add(1)
		for len(waiting) > 0 {
			n := fitting(waiting, maxRequestBytes, func(p *queuedParcel) int { return p.bytes })
			l.write(waiting[:n])
			waiting = waiting[n:]
		}
	}
}

// fitting counts the leading items that fit in room. The first always does.
func fitting[T any](items []T, room int, size func(T) int) int {
	for i, item := range items {
		if room -= size(item); room < 0 && i > 0 {
			return i
		}
	}
	return len(items)
}

func (l *lane) write(parcels []*queuedParcel) {
	parcels = slices.DeleteFunc(parcels, func(p *queuedParcel) bool { return p.ctx.Err() != nil })
	if len(parcels) == 0 {
		return
	}
	leader := parcels[len(parcels)-1].leader
	response, failure := leader.Produce(produceRequest(parcels))
	if failure != nil {
		_ = leader.Close() // the next look-up of the leader connects again
	}
	var stale []string
	for _, p := range parcels {
		err := failure
		if err == nil {
			err = outcomeOf(response.GetBlock(p.topic, p.partition))
		}
		if err != nil && !slices.Contains(stale, p.topic) {
			stale = append(stale, p.topic)
		}
		p.outcome <- err
	}
	if stale != nil {
		_ = l.client.RefreshMetadata(stale...) // if this fails, so does the next attempt
	}
}

func produceRequest(parcels []*queuedParcel) *sarama.ProduceRequest {
	type place struct {
		topic     string
		partition int32
	}
	request := &sarama.ProduceRequest{
		Version: produceVersion, RequiredAcks: sarama.WaitForAll, Timeout: int32(requestTimeout.Milliseconds() / 2),
	}
	batches, now := map[place]*sarama.RecordBatch{}, time.Now().Truncate(time.Millisecond)
	for _, p := range parcels {
		batch := batches[place{p.topic, p.partition}]
		if batch == nil {
			batch = &sarama.RecordBatch{
				Version: recordBatchVersion, FirstTimestamp: now, MaxTimestamp: now,
				ProducerID: noProducerID, ProducerEpoch: noProducerID, FirstSequence: noProducerID,
			}
			batches[place{p.topic, p.partition}] = batch
			request.AddBatch(p.topic, p.partition, batch)
		}
		for _, r := range p.records {
			batch.LastOffsetDelta = int32(len(batch.Records))
			batch.Records = append(batch.Records, &sarama.Record{
				Key: r.Key, Value: r.Value, Headers: r.Headers, OffsetDelta: int64(batch.LastOffsetDelta),
			})
		}
	}
	return request
}

func outcomeOf(block *sarama.ProduceResponseBlock) error {
	switch {
	case block == nil:
		return sarama.ErrIncompleteResponse
	case block.Err != sarama.ErrNoError:
		return block.Err
	}
	return nil
}
