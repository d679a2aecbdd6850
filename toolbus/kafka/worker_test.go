package kafka_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/waybill/waybill/internal/testenv"
	"github.com/waybill/waybill/toolbus"
)

func TestTwoHundredCallsOnOnePartitionOverlap(t *testing.T) {
	b := newBus(t)
	const calls = 200
	b.worker(barrier(calls))
	client := toolbus.NewClient(b.transport(), b.token("u"))
	var callers sync.WaitGroup
	for i := range calls {
		callers.Go(func() {
			result, err := client.Call(t.Context(), "echo", note{Text: strconv.Itoa(i)})
			b.equal("the error", err, nil)
			b.equal("the result", string(result.Result), fmt.Sprintf(`{"text":"%d","user":"u"}`, i))
		})
	}
	callers.Wait()
}

func TestASlowCallHoldsBackItsKeyAndTheCommitAndNothingElse(t *testing.T) {
	b := newBus(t)
	release := make(chan struct{})
	w := b.worker(holding(release))
	b.send(echo("before"), withKey("a"))
	want := []string{"held", "1", "2", "3", "4", "5"}
	for _, text := range want {
		b.send(echo(text), withKey("a"))
	}
	b.send(echo("other key"), withKey("b"))
	b.send(echo("no key"))
	b.equal("the first results", b.outcomes(3), map[string]string{"before": "ok", "other key": "ok", "no key": "ok"})
	b.awaitCommit(1)
	b.eventually("a lag of 6", func() bool { return b.metric(w, "waybill_kafka_consumer_lag", "") == 6 })

	close(release)
	b.awaitCommit(9)
	b.equal("the order", w.finished()[3:], want)
	b.equal("the lag", b.metric(w, "waybill_kafka_consumer_lag", ""), 0.0)
}

func TestWhatADeadWorkerHadNotCommittedIsDeliveredAgain(t *testing.T) {
	const prefixVariable = "WAYBILL_TEST_DOOMED_WORKER"
	if prefix := os.Getenv(prefixVariable); prefix != "" {
		busAt(t, testenv.Kafka(t), prefix).worker(holding(nil))
		_, _ = io.Copy(io.Discard, os.Stdin) // until it is killed, or its parent is
		return
	}
	b := newBus(t)
	b.must(b.worker(nil).Close()) // creates the topics
	for _, text := range []string{"before", "held", "after"} {
		b.send(echo(text))
	}
	doomed := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	doomed.Env = append(os.Environ(), prefixVariable+"="+b.config.TopicPrefix)
	_, err := doomed.StdinPipe()
	b.must(err)
	b.must(doomed.Start())
	b.equal("the first results", b.outcomes(2), map[string]string{"before": "ok", "after": "ok"})
	b.awaitCommit(1)
	b.must(doomed.Process.Kill())
	_ = doomed.Wait() // reports the kill

	heir := b.worker(nil)
	b.equal("the lost call", b.outcomes(4)["held"], "ok")
	b.equal("what ran again", slices.Sorted(slices.Values(heir.finished())), []string{"after", "held"})
}

func TestAWorkerThatStopsAnswersAndCommitsWhatItStarted(t *testing.T) {
	b := newBus(t)
	started, release := make(chan struct{}), make(chan struct{})
	w := b.worker(func(context.Context, *note) {
		close(started)
		<-release
	})
	b.send(echo("started"))
	<-started
	stopped := make(chan error)
	go func() { stopped <- w.Close() }()
	b.eventually("the worker to begin stopping", func() bool { return w.ends.Ready(t.Context()) != nil })
	close(release)
	b.must(<-stopped)

	b.send(echo("waited"))
	heir := b.worker(nil)
	b.equal("the results", b.outcomes(2), map[string]string{"started": "ok", "waited": "ok"})
	b.awaitCommit(2)
	b.equal("what the next worker ran", heir.finished(), []string{"waited"})
}

func TestAWorkerThatJoinsTakesPartitionsAndRepeatsNothing(t *testing.T) {
	b := newBus(t)
	b.config.Partitions = 4
	first, client := b.worker(nil), toolbus.NewClient(b.transport(), b.token("u"))
	ctx, stop := context.WithCancel(t.Context())
	var caller sync.WaitGroup
	defer caller.Wait()
	defer stop()
	calls := 0
	caller.Go(func() {
		for ; ctx.Err() == nil; calls++ {
			result, _ := client.Call(t.Context(), "echo", note{Text: strconv.Itoa(calls)})
			b.equal("a call during the rebalance", outcome(result), "ok")
		}
	})
	second := b.worker(nil)
	b.eventually("the second worker's share", func() bool { return len(second.finished()) >= 20 })
	stop()
	caller.Wait()
	b.equal("the calls that ran", len(first.finished())+len(second.finished()), calls)
}
