package esdbstore

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/esdb"

	"github.com/waybill/waybill/internal/eventlog"
)

// namespace starts the names of our streams and event types, apart from other applications'.
const namespace = "waybill."

// metadata is what the server's event has no field for.
type metadata struct {
	Version int           `json:"version"`
	At      time.Time     `json:"at"`
	Meta    eventlog.Meta `json:"meta"`
	Sealed  []byte        `json:"sealed,omitempty"`
}

// encode leaves the id to the client, which draws one at random. With ids that repeat, the server
// would tell two racing appends that both had won.
func encode(e eventlog.Event) (esdb.EventData, error) {
	rest, err := json.Marshal(metadata{e.Version, e.At.UTC().Truncate(time.Microsecond), e.Meta, e.Sealed})
	return esdb.EventData{EventType: namespace + e.Type, ContentType: esdb.ContentTypeJson, Data: e.Data, Metadata: rest}, err
}

// decode reports false for an event that is not ours or not selected.
func decode(recorded *esdb.RecordedEvent, of eventlog.Selection) (e eventlog.Event, selected bool, err error) {
	stream, ours := strings.CutPrefix(recorded.StreamID, namespace)
	kind, ourType := strings.CutPrefix(recorded.EventType, namespace) // a tombstone is in our stream, but not ours
	if !ours || !ourType || !of.Includes(stream) {
		return e, false, nil
	}
	e = eventlog.Event{Position: eventlog.Position(recorded.Position), Stream: stream, Revision: int64(recorded.EventNumber) + 1}
	if of == eventlog.OnlyPlaces {
		return e, true, nil
	}
	var rest metadata
	if err := json.Unmarshal(recorded.UserMetadata, &rest); err != nil {
		return e, false, fmt.Errorf("metadata of event %d of %s: %w", e.Revision, stream, err)
	}
	e.Type, e.Data, e.Version, e.At, e.Meta, e.Sealed = kind, recorded.Data, rest.Version, rest.At, rest.Meta, rest.Sealed
	return e, true, nil
}
