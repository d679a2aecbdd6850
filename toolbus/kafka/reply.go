package kafka

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/IBM/sarama"

	"github.com/waybill/waybill/toolbus"
)

// Why a record went to the dead-letter topic.
const (
	reasonMalformed     = "malformed"
	reasonTooLarge      = "too_large"
	reasonUndeliverable = "undeliverable"
)

const (
	maxExcerptBytes = 4 << 10
	redacted        = "[redacted]"
)

// tokenLike matches text as long as the shortest signature of a JWT, escaped or not. A UUID is shorter.
var tokenLike = regexp.MustCompile(`[A-Za-z0-9_.~+/=%\\-]{43,}`)

// delivery is a record and what could be read from it.
type delivery struct {
	record *sarama.ConsumerMessage
	cmd    *toolbus.Command
}

// deadLetter has none of the record's headers, nor its key.
type deadLetter struct {
	Reason    string    `json:"reason"`
	Problem   string    `json:"problem"`
	Partition int32     `json:"partition"`
	Offset    int64     `json:"offset"`
	At        time.Time `json:"timestamp"`
	Bytes     int       `json:"bytes"`
	Excerpt   string    `json:"excerpt"`
}

// reply returns nil once the record may be committed: its result is written, or never can be.
func (w *Worker) reply(d delivery, result *toolbus.Result) error {
	err := w.sendResult(d, result)
	if errors.Is(err, sarama.ErrMessageSizeTooLarge) {
		err = w.sendResult(d, new(toolbus.Failure(result.CallID, &toolbus.Error{
			Code: toolbus.CodeTooLarge, Message: "The call ran, but its result is too large for a Kafka record.", Next: "Ask for less.",
		})))
	}
	if isFinal(err) {
		return w.bury(d, reasonUndeliverable, "The result could not be written to "+cmp.Or(d.cmd.ReplyTo, w.results)+": "+err.Error())
	}
	return err
}

func (w *Worker) sendResult(d delivery, result *toolbus.Result) error {
	out := parcel{cmp.Or(d.cmd.ReplyTo, w.results), keyPartition, []*sarama.Record{{
		Key: []byte(result.CallID), Value: result.Encode(), Headers: headersOf(
			[2]string{headerReplyID, toolbus.Clip(string(header(d.record.Headers, headerReplyID)), maxEchoBytes)},
			[2]string{headerTraceParent, toolbus.Clip(d.cmd.TraceParent, maxEchoBytes)},
		),
	}}}
	if partition, err := strconv.ParseUint(string(header(d.record.Headers, headerReplyPartition)), 10, 31); err == nil {
		out.partition = int32(partition)
	}
	return w.producer.send(context.Background(), out)
}

// refuse settles a record that holds no valid command, and answers if anybody could be waiting.
func (w *Worker) refuse(d delivery, refusal *toolbus.Error) error {
	reason := reasonMalformed
	if refusal.Code == toolbus.CodeTooLarge {
		reason = reasonTooLarge
	}
	if err := w.bury(d, reason, refusal.Error()); err != nil || d.cmd.CallID == "" && d.cmd.ReplyTo == "" {
		return err
	}
	if err := w.sendResult(d, new(toolbus.Failure(toolbus.Clip(d.cmd.CallID, maxEchoBytes), refusal))); !isFinal(err) {
		return err
	}
	return nil
}

// bury writes a dead letter. A topic that refuses it must not hold up the partition either.
func (w *Worker) bury(d delivery, reason, problem string) error {
	w.deadLetters.WithLabelValues(reason).Inc()
	log := w.log.With("reason", reason, "partition", d.record.Partition, "offset", d.record.Offset)
	log.Warn("dead letter")
	value, err := toolbus.Marshal(deadLetter{
		Reason: reason, Problem: withoutToken(problem, d.cmd.Token), Partition: d.record.Partition, Offset: d.record.Offset,
		At: time.Now().UTC(), Bytes: len(d.record.Value), Excerpt: redact(string(d.record.Value), d.cmd.Token),
	})
	if err == nil {
		err = w.producer.send(context.Background(), parcel{w.config.deadLetters(), anyPartition, []*sarama.Record{{Value: value}}})
	}
	if isFinal(err) {
		log.Error("the dead letter could not be written", "error", err)
		return nil
	}
	return err
}

// redact cuts text short, and takes out the token and whatever looks like one.
func redact(text, token string) string {
	text = toolbus.Clip(text, maxExcerptBytes)
	text = strings.ReplaceAll(text, "\x00", "") // or UTF-16 would hide a token from the pattern
	return tokenLike.ReplaceAllLiteralString(withoutToken(text, token), redacted)
}

// withoutToken is enough for our own sentences, in which a long topic name must stay legible.
func withoutToken(text, token string) string {
	if token == "" {
		return text
	}
	return strings.ReplaceAll(text, token, redacted)
}
