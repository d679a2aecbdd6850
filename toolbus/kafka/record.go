package kafka

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/IBM/sarama"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/waybill/waybill/toolbus"
)

// The headers of a command. A result repeats the trace parent and the reply id.
const (
	headerAuthorization  = "authorization"
	headerIdempotencyKey = "idempotency-key"
	headerTraceParent    = "traceparent"
	headerDomain         = "waybill-domain"
	headerTransport      = "waybill-transport"
	headerReplyID        = "waybill-reply-id"
	headerReplyPartition = "waybill-reply-partition"
)

const (
	maxCommandBytes = 2 * toolbus.MaxArgumentBytes // key, value and headers together
	maxEchoBytes    = 256                          // of what a result repeats from its command
	defaultLifetime = 5 * time.Minute
)

// header is the value of the last header with this name, in any letter case.
func header(headers []*sarama.RecordHeader, name string) (value []byte) {
	for _, h := range headers {
		if len(h.Key) == len(name) && strings.EqualFold(string(h.Key), name) {
			value = h.Value
		}
	}
	return value
}

// headersOf leaves out those without a value.
func headersOf(pairs ...[2]string) []*sarama.RecordHeader {
	headers := make([]*sarama.RecordHeader, 0, len(pairs))
	for _, pair := range pairs {
		if pair[1] != "" {
			headers = append(headers, &sarama.RecordHeader{Key: []byte(pair[0]), Value: []byte(pair[1])})
		}
	}
	return headers
}

func encodeCommand(cmd *toolbus.Command, replyID string, replyPartition int32) (*sarama.Record, error) {
	value, err := json.Marshal(cmd)
	if err != nil {
		// Arguments that are not JSON still reach the worker, which repairs or refuses them.
		bare := *cmd
		bare.Arguments = nil
		value, err = json.Marshal(struct {
			toolbus.Command
			Raw []byte `json:"arguments_base64,omitempty"`
		}{bare, cmd.Arguments}, jsontext.AllowInvalidUTF8(true))
	}
	record := &sarama.Record{Value: value, Headers: headersOf(
		[2]string{headerAuthorization, "Bearer " + cmd.Token},
		[2]string{headerIdempotencyKey, cmd.IdempotencyKey},
		[2]string{headerTraceParent, cmd.TraceParent},
		[2]string{headerDomain, cmd.Domain},
		[2]string{headerTransport, cmd.Transport},
		[2]string{headerReplyID, replyID},
		[2]string{headerReplyPartition, strconv.Itoa(int(replyPartition))},
	)}
	if cmd.OrderKey != "" {
		record.Key = []byte(cmd.OrderKey)
	}
	return record, err
}

// decodeCommand reads as much as it can, so that a refused record can still be answered. The
// command's ReplyTo is empty or an allowed topic.
func decodeCommand(record *sarama.ConsumerMessage, results string) (*toolbus.Command, *toolbus.Error) {
	cmd := commandFromHeaders(record)
	var problems toolbus.Problems
	if err := readFields(record.Value, cmd, &problems); err != nil {
		problems.Add("", "the record's value must be one JSON object with call_id, tool and arguments")
	} else if cmd.CallID == "" || cmd.Tool == "" {
		problems.Add("", "call_id and tool are required")
	}
	if cmd.ReplyTo != "" && !isReplyTopic(cmd.ReplyTo, results) {
		problems.Add("reply_to", "must be %s, or a topic whose name starts with that and a dot", results)
		cmd.ReplyTo = ""
	}
	if cmd.Deadline.IsZero() {
		cmd.Deadline = cmd.Sent.Add(defaultLifetime)
	}
	if refusal := checkSize(cmd, recordBytes(record.Key, record.Value, record.Headers)); refusal != nil {
		return cmd, refusal
	}
	refusal, _ := errors.AsType[*toolbus.Error](problems.Err())
	if refusal != nil {
		refusal.Message, refusal.Next = "The record is not a valid command. Nothing was done.", "Correct the record and send it again."
	}
	return cmd, refusal
}

func commandFromHeaders(record *sarama.ConsumerMessage) *toolbus.Command {
	text := func(name string) string { return string(header(record.Headers, name)) }
	cmd := &toolbus.Command{
		IdempotencyKey: text(headerIdempotencyKey), TraceParent: text(headerTraceParent), Domain: text(headerDomain),
		OrderKey: string(record.Key), Transport: "kafka", Sent: record.Timestamp,
	}
	if scheme, token, _ := strings.Cut(text(headerAuthorization), " "); strings.EqualFold(scheme, "Bearer") {
		cmd.Token = strings.TrimSpace(token)
	}
	if way := text(headerTransport); way == "http" || way == "mcp" {
		cmd.Transport = way
	}
	if cmd.Sent.Unix() <= 0 {
		cmd.Sent = time.Now()
	}
	return cmd
}

func checkSize(cmd *toolbus.Command, recordSize int) *toolbus.Error {
	if len(cmd.Arguments) <= toolbus.MaxArgumentBytes && recordSize <= maxCommandBytes {
		return nil
	}
	return &toolbus.Error{
		Code: toolbus.CodeTooLarge, Next: "Send only the fields in the tool's input schema.",
		Message: fmt.Sprintf("The arguments may take %d KiB, and the whole command %d KiB. Nothing was done.",
			toolbus.MaxArgumentBytes>>10, maxCommandBytes>>10),
	}
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// readFields leaves the arguments for the pipeline to judge, and skips fields that it does not know.
func readFields(value []byte, cmd *toolbus.Command, problems *toolbus.Problems) error {
	dec := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(dec)
	dec.Reset(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if start, err := dec.ReadToken(); err != nil || start.Kind() != '{' {
		return cmp.Or(err, errors.New("not an object"))
	}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		field, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if form := setField(cmd, name, field); form != "" {
			problems.Add(name, "must be %s", form)
		}
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("more text follows the object")
	}
	return nil
}

// setField returns the form that the value should have had, if it does not.
func setField(cmd *toolbus.Command, name string, value jsontext.Value) (form string) {
	if value.Kind() == 'n' {
		return ""
	}
	var text *string
	switch name {
	case "call_id":
		text = &cmd.CallID
	case "tool":
		text = &cmd.Tool
	case "reply_to":
		text = &cmd.ReplyTo
	case "conversation_id":
		text = &cmd.ConversationID
	case "idempotency_key":
		text = &cmd.IdempotencyKey
	case "arguments":
		cmd.Arguments = bytes.Clone(value)
	case "arguments_base64":
		if json.Unmarshal(value, (*[]byte)(&cmd.Arguments)) != nil {
			return "base64"
		}
	case "deadline":
		if cmd.Deadline.UnmarshalJSON(value) != nil {
			return "RFC 3339, such as 2030-01-31T09:30:00Z"
		}
	}
	if text != nil && json.Unmarshal(value, text) != nil {
		return "a string"
	}
	return ""
}
