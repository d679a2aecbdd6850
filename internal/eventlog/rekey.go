package eventlog

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
)

// Other processes cache keys, so none may be running during anything in this file.

// KeyID names a user's present key without revealing it. It is empty if they have none.
func (k *Keyring) KeyID(ctx context.Context, user string) (string, error) {
	if _, err := k.stored(ctx, user); user == nobody || errors.Is(err, sql.ErrNoRows) {
		return "", nil
	}
	key, err := k.For(ctx, user)
	if err != nil {
		return "", err
	}
	return hex.EncodeToString(key.id), nil
}

// Erase gives a user a new key if keyID names their present one, and reports whether it did.
// The old key stays in the database's free space until that is scrubbed.
func (k *Keyring) Erase(ctx context.Context, user, keyID string) (bool, error) {
	if present, err := k.KeyID(ctx, user); err != nil || present == "" || present != keyID {
		return false, err
	}
	defer k.cache.Remove(user)
	_, err := k.db.WriteAll(ctx,
		sqldb.SQL(`UPDATE user_keys SET wrapped = $2 WHERE user_id = $1`, user, k.generate(user)),
		sqldb.SQL(`INSERT INTO erasures (user_id, key_id) VALUES ($1, $2)`, user, keyID),
		sqldb.SQL(`DELETE FROM offers WHERE user_id = $1`, user))
	return err == nil, err
}

// Rotate wraps every key with another master key of KeySize bytes, all or none.
func (k *Keyring) Rotate(ctx context.Context, masterKey []byte) error {
	next := newAEAD(masterKey)
	var rewraps []sqldb.Statement
	err := k.db.Query(ctx, func(row sqldb.Row) error {
		var user string
		var wrapped []byte
		if err := row.Scan(&user, &wrapped); err != nil {
			return err
		}
		secret, err := k.master.Open(nil, nil, wrapped, []byte(user))
		if err != nil {
			return fmt.Errorf("the key of user %q: %w", user, ErrWrongMasterKey)
		}
		rewraps = append(rewraps, sqldb.SQL(`UPDATE user_keys SET wrapped = $2 WHERE user_id = $1`, user, next.Seal(nil, nil, secret, []byte(user))))
		return nil
	}, `SELECT user_id, wrapped FROM user_keys`)
	if err != nil {
		return err
	}
	if _, err = k.db.WriteAll(ctx, rewraps...); err == nil {
		k.master = next
	}
	return err
}
