package kafka_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/IBM/sarama"

	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/toolbus/kafka"
)

func (b *bus) command(user, text string) toolbus.Command {
	return toolbus.Command{Tool: "echo", Token: b.token(user), Arguments: fmt.Appendf(nil, `{"text":%q}`, text)}
}

func TestCallersWhoChooseTheSameCallIDGetTheirOwnResults(t *testing.T) {
	b := newBus(t)
	release := make(chan struct{})
	b.worker(holding(release))
	gateways := []*kafka.Transport{b.transport(), b.transport()}
	var callers sync.WaitGroup
	for i := range 4 {
		user := fmt.Sprint("user", i)
		cmd := b.command(user, "held")
		cmd.CallID = "same"
		callers.Go(func() {
			result, _ := gateways[i%2].Call(t.Context(), cmd)
			b.equal("the result", result.CallID+string(result.Result), `same{"text":"held","user":"`+user+`"}`)
		})
	}
	b.read("commands", 4)
	b.send(echo("same", fmt.Sprintf(`"reply_to":%q`, b.config.ReplyTopic("gateway"))))
	b.read("results.gateway", 1)
	close(release)
	callers.Wait()
}

func TestTraceContextAndConversationCrossTheBus(t *testing.T) {
	b := newBus(t)
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	w, cmd := b.worker(nil), b.command("u", "traced")
	cmd.TraceParent, cmd.ConversationID, cmd.Transport = "00-"+traceID+"-00f067aa0ba902b7-01", "talk", "mcp"
	_, err := b.transport().Call(t.Context(), cmd)
	b.must(err)
	b.equal("the result has the trace parent", slices.ContainsFunc(b.read("results.gateway", 1)[0].Headers, func(h *sarama.RecordHeader) bool {
		return string(h.Key) == "traceparent" && string(h.Value) == cmd.TraceParent
	}), true)
	b.must(w.Close())
	call := w.calls[0]
	b.equal("the call record", []string{call.TraceID, call.Conversation, call.Transport}, []string{traceID, "talk", "mcp"})
}

func TestBadArgumentsReachThePipelineAndLargeOnesAreNotSent(t *testing.T) {
	b := newBus(t)
	w, client := b.worker(nil), toolbus.NewClient(b.transport(), b.token("u"))
	for arguments, want := range map[string]string{
		`not JSON`:                      "INVALID_ARGUMENTS",
		`{"text":"a"},"tool":"other"`:   "INVALID_ARGUMENTS",
		strings.Repeat("a", 2<<20):      "TOO_LARGE",
		strings.Repeat(`{"a":`, 20_000): "TOO_LARGE",
	} {
		result, err := client.Call(t.Context(), "echo", arguments)
		b.must(err)
		b.equal(toolbus.Clip(arguments, 30), outcome(result), want)
	}
	b.equal("dead letters", b.metric(w, deadLetters, "malformed")+b.metric(w, deadLetters, "too_large"), 0.0)
}

func TestWithoutAWorkerACallEndsRetryably(t *testing.T) {
	b := newBus(t)
	var err error
	b.config.Registry, err = toolbus.NewRegistry(echoTool(time.Millisecond, nil))
	b.must(err)
	transport, cmd := b.transport(), b.command("u", "alone")
	cmd.Deadline = time.Now()
	result, err := transport.Call(t.Context(), cmd)
	b.must(err)
	b.equal("past the deadline", []any{outcome(result), result.Error.Retryable}, []any{"TIMEOUT", true})

	left, leave := context.WithCancel(t.Context())
	leave()
	_, err = transport.Call(left, cmd)
	b.equal("after the caller left", err, context.Canceled)

	b.must(transport.Close())
	result, err = transport.Call(t.Context(), cmd)
	b.must(err)
	b.equal("after Close", []any{outcome(result), result.Error.Retryable}, []any{"OVERLOADED", true})
}

func TestTopicsAreCreatedWithTheirRetention(t *testing.T) {
	b := newBus(t)
	b.worker(nil)
	b.transport()
	b.events()
	const hour, week = "3600000", "604800000"
	for suffix, want := range map[string]string{"commands": hour, "results": hour, "results.gateway": hour, "dead-letters": hour, "events": week} {
		topics, err := b.admin().DescribeConfigs([]*sarama.ConfigResource{
			{Type: sarama.TopicResource, Name: b.topic(suffix), ConfigNames: []string{"retention.ms"}},
		}, sarama.DescribeConfigsOptions{})
		b.must(err)
		b.equal(suffix, topics[0].Configs[0].Value, want)
	}
}

func (b *bus) events() *kafka.Events {
	events, err := kafka.NewEvents(b.Context(), b.config)
	b.must(err)
	b.Cleanup(func() { b.must(events.Close()) })
	return events
}

func TestEventsKeepTheirOrderInThePartitionThatMurmur2Chooses(t *testing.T) {
	b := newBus(t)
	b.config.Partitions = 5
	const keys, each = 10, 30 // more than one request holds
	var events []kafka.Event
	var last strings.Builder
	for i := range keys * each {
		events = append(events, kafka.Event{Key: fmt.Sprint("key", i%keys), Value: fmt.Appendf(nil, "%d%20000s", i/keys, "")})
	}
	for i := range keys {
		fmt.Fprintf(&last, "key%d:%d\n", i, each)
	}
	b.must(b.events().Publish(t.Context(), events))
	b.kcat(last.String(), "-P", "-t", b.topic("events"), "-K", ":", "-X", "partitioner=murmur2_random")

	seen, partitions := map[string]int{}, map[string]string{}
	for line := range strings.Lines(b.kcat("", "-C", "-t", b.topic("events"), "-e", "-f", "%k %p %s\n")) {
		fields := strings.Fields(line)
		key := fields[0]
		if seen[key] == 0 {
			partitions[key] = fields[1]
		}
		b.equal("the partition and value of "+key, fields[1:], []string{partitions[key], fmt.Sprint(seen[key])})
		seen[key]++
	}
	b.equal("the records of one key", seen["key9"], each+1)
}
