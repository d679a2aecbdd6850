package kafka_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/IBM/sarama"
	"github.com/golang-jwt/jwt/v5"

	"github.com/waybill/waybill/internal/testenv"
)

const deadLetters = "waybill_kafka_dead_letters_total"

func TestOnlyAValidTokenRunsATool(t *testing.T) {
	b := newBus(t)
	w := b.worker(nil)
	expired, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{
		"sub": "u", "aud": "waybill", "exp": time.Now().Add(-time.Hour).Unix(),
	}).SignedString([]byte(secret))
	b.must(err)
	b.send(echo("forged"), withHeader("authorization", "Bearer "+b.sign("another "+secret, "u", time.Hour)))
	b.send(echo("expired"), withHeader("authorization", "Bearer "+expired))
	b.send(echo("none"), func(m *sarama.ProducerMessage) { m.Headers = nil })
	b.send(echo("valid"), withHeader("Authorization", "bearer "+b.token("v")))
	b.equal("the results", b.outcomes(4), map[string]string{
		"forged": "UNAUTHENTICATED", "expired": "UNAUTHENTICATED", "none": "UNAUTHENTICATED", "valid": "ok",
	})
	b.equal("what ran", w.finished(), []string{"valid"})
}

func TestACommandPastItsDeadlineIsNotStarted(t *testing.T) {
	b := newBus(t)
	w := b.worker(nil)
	aged := func(age time.Duration) func(*sarama.ProducerMessage) {
		return func(m *sarama.ProducerMessage) { m.Timestamp = time.Now().Add(-age) }
	}
	b.send(echo("past", `"deadline":"2020-01-01T00:00:00+02:00"`))
	b.send(echo("old"), aged(6*time.Minute))
	b.send(echo("recent"), aged(4*time.Minute))
	b.send(echo("extended", `"deadline":"2999-01-01T00:00:00Z"`), aged(6*time.Minute))
	b.equal("the results", b.outcomes(4), map[string]string{"past": "TIMEOUT", "old": "TIMEOUT", "recent": "ok", "extended": "ok"})
	b.contains(b.results(4)["past"].Error.Message, "earlier delivery")
	b.equal("the calls that ran", len(w.finished()), 2)
}

func TestMalformedRecordsAreAnsweredCountedAndBuriedWithoutTheirToken(t *testing.T) {
	b := newBus(t)
	w, token := b.worker(nil), b.token("u")
	values := []string{
		"", "\xff\x00", "[]", `{"tool":"echo"}`, token,
		`{"call_id":"cut","tool":"ec`,
		`{"call_id":"no tool","token":"` + b.token("another") + `"}`,
		echo("bad deadline", `"deadline":"tomorrow"`),
		echo("two") + echo("objects"),
		`{"call_id":"large","tool":"echo","arguments":{"text":"` + strings.Repeat("a ", 150<<10) + `"}}`,
	}
	for _, value := range values {
		b.send(value, withKey(token), withHeader("authorization", "Bearer "+token))
	}
	b.send(echo("valid"), withKey(token))
	const invalid = "INVALID_ARGUMENTS"
	b.equal("the results", b.outcomes(6), map[string]string{
		"cut": invalid, "no tool": invalid, "bad deadline": invalid, "two": invalid, "large": "TOO_LARGE", "valid": "ok",
	})
	b.awaitCommit(int64(len(values)) + 1)
	b.equal("what ran", w.finished(), []string{"valid"})
	b.equal("malformed", b.metric(w, deadLetters, "malformed"), 9.0)
	b.equal("too large", b.metric(w, deadLetters, "too_large"), 1.0)

	excerpts := map[int]string{}
	for _, record := range b.read("dead-letters", len(values)) {
		var letter struct {
			Offset  int
			Excerpt string
		}
		b.must(json.Unmarshal(record.Value, &letter))
		excerpts[letter.Offset] = letter.Excerpt
		b.equal("a dead letter's key and headers", len(record.Key)+len(record.Headers), 0)
	}
	b.equal("its own token", excerpts[4], "[redacted]")
	b.equal("a record without one", excerpts[5], values[5])
	b.equal("another token", excerpts[6], `{"call_id":"no tool","token":"[redacted]"}`)
}

func TestAReplyTopicOutsideTheResultsIsRefusedOnTheSharedOne(t *testing.T) {
	b := newBus(t)
	w := b.worker(nil)
	topics := []string{b.topic("commands"), b.topic("events"), b.topic("resultsx"), b.topic("results."), b.topic("results.a b")}
	for _, topic := range topics {
		b.send(echo(topic, fmt.Sprintf(`"reply_to":%q`, topic)))
	}
	for _, result := range b.results(len(topics)) {
		b.contains(fmt.Sprint(result.Decode(nil)), "[reply_to: must be "+b.topic("results"))
	}
	b.equal("what ran", w.finished(), []string{})
}

func TestAResultWithNowhereToGoIsBuriedAndBlocksNothing(t *testing.T) {
	b := newBus(t)
	w := b.worker(nil)
	b.send(echo("no topic", fmt.Sprintf(`"reply_to":%q`, b.topic("results.missing"))), withKey("k"))
	b.send(echo("no partition"), withHeader("waybill-reply-partition", "7"))
	b.send(echo("next"), withKey("k"))
	b.equal("the results", b.outcomes(1), map[string]string{"next": "ok"})
	b.awaitCommit(3)
	b.equal("undeliverable", b.metric(w, deadLetters, "undeliverable"), 2.0)
	letters := b.read("dead-letters", 2)
	b.contains(string(letters[0].Value)+string(letters[1].Value), "could not be written to "+b.topic("results.missing"))
	topics, err := b.admin().DescribeTopics([]string{b.topic("results.missing")})
	b.must(err)
	b.equal("the missing topic", topics[0].Err, sarama.ErrUnknownTopicOrPartition)
}

func TestAResultTooLargeForARecordSaysSo(t *testing.T) {
	b := newBus(t)
	b.worker(func(_ context.Context, in *note) { in.Text = strings.Repeat("a", 1<<20) })
	b.send(echo("large"))
	b.contains(fmt.Sprint(b.results(1)["large"].Decode(nil)), "TOO_LARGE: The call ran")
}

func (b *bus) kcat(input string, args ...string) string {
	b.Helper()
	program, err := exec.LookPath("kcat")
	if err != nil {
		program = testenv.Need(b, "WAYBILL_TEST_KCAT", "this needs kcat on the PATH")
	}
	ctx, cancel := context.WithTimeout(b.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, append([]string{"-q", "-b", strings.Join(b.config.Brokers, ",")}, args...)...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), b.Output()
	out, err := cmd.Output()
	b.must(err)
	return string(out)
}

func TestKcatAloneCallsATool(t *testing.T) {
	b := newBus(t)
	b.worker(nil)
	for _, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		b.kcat(echo(codec, `"padding":"`+strings.Repeat("a", 500)+`"`), "-P", "-t", b.topic("commands"), "-z", codec, "-H", "authorization=Bearer "+b.token("u"))
	}
	out := b.kcat("", "-C", "-t", b.topic("results"), "-c", "5", "-f", "%k %s\n")
	b.contains(out, `none {"call_id":"none","status":"ok","result":{"text":"none","user":"u"}}`)
	b.equal("the successes", strings.Count(out, `"ok"`), 5)
}
