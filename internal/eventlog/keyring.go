package eventlog

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

const (
	// KeySize is the length of the master key and of each user's key.
	KeySize    = 32
	keyIDSize  = 8
	cachedKeys = 8192
	// nobody owns the key that shows a wrong master key at start, and gives the installation its secrets.
	nobody = ""
)

// ErrWrongMasterKey means that the stored keys were wrapped by another master key.
var ErrWrongMasterKey = errors.New("the master key is not the one that this data was sealed with: " +
	"set --master-key to the original, or put its master.key back in the data folder")

// Keyring holds a key per user, wrapped by the master key and stored outside the log.
type Keyring struct {
	db     *sqldb.DB
	master cipher.AEAD
	cache  *lru.Cache[string, *Key]
}

// OpenKeyring fails with ErrWrongMasterKey if the database has keys under another master key.
func OpenKeyring(ctx context.Context, db *sqldb.DB, masterKey []byte) (*Keyring, error) {
	if len(masterKey) != KeySize {
		return nil, fmt.Errorf("the master key has %d bytes and needs %d: make one with `openssl rand -base64 32`", len(masterKey), KeySize)
	}
	k := &Keyring{db: db, master: newAEAD(masterKey), cache: NewCache[*Key](cachedKeys)}
	_, err := k.For(ctx, nobody)
	return k, err
}

// For returns a user's key. A new one is committed before it is returned.
func (k *Keyring) For(ctx context.Context, user string) (*Key, error) {
	if key, ok := k.cache.Get(user); ok {
		return key, nil
	}
	wrapped, err := k.stored(ctx, user)
	if errors.Is(err, sql.ErrNoRows) {
		wrapped, err = k.create(ctx, user)
	}
	if errors.Is(err, sqldb.ErrUnstorable) {
		return nil, fmt.Errorf("a user's id: %w", err)
	}
	if err != nil {
		return nil, Fault{fmt.Errorf("load a user's key: %w", err)}
	}
	secret, err := k.master.Open(nil, nil, wrapped, []byte(user))
	if err != nil {
		return nil, ErrWrongMasterKey
	}
	key := newKey(secret)
	key.erased, err = sqldb.Collect(ctx, k.db, func(id *string) []any { return []any{id} }, `SELECT key_id FROM erasures WHERE user_id = $1`, user)
	if err != nil {
		return nil, Fault{fmt.Errorf("load a user's erasures: %w", err)}
	}
	k.cache.Add(user, key)
	return key, nil
}

// Secret is 256 bits that belong to the installation and to one purpose.
func (k *Keyring) Secret(ctx context.Context, purpose string) (string, error) {
	key, err := k.For(ctx, nobody)
	if err != nil {
		return "", err
	}
	return key.Hash(purpose, "1") + key.Hash(purpose, "2"), nil
}

func (k *Keyring) stored(ctx context.Context, user string) (wrapped []byte, err error) {
	err = k.db.QueryRow(ctx, `SELECT wrapped FROM user_keys WHERE user_id = $1`, user).Scan(&wrapped)
	return wrapped, err
}

// create returns whichever key won, if two were made at once.
func (k *Keyring) create(ctx context.Context, user string) ([]byte, error) {
	_, err := k.db.Write(ctx, `INSERT INTO user_keys (user_id, wrapped) VALUES ($1, $2) ON CONFLICT DO NOTHING`, user, k.generate(user))
	if err != nil {
		return nil, err
	}
	return k.stored(ctx, user)
}

// generate returns a new key, wrapped.
func (k *Keyring) generate(user string) []byte {
	secret := make([]byte, KeySize)
	_, _ = rand.Read(secret) // never fails
	return k.master.Seal(nil, nil, secret, []byte(user))
}

// Key seals one user's personal data and hashes their idempotency keys.
type Key struct {
	id, hashing []byte
	sealing     cipher.AEAD
	// erased are the ids of the user's earlier keys.
	erased []string
}

func newKey(secret []byte) *Key {
	derived, err := hkdf.Expand(sha256.New, secret, "waybill user key", keyIDSize+2*KeySize)
	if err != nil {
		panic(err) // the length is a constant
	}
	return &Key{id: derived[:keyIDSize], hashing: derived[keyIDSize:][:KeySize], sealing: newAEAD(derived[keyIDSize+KeySize:])}
}

func newAEAD(key []byte) cipher.AEAD {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic(err) // the length was checked
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err) // the block is AES
	}
	return aead
}

// Seal encrypts data so that it opens only in the named place, such as its stream.
func (k *Key) Seal(data []byte, place string) []byte {
	sealed := append(make([]byte, 0, keyIDSize+len(data)+k.sealing.Overhead()), k.id...)
	return k.sealing.Seal(sealed, nil, data, []byte(place))
}

// Open undoes Seal. What was sealed before the user was erased opens as JSON's null.
func (k *Key) Open(sealed []byte, place string) ([]byte, error) {
	encrypted, ours := bytes.CutPrefix(sealed, k.id)
	if !ours && slices.Contains(k.erased, hex.EncodeToString(sealed[:min(len(sealed), keyIDSize)])) {
		return []byte("null"), nil
	}
	if !ours {
		return nil, errors.New("the data was sealed with a key that is no longer stored")
	}
	return k.sealing.Open(nil, nil, encrypted, []byte(place))
}

// Hash is a keyed hash of its parts, in the alphabet of ids. It reveals nothing once the key is gone.
func (k *Key) Hash(parts ...string) string {
	mac := hmac.New(sha256.New, k.hashing)
	var input []byte
	for _, part := range parts {
		input = append(binary.AppendUvarint(input, uint64(len(part))), part...)
	}
	mac.Write(input)
	return idEncoding.EncodeToString(mac.Sum(nil)[:idBytes])
}
