// Package monitor is the read models over call records, and the report that is made from them.
package monitor

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/waybill/waybill/internal/eventlog"
)

// Empty is the outcome of a call that was ok and found nothing.
const Empty = "EMPTY"

// growth is how much wider each bucket is than the last, which puts a percentile within half a percent.
const growth = 1.01

// Histogram counts durations in microseconds. Bucket 0 holds zero, and bucket n those nearest growth^(n-1).
type Histogram []int64

func (h *Histogram) add(bucket int, count int64) {
	if bucket >= len(*h) {
		*h = append(*h, make(Histogram, bucket+1-len(*h))...)
	}
	(*h)[bucket] += count
}

// Observe counts one duration.
func (h *Histogram) Observe(micros int64) {
	if micros <= 0 {
		h.add(0, 1)
	} else {
		h.add(1+int(math.Round(math.Log(float64(micros))/math.Log(growth))), 1)
	}
}

func middle(bucket int) float64 {
	if bucket == 0 {
		return 0
	}
	return math.Pow(growth, float64(bucket-1))
}

// Above counts the durations over some milliseconds.
func (h Histogram) Above(millis float64) (count int64) {
	for bucket := len(h) - 1; bucket >= 0 && middle(bucket) > millis*1000; bucket-- {
		count += h[bucket]
	}
	return count
}

// Count counts all.
func (h Histogram) Count() (count int64) {
	for _, n := range h {
		count += n
	}
	return count
}

// Millis is a quantile, interpolated between ranks as SQL's percentile_cont does.
func (h Histogram) Millis(quantile float64) float64 {
	rank, between := math.Modf(quantile * float64(max(h.Count()-1, 0)))
	return math.Round((h.at(int64(rank))*(1-between)+h.at(int64(rank)+1)*between)*10) / 10_000
}

func (h Histogram) at(rank int64) float64 {
	for bucket, count := range h {
		if rank -= count; rank < 0 {
			return middle(bucket)
		}
	}
	return 0
}

// Stats sum up one tool's calls.
type Stats struct {
	Calls, Failed, Empty, Credits, Deprecated int64
	Duration, Supplier                        Histogram
	// Outcomes count error codes, and reasons for empty results after Empty and a colon.
	Outcomes map[string]int64
}

func (s *Stats) count(outcome string, n int64) {
	if s.Outcomes == nil {
		s.Outcomes = map[string]int64{}
	}
	s.Outcomes[outcome] += n
}

func (s *Stats) observe(call *eventlog.Call) {
	s.Calls, s.Credits = s.Calls+1, s.Credits+int64(call.Credits)
	if call.Code != "" {
		s.Failed++
		s.count(call.Code, 1)
	} else if call.EmptyReason != "" {
		s.Empty++
		s.count(Empty+": "+call.EmptyReason, 1)
	}
	if call.Deprecated {
		s.Deprecated++
	}
	if s.Duration.Observe(call.DurationMicros); call.SupplierMicros > 0 {
		s.Supplier.Observe(call.SupplierMicros)
	}
}

func (s *Stats) counters() []*int64 {
	return []*int64{&s.Calls, &s.Failed, &s.Empty, &s.Credits, &s.Deprecated}
}

// encode writes varints: the counters, each histogram's filled buckets, and the outcomes.
func (s *Stats) encode() (out []byte) {
	for _, counter := range s.counters() {
		out = binary.AppendUvarint(out, uint64(*counter))
	}
	for _, h := range []Histogram{s.Duration, s.Supplier} {
		for bucket, count := range h {
			if count > 0 {
				out = binary.AppendUvarint(binary.AppendUvarint(out, uint64(count)), uint64(bucket))
			}
		}
		out = append(out, 0)
	}
	for _, outcome := range slices.Sorted(maps.Keys(s.Outcomes)) {
		out = append(append(binary.AppendUvarint(out, uint64(s.Outcomes[outcome])), outcome...), 0)
	}
	return out
}

var errDamaged = errors.New("a row of call_hours is damaged: run `waybill rebuild calls`")

// merge adds what encode wrote.
func (s *Stats) merge(data []byte) (err error) {
	next := func() int64 {
		value, size := binary.Uvarint(data)
		if size <= 0 {
			data, err = nil, errDamaged
			return 0
		}
		data = data[size:]
		return int64(value)
	}
	for _, counter := range s.counters() {
		*counter += next()
	}
	for _, h := range []*Histogram{&s.Duration, &s.Supplier} {
		for count := next(); count > 0; count = next() {
			h.add(int(uint16(next())), count)
		}
	}
	for len(data) > 0 {
		count := next()
		outcome, rest, _ := bytes.Cut(data, []byte{0})
		s.count(string(outcome), count)
		data = rest
	}
	return err
}
