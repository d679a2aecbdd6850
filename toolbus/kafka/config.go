// Package kafka carries tool calls over Apache Kafka: a Transport for callers, the subscriber and
// publisher of a Worker, and the Events that announce changes. docs/kafka.md describes the records.
package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"github.com/waybill/waybill/toolbus"
)

const (
	defaultPrefix     = "waybill"
	defaultPartitions = 4
	maxTopicLength    = 249 // Kafka's limit
	maxPrefixLength   = 200

	dialTimeout    = 3 * time.Second
	requestTimeout = 10 * time.Second
	retryPause     = 100 * time.Millisecond
)

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

// Config needs Brokers. The rest is optional.
type Config struct {
	Brokers []string // host:port
	// TopicPrefix takes the place of "waybill" in the names of the topics and the consumer group.
	TopicPrefix string

	TLS                       bool // implied by any of the files
	CAFile, CertFile, KeyFile string

	SASLMechanism, SASLUser, SASLPassword string // PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512

	// Partitions is for the commands and events topics when they are created. No more workers than
	// that take calls. The default is 4.
	Partitions int
	// Registry tells a Transport each tool's time-out. Without it, a tool is allowed 30 s.
	Registry *toolbus.Registry
	Log      *slog.Logger
}

func (c Config) name(suffix string) string {
	return cmp.Or(strings.TrimSuffix(c.TopicPrefix, "."), defaultPrefix) + "." + suffix
}

// ReplyTopic names the topic for the results of one runtime. Gateways use ReplyTopic("gateway").
func (c Config) ReplyTopic(runtime string) string { return c.results() + "." + runtime }

func (c Config) commands() string    { return c.name("commands") }
func (c Config) results() string     { return c.name("results") }
func (c Config) deadLetters() string { return c.name("dead-letters") }
func (c Config) events() string      { return c.name("events") }
func (c Config) group() string       { return c.name("workers") }

func (c Config) log() *slog.Logger { return cmp.Or(c.Log, slog.Default()) }

// isReplyTopic keeps results out of every topic but results and those named after it.
func isReplyTopic(topic, results string) bool {
	rest, ok := strings.CutPrefix(topic, results)
	return ok && (rest == "" || len(rest) > 1 && rest[0] == '.' && len(topic) <= maxTopicLength && topicName.MatchString(rest))
}

// sarama returns the settings that every connection shares.
func (c Config) sarama() (*sarama.Config, error) {
	switch prefix := c.TopicPrefix; {
	case len(c.Brokers) == 0:
		return nil, errors.New("no Kafka broker is named; give one as host:port")
	case prefix != "" && (!topicName.MatchString(prefix) || len(prefix) > maxPrefixLength):
		return nil, fmt.Errorf("the topic prefix %q must be at most %d letters, digits, dots, dashes and underscores", prefix, maxPrefixLength)
	case c.Partitions < 0:
		return nil, fmt.Errorf("the number of partitions is %d; give 1 or more", c.Partitions)
	}
	s := sarama.NewConfig()
	s.ClientID, s.Version = "waybill", sarama.V4_0_0_0 // older brokers negotiate it down
	s.Net.DialTimeout, s.Net.WriteTimeout = dialTimeout, requestTimeout
	s.Metadata.AllowAutoTopicCreation = false
	s.Metadata.Retry.Backoff = retryPause
	s.Consumer.Retry.Backoff = 2 * retryPause
	s.Consumer.MaxWaitTime = 250 * time.Millisecond // heartbeats and commits queue behind a poll
	s.Consumer.IsolationLevel = sarama.ReadCommitted
	s.Consumer.Return.Errors = true
	return s, errors.Join(c.setTLS(s), c.setSASL(s))
}

func (c Config) connect(s *sarama.Config) (sarama.Client, error) {
	client, err := sarama.NewClient(c.Brokers, s)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to Kafka at %s; check the address, and that the TLS and SASL settings are the listener's: %w",
			strings.Join(c.Brokers, ","), err)
	}
	return client, nil
}
