package stripedoor

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"net/http"
	"time"

	"github.com/waybill/waybill/internal/eventlog/sqldb"
	"github.com/waybill/waybill/internal/sandbox/faults"
)

const (
	keyLife     = 24 * time.Hour
	maxKeyBytes = 255
)

// write serves a POST under its idempotency key and the next fault for op.
func (d *Door) write(op string, serve endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		key := cmp.Or(r.Header.Get("Idempotency-Key"), rand.Text())
		if len(key) > maxKeyBytes {
			problem{Message: "An idempotency key has at most 255 characters."}.reply().send(w)
			return
		}
		if _, taken := d.inUse.LoadOrStore(key, true); taken {
			problem{status: http.StatusConflict, Code: "idempotency_key_in_use", Message: "Another request with this key is running."}.reply().send(w)
			return
		}
		defer d.inUse.Delete(key)

		effect := d.world.Faults.Take(r.Context(), op)
		switch effect {
		case faults.Error:
			problem{status: http.StatusTooManyRequests, Code: "rate_limit", Message: "Sandbox fault: try again."}.reply().send(w)
			return
		case faults.Reject:
			problem{Message: "Sandbox fault: refused."}.reply().send(w)
			return
		}
		// Like any server, this one finishes what its caller has stopped waiting for.
		answer, err := d.once(r.WithContext(context.WithoutCancel(r.Context())), key, effect, serve)
		if err != nil {
			answer = d.problemOf(err).reply()
		}
		if effect == faults.LoseReply {
			panic(http.ErrAbortHandler) // net/http's way to drop the connection
		}
		answer.send(w)
	}
}

// once stores a 500 under the key before it serves, and the real reply after. So a crash
// between the two, injected or real, leaves what Stripe's would: a cached 500.
func (d *Door) once(r *http.Request, key string, effect faults.Effect, serve endpoint) (reply, error) {
	ctx, db, now := r.Context(), d.world.DB, d.world.Now()
	hash, forgotten := sha256.Sum256([]byte(key+" "+r.URL.Path+"?"+r.Form.Encode())), now.Add(-keyLife).Unix()

	stored, storedHash := reply{replayed: true}, []byte{}
	err := db.QueryRow(ctx, `SELECT request_hash, status, body FROM payment_replies WHERE idempotency_key = $1 AND created_at > $2`,
		key, forgotten).Scan(&storedHash, &stored.status, &stored.body)
	if err == nil && !bytes.Equal(storedHash, hash[:]) {
		err = problem{Type: "idempotency_error", Message: "This key was first used with other parameters."}
	}
	if !errors.Is(err, sql.ErrNoRows) {
		return stored, err
	}

	crash := crashed.reply()
	_, err = db.WriteAll(ctx,
		sqldb.SQL(`INSERT OR REPLACE INTO payment_replies (idempotency_key, request_hash, created_at, status, body) VALUES ($1, $2, $3, $4, $5)`,
			key, hash[:], now.Unix(), crash.status, crash.body),
		sqldb.SQL(`DELETE FROM payment_replies WHERE rowid IN (SELECT rowid FROM payment_replies WHERE created_at <= $1 LIMIT 8)`, forgotten))
	if err != nil || effect == faults.CrashBefore {
		return crash, err
	}
	answer := d.run(serve, r)
	switch {
	case effect == faults.CrashAfter:
		return crash, nil
	case answer.invalid:
		_, err = db.Write(ctx, `DELETE FROM payment_replies WHERE idempotency_key = $1`, key)
	default:
		_, err = db.Write(ctx, `UPDATE payment_replies SET status = $1, body = $2 WHERE idempotency_key = $3`, answer.status, answer.body, key)
	}
	return answer, err
}
