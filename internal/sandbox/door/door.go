// Package door is what the sandbox's Duffel and LiteAPI doors share.
package door

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/waybill/waybill/internal/sandbox"
	"github.com/waybill/waybill/internal/sandbox/faults"
	"github.com/waybill/waybill/workers/ports"
)

const maxBodyBytes = 256 << 10

// Object is a JSON object.
type Object = map[string]any

// Reply is an answer. As an error it is one that a handler has worded itself.
type Reply struct {
	Status int
	Body   any
}

func (r Reply) Error() string { return http.StatusText(r.Status) }

// Handler answers with a reply, or with an error from the world.
type Handler func(r *http.Request) (Reply, error)

// Serve acts out the faults that are the same for every supplier. word turns other errors into replies.
func Serve(handle Handler, word func(http.Header, error) Reply) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		reply, err := handle(r)
		w.Header().Set("Content-Type", "application/json")
		switch EffectOf(err) {
		case faults.LoseReply:
			panic(http.ErrAbortHandler) // drops the connection
		case faults.Truncate:
			w.Header().Set("Content-Length", "4096")
			_, _ = io.WriteString(w, `{"data":{"id":"`) // the caller may have gone
			return
		case faults.HTML:
			w.Header().Set("Content-Type", "text/html")
			w.WriteHeader(http.StatusBadGateway)
			_, _ = io.WriteString(w, "<html><body><h1>502 Bad Gateway</h1></body></html>")
			return
		}
		if err != nil && !errors.As(err, &reply) {
			reply = word(w.Header(), err)
		}
		w.WriteHeader(reply.Status)
		_ = json.NewEncoder(w).Encode(reply.Body)
	}
}

// Read decodes a request's body and reports whether it could.
func Read(r *http.Request, into any) bool { return json.NewDecoder(r.Body).Decode(into) == nil }

// EffectOf is the fault behind an error, if there is one.
func EffectOf(err error) faults.Effect {
	if mishap, ok := errors.AsType[*sandbox.Mishap](err); ok {
		return mishap.Effect
	}
	return faults.None
}

// ReasonOf is empty unless the error is a refusal.
func ReasonOf(err error) ports.Reason {
	if refusal, ok := errors.AsType[*ports.Refusal](err); ok {
		return refusal.Reason
	}
	return ""
}

// Map converts each element, and gives an empty list rather than null.
func Map[A, B any](list []A, convert func(int, A) B) []B {
	converted := make([]B, len(list))
	for i, each := range list {
		converted[i] = convert(i, each)
	}
	return converted
}
