package copydata

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/waybill/waybill/internal/eventlog"
)

// digest stands for a set of distinct rows, in any order.
type digest struct {
	count int64
	sum   [sha256.Size]byte
}

func (d *digest) add(hash [sha256.Size]byte) {
	d.count++
	subtle.XORBytes(d.sum[:], d.sum[:], hash[:])
}

// contents are what must be equal on both sides. Positions are left out: a checkpoint counts as
// the events that lie behind it.
type contents struct {
	tables  map[string]digest
	streams int64
}

func survey(ctx context.Context, s Stores, tables []table, advance func(int)) (contents, error) {
	c := contents{tables: map[string]digest{}}
	for _, t := range tables {
		var rows digest
		err := t.eachRow(ctx, s.DB, func(values []any) error {
			if rows.add(sha256.Sum256(encodeRow(values...))); rows.count%batchRows == 0 {
				advance(batchRows)
			}
			return nil
		})
		if err != nil {
			return c, fmt.Errorf("table %s: %w", t.name, err)
		}
		advance(int(rows.count % batchRows))
		c.tables[t.name] = rows
	}
	var events, checkpoints digest
	err := walk(ctx, s, func(run []eventlog.Event) error {
		for _, e := range run {
			if events.add(hashEvent(e)); e.Revision == 1 {
				c.streams++
			}
		}
		advance(len(run))
		return nil
	}, func(name string) error {
		checkpoints.add(sha256.Sum256(encodeRow(name, events.sum[:])))
		return nil
	})
	c.tables["events"], c.tables["checkpoints"] = events, checkpoints
	return c, err
}

func hashEvent(e eventlog.Event) [sha256.Size]byte {
	meta, _ := json.Marshal(e.Meta) // only strings
	return sha256.Sum256(encodeRow(e.Stream, e.Revision, e.Type, e.Version, e.At.UnixMicro(), meta, e.Data, e.Sealed))
}

// encodeRow gives different rows different bytes.
func encodeRow(values ...any) (row []byte) {
	for _, value := range values {
		switch value := value.(type) {
		case string:
			row = fmt.Appendf(row, "text %d:%s", len(value), value)
		case []byte:
			row = fmt.Appendf(row, "blob %d:%s", len(value), value)
		default:
			row = fmt.Appendf(row, "%v;", value)
		}
	}
	return row
}

func (c contents) fingerprint() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, c.tables))) // fmt sorts a map
}

// size counts what progress does.
func (c contents) size() (total int64) {
	for _, rows := range c.tables {
		total += rows.count
	}
	return total - c.tables["checkpoints"].count
}

func (c contents) compare(copied contents) error {
	for _, name := range slices.Concat([]string{"events"}, slices.Sorted(maps.Keys(c.tables))) {
		if want, got := c.tables[name], copied.tables[name]; want != got {
			return fmt.Errorf("the copy differs from the data folder in its %s (%d there, %d in the folder): "+
				"unless it has been served since it was verified, copy again into an empty database and event store", name, got.count, want.count)
		}
	}
	return nil
}

func (c contents) summary() Summary {
	summary := Summary{Events: c.tables["events"].count, Streams: c.streams, Rows: map[string]int64{}}
	for name, rows := range c.tables {
		summary.Rows[name] = rows.count
	}
	delete(summary.Rows, "events")
	return summary
}
