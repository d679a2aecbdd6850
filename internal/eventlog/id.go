package eventlog

import (
	"encoding/base32"

	"github.com/google/uuid"
)

const idBytes = 16

// idEncoding keeps the order of the bytes, and has no letters that are mistaken for digits.
var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz").WithPadding(base32.NoPadding)

// NewID returns 26 characters that sort by time, which keeps the indexes on them compact.
func NewID() string {
	id := uuid.Must(uuid.NewV7())
	return idEncoding.EncodeToString(id[:])
}
