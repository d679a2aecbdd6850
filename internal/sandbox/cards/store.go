package cards

import (
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const rememberedSessions = 1024

const selectSessions = `SELECT id, version, session FROM payment_sessions `

// idFloor sorts before the id of every session made from t on, and after all earlier ones.
func idFloor(t time.Time) string { return fmt.Sprintf("%s%012x", sessionPrefix, max(0, t.UnixMilli())) }

func newID(now time.Time) string { return idFloor(now) + rand.Text()[:20] }

func scanSession(row sqldb.Row) (*Session, error) {
	var s Session
	var document []byte
	if err := row.Scan(&s.ID, &s.Version, &document); errors.Is(err, sql.ErrNoRows) {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	return &s, json.Unmarshal(document, &s)
}

// insert reports false if the booking has a session under that key already.
func (p *Processor) insert(ctx context.Context, key string, s *Session) (bool, error) {
	document, err := json.Marshal(s)
	if err != nil {
		return false, err
	}
	inserted, err := p.config.DB.Write(ctx, `INSERT INTO payment_sessions (id, booking_id, request_key, version, session)
		VALUES ($1, $2, NULLIF($3, ''), 0, $4) ON CONFLICT (booking_id, request_key) DO NOTHING`, s.ID, s.BookingID, key, document)
	if inserted == 1 {
		p.remember(s)
	}
	return inserted == 1, err
}

// load spares the database a read of what this process has just written. Nobody else writes there.
func (p *Processor) load(ctx context.Context, id string) (*Session, error) {
	if s, ok := p.written.Get(id); ok {
		s.Refunds = slices.Clone(s.Refunds)
		return &s, nil
	}
	return scanSession(p.config.DB.QueryRow(ctx, selectSessions+`WHERE id = $1`, id))
}

func (p *Processor) remember(s *Session) {
	p.remembering.Lock()
	defer p.remembering.Unlock()
	if known, ok := p.written.Peek(s.ID); !ok || known.Version < s.Version {
		kept := *s
		kept.Refunds = slices.Clone(s.Refunds)
		p.written.Add(s.ID, kept)
	}
}

func (p *Processor) named(ctx context.Context, bookingID, key string) (*Session, error) {
	return scanSession(p.config.DB.QueryRow(ctx, selectSessions+`WHERE booking_id = $1 AND request_key = $2`, bookingID, key))
}

// update applies edit to the latest version of a session, stores the result and announces it.
// The channel closes once the first webhook has been tried. If edit fails, nothing is stored
// and the session that is returned must not be trusted.
func (p *Processor) update(ctx context.Context, id string, edit func(*Session) (Change, error)) (*Session, <-chan struct{}, error) {
	for { // repeats only after somebody's change has been stored
		s, err := p.load(ctx, id)
		if err != nil {
			return nil, nil, err
		}
		// An expiry is stored before anybody is told of it, so no racing payment can undo it.
		change := s.age(p.config.Now())
		aged := change != unchanged
		if !aged {
			if change, err = edit(s); err != nil || change == unchanged {
				return s, noDelivery, err
			}
		}
		stored, err := p.replace(ctx, s)
		if err != nil {
			return nil, nil, err
		}
		if !stored {
			continue
		}
		if tried := p.announce(change, s); !aged {
			return s, tried, nil
		}
	}
}

func (p *Processor) replace(ctx context.Context, s *Session) (bool, error) {
	document, err := json.Marshal(s)
	if err != nil {
		return false, err
	}
	changed, err := p.config.DB.Write(ctx,
		`UPDATE payment_sessions SET version = version + 1, session = $1 WHERE id = $2 AND version = $3`, document, s.ID, s.Version)
	if s.Version++; changed == 1 {
		p.remember(s)
	} else {
		p.written.Remove(s.ID)
	}
	return changed == 1, err
}

func (p *Processor) each(ctx context.Context, visit func(*Session), clauses string, args ...any) error {
	now := p.config.Now()
	return p.config.DB.Query(ctx, func(row sqldb.Row) error {
		s, err := scanSession(row)
		if err == nil {
			s.age(now)
			visit(s)
		}
		return err
	}, selectSessions+clauses, args...)
}

// List returns sessions made in [from, until), newest first, continuing after an id if one is given.
func (p *Processor) List(ctx context.Context, from, until time.Time, afterID string, limit int) ([]*Session, error) {
	below := idFloor(until)
	if afterID != "" {
		below = min(below, afterID)
	}
	var sessions []*Session
	err := p.each(ctx, func(s *Session) { sessions = append(sessions, s) },
		`WHERE id >= $1 AND id < $2 ORDER BY id DESC LIMIT $3`, idFloor(from), below, limit)
	return sessions, err
}
