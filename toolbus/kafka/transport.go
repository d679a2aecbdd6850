package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/waybill/waybill/toolbus"
)

const (
	sendTimeout = 3 * time.Second
	// startWithin is the deadline of a command that has none. It outlasts the loss of a worker.
	startWithin        = sessionTimeout + 4*time.Second
	defaultToolTimeout = 30 * time.Second
	replyAllowance     = time.Second
)

// Transport calls tools through Kafka. It is safe for concurrent use.
type Transport struct {
	commands string
	registry *toolbus.Registry
	log      *throttledLog
	producer *producer
	replies  *replies
	close    func() error
}

// NewTransport connects, and creates the topics that are missing. ctx bounds the start only.
// replyTopic is a Config.ReplyTopic, or empty for the shared one.
func NewTransport(ctx context.Context, config Config, replyTopic string) (*Transport, error) {
	replyTopic = cmp.Or(replyTopic, config.results())
	if !isReplyTopic(replyTopic, config.results()) {
		return nil, fmt.Errorf("workers do not answer to the topic %q; use a name such as %s", replyTopic, config.ReplyTopic("myruntime"))
	}
	p, err := newProducer(ctx, config, config.partitioned(config.commands(), secretRetention), topic{replyTopic, 1, secretRetention})
	if err != nil {
		return nil, err
	}
	t := &Transport{commands: config.commands(), registry: config.Registry, log: &throttledLog{log: config.log()}, producer: p}
	if t.replies, err = listen(ctx, p.closed, config, replyTopic, t.log); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot read the Kafka topic %s: %w", replyTopic, err), p.close())
	}
	t.close = sync.OnceValue(func() error { return errors.Join(p.close(), t.replies.close()) })
	return t, nil
}

// Call returns an error when ctx ends. When no broker takes the command, or no worker answers by its
// deadline plus the tool's time-out, the result is a retryable failure.
func (t *Transport) Call(ctx context.Context, cmd toolbus.Command) (toolbus.Result, error) {
	replyID := uuid.NewString()
	if cmd.CallID == "" {
		cmd.CallID = uuid.NewString()
	}
	if cmd.Deadline.IsZero() {
		cmd.Deadline = time.Now().Add(startWithin)
	}
	cmd.ReplyTo = t.replies.topic
	record, err := encodeCommand(&cmd, replyID, t.replies.partition)
	if err != nil {
		return toolbus.Result{}, fmt.Errorf("kafka: encode the command: %w", err)
	}
	if refusal := checkSize(&cmd, recordBytes(record.Key, record.Value, record.Headers)); refusal != nil {
		return toolbus.Failure(cmd.CallID, refusal), nil
	}
	waiter := t.replies.expect(replyID)
	if waiter == nil {
		return toolbus.Failure(cmd.CallID, toolbus.Overloaded("Too many calls are in flight.")), nil
	}
	defer t.replies.forget(replyID)
	if err := t.send(ctx, record); err != nil {
		return unanswered(&cmd, toolbus.CodeOverloaded, "Kafka did not confirm the command."), ctx.Err()
	}
	return t.await(ctx, &cmd, waiter)
}

func (t *Transport) send(ctx context.Context, record *sarama.Record) error {
	out := parcel{t.commands, anyPartition, []*sarama.Record{record}}
	if record.Key != nil {
		out.partition = keyPartition
	}
	bounded, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err := t.producer.send(bounded, out)
	if err != nil && ctx.Err() == nil {
		t.log.warn(err)
	}
	return err
}

func (t *Transport) await(ctx context.Context, cmd *toolbus.Command, waiter chan []byte) (result toolbus.Result, err error) {
	patience := time.NewTimer(max(time.Until(cmd.Deadline), 0) + t.toolTimeout(cmd.Tool) + replyAllowance)
	defer patience.Stop()
	select {
	case value := <-waiter:
		if json.Unmarshal(value, &result) != nil {
			// The library's error could repeat a part of the result, and this one is logged.
			return toolbus.Result{}, errors.New("kafka: the reply is not a result")
		}
		return result, nil
	case <-patience.C:
		return unanswered(cmd, toolbus.CodeTimeout, "No worker answered in time."), nil
	case <-t.producer.closed.Done():
		return unanswered(cmd, toolbus.CodeOverloaded, "The connection to Kafka was closed."), nil
	case <-ctx.Done():
		return toolbus.Result{}, ctx.Err()
	}
}

func (t *Transport) toolTimeout(tool string) time.Duration {
	if t.registry != nil {
		if h := t.registry.Lookup(tool); h != nil {
			return h.Spec.Timeout()
		}
	}
	return defaultToolTimeout
}

func unanswered(cmd *toolbus.Command, code toolbus.Code, reason string) toolbus.Result {
	return toolbus.Failure(cmd.CallID, &toolbus.Error{
		Code: code, Message: reason + " The call may have run.", Retryable: true, RetryAfter: 1,
		Next: fmt.Sprintf("Repeat the call. If the tool takes idempotency_key, use the same key: the one in your arguments, or else %q.",
			toolbus.Clip(cmp.Or(cmd.IdempotencyKey, cmd.CallID), maxEchoBytes)),
	})
}

// Ready reports whether a broker answers.
func (t *Transport) Ready(ctx context.Context) error { return t.producer.ready(ctx, t.commands) }

// Close ends the connections. Calls that still wait get a retryable failure.
func (t *Transport) Close() error { return t.close() }
