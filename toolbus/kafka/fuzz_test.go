package kafka

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/IBM/sarama"
)

func FuzzARecordIsACommandOrIsRefused(f *testing.F) {
	f.Add(`{"call_id":"c","tool":"trip","arguments":{"a":[1]},"reply_to":"w.results.chat","deadline":"2030-01-01T00:00:00Z"}`, "Bearer t")
	f.Add(`{"call_id":1,"tool":null,"arguments":"{}","reply_to":"w.commands","conversation_id":"\ud800"}`, "")
	f.Add(`{"call_id":"c","tool":"tri`, "bearer")
	f.Fuzz(func(t *testing.T, value, authorization string) {
		cmd, refusal := decodeCommand(&sarama.ConsumerMessage{
			Value: []byte(value), Headers: []*sarama.RecordHeader{{Key: []byte("authorization"), Value: []byte(authorization)}},
		}, "w.results")
		if to := cmd.ReplyTo; to != "" && to != "w.results" && !strings.HasPrefix(to, "w.results.") {
			t.Errorf("it would be answered on %q", to)
		}
		if refusal == nil && (cmd.CallID == "" || cmd.Tool == "" || !json.Valid([]byte(value))) {
			t.Errorf("accepted as %+v", cmd)
		}
	})
}
