package kafka

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"

	"github.com/IBM/sarama"
)

const maxCallsInFlight = 32768

// replies hands results to the calls that wait for them. It reads one partition of a reply topic, and
// knows a result by a random id in its header. A call id would not do: two users may choose the same,
// and anybody may name this topic in reply_to.
type replies struct {
	topic     string
	partition int32
	client    sarama.Client // its own, because its polls would delay commands
	reading   sync.WaitGroup

	mu      sync.Mutex
	waiters map[string]chan []byte // by reply id
}

// listen returns once the place to read from is fixed, so no result of a later call is missed. It
// reads until closed ends.
func listen(ctx, closed context.Context, config Config, topic string, log *throttledLog) (*replies, error) {
	s, err := config.sarama()
	if err != nil {
		return nil, err
	}
	r := &replies{topic: topic, waiters: map[string]chan []byte{}}
	if r.client, err = config.connect(s); err != nil {
		return nil, err
	}
	partitions, err := r.client.Partitions(topic)
	if err != nil {
		return nil, errors.Join(err, r.client.Close())
	}
	r.partition = partitions[rand.IntN(len(partitions))]
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	source, err := r.consumeFrom(ctx, sarama.OffsetNewest)
	if err != nil {
		return nil, errors.Join(err, r.client.Close())
	}
	r.reading.Go(func() {
		// sarama gives up on a partition whose log has lost the offset. The oldest one misses nothing.
		for ; err == nil; source, err = r.consumeFrom(closed, sarama.OffsetOldest) {
			go logErrors(log, source.Errors())
			r.read(closed, source)
		}
	})
	return r, nil
}

func (r *replies) consumeFrom(ctx context.Context, offset int64) (source sarama.PartitionConsumer, err error) {
	consumer, err := sarama.NewConsumerFromClient(r.client)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	for {
		if source, err = consumer.ConsumePartition(r.topic, r.partition, offset); err == nil || !pause(ctx) {
			return source, err
		}
		_ = r.client.RefreshMetadata(r.topic) // if this fails, so does the next attempt
	}
}

func (r *replies) read(closed context.Context, source sarama.PartitionConsumer) {
	defer context.AfterFunc(closed, source.AsyncClose)()
	for record := range source.Messages() {
		if waiter := r.forget(string(header(record.Headers, headerReplyID))); waiter != nil {
			waiter <- record.Value
		}
	}
}

// expect returns nil when too many calls are in flight.
func (r *replies) expect(replyID string) chan []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiters) >= maxCallsInFlight {
		return nil
	}
	waiter := make(chan []byte, 1)
	r.waiters[replyID] = waiter
	return waiter
}

func (r *replies) forget(replyID string) chan []byte {
	r.mu.Lock()
	defer r.mu.Unlock()
	waiter := r.waiters[replyID]
	delete(r.waiters, replyID)
	return waiter
}

func (r *replies) close() error {
	r.reading.Wait()
	return r.client.Close()
}
