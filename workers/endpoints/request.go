package endpoints

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/waybill/waybill/domain/action"
	"github.com/waybill/waybill/toolbus"
)

const (
	maxAnswerBytes = 4 << 20
	maxQuoteBytes  = 500
)

// request is one call to an endpoint.
type request struct {
	*Endpoint
	call   *toolbus.Call
	values map[string]any
	token  string
	client *http.Client
	log    *slog.Logger
}

// outcome has a result when the status is action.Done, and otherwise the error to answer with.
type outcome struct {
	status action.Status
	result json.RawMessage
	err    error
}

func (r request) send(ctx context.Context) outcome {
	defer r.call.AskSupplier()()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	outgoing, err := r.build(ctx)
	if err != nil {
		return outcome{err: err}
	}
	response, err := r.client.Do(outgoing)
	if err != nil {
		r.log.Warn("an endpoint did not answer", "tool", r.Spec.Name, "call_id", r.call.ID, "error", withoutURL(err))
		return r.failed(connected.Load(), "did not answer")
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	// An endpoint that echoes its request must not hand the token to a model.
	body = bytes.ReplaceAll(body, []byte(r.token), []byte("[token]"))
	switch status := response.StatusCode; {
	case status/100 == 2:
		return r.succeeded(body, err)
	case status/100 == 4 && status != http.StatusRequestTimeout:
		return outcome{err: refusalOf(status, body)}
	case status/100 == 3:
		return r.failed(true, fmt.Sprintf("answered with a redirect (HTTP %d), which is never followed", status))
	}
	return r.failed(true, fmt.Sprintf("failed with HTTP %d", response.StatusCode))
}

func (r request) build(ctx context.Context) (*http.Request, error) {
	address, fields := r.address(r.values)
	var body io.Reader
	if fields != nil {
		text, err := encode(fields)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(text)
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, address, body)
	if err != nil {
		return nil, withoutURL(err)
	}
	outgoing.Header.Set("Authorization", "Bearer "+r.token)
	outgoing.Header.Set("Accept", "application/json")
	if body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	if r.Spec.SideEffects != toolbus.Read {
		outgoing.Header.Set(toolbus.HeaderIdempotencyKey, r.call.Key)
	}
	if r.call.TraceParent != "" {
		outgoing.Header.Set(toolbus.HeaderTraceParent, r.call.TraceParent)
	}
	return outgoing, nil
}

// withoutURL keeps arguments out of logs.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

func (r request) succeeded(body []byte, readErr error) outcome {
	result, err := r.result(body)
	switch {
	case readErr == nil && err == nil:
		return outcome{status: action.Done, result: result}
	case r.Spec.SideEffects != toolbus.Read: // the status alone says that it was done
		return outcome{status: action.Done, result: json.RawMessage(`{"notice":"It was done, but the endpoint's answer could not be read."}`)}
	case len(body) > maxAnswerBytes:
		return outcome{err: &toolbus.Error{Code: toolbus.CodeTooLarge, Message: "The endpoint's answer is over 4 MiB.", Next: "Ask for less."}}
	}
	return r.failed(true, "answered with something other than whole JSON")
}

func (r request) failed(sent bool, how string) outcome {
	o := outcome{err: &toolbus.Error{
		Code: toolbus.CodeSupplierUnavailable, Message: "The endpoint " + how + ".", Retryable: true,
		Next: "Try again in a few seconds, with the same idempotency_key if the tool takes one.",
	}}
	if sent && r.Spec.SideEffects != toolbus.Read {
		if o.status = action.Unknown; !r.repeatable {
			o.err = errOutcomeUnknown
		}
	}
	return o
}

var errOutcomeUnknown = &toolbus.Error{
	Code: toolbus.CodeOutcomeUnknown, Message: "The change was sent and no clear answer came, so it may or may not have happened. It will not be sent again under this key.",
	Next: "Look with a reading tool whether it happened. Only if it did not, call again with a new idempotency_key.",
}

var refusalCodes = map[int]toolbus.Code{
	http.StatusBadRequest: toolbus.CodeInvalidArguments, http.StatusUnprocessableEntity: toolbus.CodeInvalidArguments,
	http.StatusUnauthorized: toolbus.CodeForbidden, http.StatusForbidden: toolbus.CodeForbidden,
	http.StatusNotFound: toolbus.CodeNotFound, http.StatusGone: toolbus.CodeNotFound, http.StatusTooManyRequests: toolbus.CodeRateLimited,
}

func refusalOf(status int, body []byte) *toolbus.Error {
	refused := &toolbus.Error{
		Code: cmp.Or(refusalCodes[status], toolbus.CodeEndpointRefused), Retryable: status == http.StatusTooManyRequests,
		Message: fmt.Sprintf("The endpoint refused with HTTP %d.", status),
	}
	if text := strings.TrimSpace(string(body)); text != "" && !strings.HasPrefix(text, "<") {
		refused.Message += " It said: " + toolbus.Clip(text, maxQuoteBytes)
	}
	return refused
}
