// Package offers stores what searches found, so that an agent holds only a short token and
// never supplies a price.
package offers

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybill/waybill/domain/refusal"
	"github.com/waybill/waybill/domain/travel"
	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	// keepExpired is how long an expired offer can still be told from one that never existed.
	keepExpired   = 24 * time.Hour
	cachedResults = 512
	purgeChunk    = 500

	extraPrefix  = "extra_"
	hotelPrefix  = "hotel_"
	handlePrefix = "page_"
)

var (
	prefixes  = map[travel.Kind]string{travel.KindFlight: "offer__", travel.KindHotel: "htl_"}
	tokenForm = regexp.MustCompile(`^(offer__|htl_|extra_|hotel_|page_)([0-9a-z]{26})(0|[1-9][0-9]{0,4})(?:r([0-9]))?$`)
)

// Store keeps a row for each result. A token is the row's id and a place in it.
type Store struct {
	db    *sqldb.DB
	cache *lru.Cache[string, *result]
}

type result struct {
	user   string
	Offers []travel.Offer `json:"offers"`
	// Extras belong to the first offer.
	Extras []travel.Extra `json:"extras,omitempty"`
	// Rest is what a search needs to go on.
	Rest json.RawMessage `json:"rest,omitempty"`
}

// New uses the offers table of a migrated database.
func New(db *sqldb.DB) *Store {
	return &Store{db: db, cache: eventlog.NewCache[*result](cachedResults)}
}

// Put stores priced offers for a user and returns their tokens.
func (s *Store) Put(ctx context.Context, user string, offers []travel.Offer) ([]string, error) {
	id, err := s.put(ctx, &result{user: user, Offers: offers})
	tokens := make([]string, len(offers))
	for i, offer := range offers {
		tokens[i] = prefixes[offer.Kind] + id + strconv.Itoa(i)
	}
	return tokens, err
}

// PutExtras stores the priced bags and seats of a flight and returns their tokens.
func (s *Store) PutExtras(ctx context.Context, user string, flight travel.Offer, extras []travel.Extra) ([]string, error) {
	id, err := s.put(ctx, &result{user: user, Offers: []travel.Offer{flight}, Extras: extras})
	tokens := make([]string, len(extras))
	for i := range extras {
		tokens[i] = extraPrefix + id + strconv.Itoa(i)
	}
	return tokens, err
}

func (s *Store) put(ctx context.Context, r *result) (string, error) {
	data, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	expiry := time.Now() // a page may have no offers
	for _, offer := range r.Offers {
		if offer.ExpiresAt.After(expiry) {
			expiry = offer.ExpiresAt
		}
	}
	id := eventlog.NewID()
	_, err = s.db.WriteUnsynced(ctx, sqldb.SQL(`INSERT INTO offers (id, user_id, keep_until, data) VALUES ($1, $2, $3, $4)`,
		id, r.user, expiry.Add(keepExpired).UnixMicro(), string(data)))
	if err != nil {
		return "", eventlog.Fault{Err: fmt.Errorf("store offers: %w", err)}
	}
	s.cache.Add(id, r)
	return id, nil
}

// Get returns the offer that a user's token names and, if it names a bag or a seat, that extra.
// Somebody else's token is refused as one that does not exist.
func (s *Store) Get(ctx context.Context, user, token string) (travel.Offer, *travel.Extra, error) {
	t, err := s.open(ctx, user, token)
	switch {
	case err != nil:
		return travel.Offer{}, nil, err
	case t.prefix == extraPrefix && t.index < len(t.Extras) && t.room < 0:
		return t.Offers[0], new(t.Extras[t.index]), nil
	case !t.namesOffer():
		return travel.Offer{}, nil, errNoOffer
	case t.room >= 0:
		return travel.Offer{}, nil, refusal.Invalid("add_item.trip_item_token", "is one room of %d that are booked together; add them all with add_item.rooms",
			len(t.Offers[t.index].Stay.Rooms))
	}
	return t.Offers[t.index], nil, nil
}

var errNoOffer = refusal.New(refusal.NotFound,
	"Copy a trip_item_token exactly from a recent search result, or search again.", "No offer has that trip_item_token.")

// opened is a token read. It has no prefix unless it names a result of its user's.
type opened struct {
	*result
	prefix string
	// room is negative unless the token names one.
	index, room int
}

func (t opened) namesOffer() bool {
	if t.prefix == "" || t.index >= len(t.Offers) {
		return false
	}
	offer := t.Offers[t.index]
	return t.prefix == prefixes[offer.Kind] && (t.room < 0 || offer.Stay != nil && t.room < len(offer.Stay.Rooms))
}

func (s *Store) open(ctx context.Context, user, token string) (t opened, err error) {
	parts := tokenForm.FindStringSubmatch(token)
	if parts == nil {
		return t, nil
	}
	r, err := s.load(ctx, parts[2])
	if err != nil {
		return t, eventlog.Fault{Err: fmt.Errorf("load offers: %w", err)}
	}
	if r != nil && r.user == user {
		t = opened{result: r, prefix: parts[1], room: -1}
		t.index, _ = strconv.Atoi(parts[3]) // the pattern allows only digits
		if parts[4] != "" {
			t.room = int(parts[4][0] - '0')
		}
	}
	return t, nil
}

func (s *Store) load(ctx context.Context, id string) (*result, error) {
	if r, ok := s.cache.Get(id); ok {
		return r, nil
	}
	var r result
	var data []byte
	err := s.db.QueryRow(ctx, `SELECT user_id, data FROM offers WHERE id = $1`, id).Scan(&r.user, &data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return nil, err
	}
	s.cache.Add(id, &r)
	return &r, nil
}

// Purge deletes the offers that expired long before now.
func (s *Store) Purge(ctx context.Context, now time.Time) error {
	for {
		deleted, err := s.db.Write(ctx, `DELETE FROM offers WHERE id IN (SELECT id FROM offers WHERE keep_until < $1 LIMIT $2)`, now.UnixMicro(), purgeChunk)
		if err != nil || deleted < purgeChunk {
			return err
		}
	}
}
