package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/toolbus"
)

const (
	maxAnswerBytes = 4 << 20
	modelAttempts  = 4
	firstBackOff   = 2 * time.Second
)

// Model is an OpenAI-compatible chat-completions endpoint.
type Model struct {
	// URL is the part before /chat/completions.
	URL, Name, Key string
	Timeout        time.Duration
}

type object = map[string]any

// answer is a message of the model's.
type answer struct {
	Content   string `json:"content"`
	ToolCalls []struct {
		ID       string `json:"id"`
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
	// raw goes back as it came, since some providers need their own fields in it.
	raw json.RawMessage
}

var web = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (m Model) ask(ctx context.Context, messages []any, tools any) (a answer, err error) {
	body, err := json.Marshal(object{"model": m.Name, "messages": messages, "tools": tools})
	if err != nil {
		return a, err
	}
	status, text, err := m.post(ctx, body)
	for attempt := 1; attempt < modelAttempts && (status == http.StatusTooManyRequests || status >= 500) && eventlog.Pause(ctx, firstBackOff<<(attempt-1)); attempt++ {
		status, text, err = m.post(ctx, body)
	}
	if err != nil {
		return a, fmt.Errorf("the model did not answer; check --model-url and --model-timeout: %w", err)
	}
	var completion struct {
		Choices []struct{ Message json.RawMessage }
	}
	if status != http.StatusOK || json.Unmarshal(text, &completion) != nil || len(completion.Choices) == 0 || json.Unmarshal(completion.Choices[0].Message, &a) != nil {
		if m.Key != "" {
			text = bytes.ReplaceAll(text, []byte(m.Key), []byte("[key]"))
		}
		return a, fmt.Errorf("the model's endpoint gave no chat completion; check --model-url, --model and --model-key: HTTP %d %q", status, toolbus.Clip(string(text), 500))
	}
	a.raw = completion.Choices[0].Message
	return a, nil
}

func (m Model) post(ctx context.Context, body []byte) (status int, text []byte, err error) {
	ctx, stop := context.WithTimeout(ctx, m.Timeout)
	defer stop()
	const route = "/chat/completions"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(strings.TrimRight(m.URL, "/"), route)+route, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if m.Key != "" {
		request.Header.Set("Authorization", "Bearer "+m.Key)
	}
	response, err := web.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	text, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	return response.StatusCode, text, err
}
