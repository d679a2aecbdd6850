package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/IBM/sarama"
)

const (
	secretRetention = time.Hour // commands hold tokens, and results hold checkout links
	eventRetention  = 7 * 24 * time.Hour
	// Kafka deletes whole segments, so a record can outlive its retention by one of these parts.
	segmentsPerRetention = 6
)

type topic struct {
	name       string
	partitions int
	retention  time.Duration
}

func (c Config) partitioned(name string, retention time.Duration) topic {
	return topic{name, cmp.Or(c.Partitions, defaultPartitions), retention}
}

// ensure creates the topic unless it exists, and returns when its partitions have leaders.
func (t topic) ensure(ctx context.Context, client sarama.Client) error {
	err := client.RefreshMetadata(t.name)
	if errors.Is(err, sarama.ErrUnknownTopicOrPartition) {
		if err := t.create(client); err != nil && !errors.Is(err, sarama.ErrTopicAlreadyExists) {
			return fmt.Errorf("the Kafka topic %s is missing and could not be created; create it, or allow this user to: %w", t.name, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for err != nil && !errors.Is(err, sarama.ErrTopicAuthorizationFailed) && pause(ctx) {
		err = client.RefreshMetadata(t.name)
	}
	if err != nil {
		return fmt.Errorf("cannot use the Kafka topic %s: %w", t.name, err)
	}
	return nil
}

func (t topic) create(client sarama.Client) error {
	admin, err := sarama.NewClusterAdminFromClient(client) // closing it would close the client
	if err != nil {
		return err
	}
	milliseconds := func(d time.Duration) *string { return new(strconv.FormatInt(d.Milliseconds(), 10)) }
	const brokersDefault = -1
	return admin.CreateTopic(t.name, &sarama.TopicDetail{
		NumPartitions: int32(t.partitions), ReplicationFactor: brokersDefault,
		ConfigEntries: map[string]*string{
			"retention.ms": milliseconds(t.retention), "segment.ms": milliseconds(t.retention / segmentsPerRetention),
		},
	}, false)
}

// pause waits before another attempt, and reports whether to make one.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(retryPause):
		return true
	}
}
