package eventlog

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// schemaVersion is that of every event type so far. A type whose stored form changes
// incompatibly needs the next version here, and a conversion in decode.
const schemaVersion = 1

// Personal is an event with personal data, which its JSON leaves out.
type Personal interface {
	// Personal points at the part to seal.
	Personal() any
}

// codec stores events, which are pointers to structs, as "category.TypeName".
// Renaming an event's type therefore changes the stored format.
type codec[E any] struct {
	types map[string]reflect.Type
	names map[reflect.Type]string
}

func newCodec[E any](category string, samples []E) codec[E] {
	c := codec[E]{map[string]reflect.Type{}, map[reflect.Type]string{}}
	for _, sample := range samples {
		t := reflect.TypeOf(sample)
		name := category + "." + t.Elem().Name()
		c.types[name], c.names[t] = t.Elem(), name
	}
	return c
}

func (c codec[E]) encode(event E, stream string, key *Key) (Event, error) {
	name, ok := c.names[reflect.TypeOf(event)]
	if !ok {
		return Event{}, fmt.Errorf("event %T is not registered", event)
	}
	data, err := json.Marshal(event)
	if err != nil {
		return Event{}, err
	}
	stored := Event{Type: name, Version: schemaVersion, Data: data}
	if p, ok := any(event).(Personal); ok {
		personal, err := json.Marshal(p.Personal())
		if err != nil {
			return Event{}, err
		}
		stored.Sealed = key.Seal(personal, stream)
	}
	return stored, nil
}

func (c codec[E]) decode(stored Event, key *Key) (event E, err error) {
	t, ok := c.types[stored.Type]
	if !ok || stored.Version != schemaVersion {
		return event, newerEvent(stored)
	}
	event = reflect.New(t).Interface().(E)
	if err := json.Unmarshal(stored.Data, event); err != nil || len(stored.Sealed) == 0 {
		return event, err
	}
	p, ok := any(event).(Personal)
	if !ok {
		return event, newerEvent(stored)
	}
	personal, err := key.Open(stored.Sealed, stored.Stream)
	if err != nil {
		return event, err
	}
	return event, json.Unmarshal(personal, p.Personal())
}

func newerEvent(stored Event) error {
	return fmt.Errorf("%s version %d was written by a newer waybill: upgrade this one", stored.Type, stored.Version)
}
