package toolbus

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Finding is something that a reply should not have shown.
type Finding struct {
	// Kind is token, id, tool_name or field_name.
	Kind string `json:"kind"`
	// Text is as it stood, but for a bearer token, of which only the start is given.
	Text string `json:"text"`
}

const bearerPattern = `eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*`

var (
	bearer = regexp.MustCompile(`(?:Bearer )?` + bearerPattern)
	// A reply is read as links and addresses, which stay whole, and words, with any quotes or call marks.
	replyPiece = regexp.MustCompile(`(?P<link>https?://[^\s<>"]+|[\w.+-]+@[\w-]+\.[\w.-]+)|` +
		"(?P<open>[`\"'(]?)" + `(?P<word>(?:Bearer )?` + bearerPattern + `|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|[\pL\d](?:[\pL\d]|\\?_|-\d)*)` +
		"(?P<close>\\(\\)`?|[`\"')]?)(?P<tool> tool\\b)?")
	offerToken = regexp.MustCompile(`^(offer_|htl|extra|hnd)_[\w-]+$`)
	internalID = regexp.MustCompile(`^((trip|bkg|apr|cq|cs|pi|pm|cus|re|ch|off|orq|ord|hotel)_\w*(\d\w*|\w{16,})|(item|traveler)_\d+|[0-9a-fA-F-]{36})$`)
	closers    = map[string]string{"`": "`", `"`: `"`, "'": "'", "(": ")"}
	gap        = regexp.MustCompile(` ?(\(\x00\)|\x00)`)
)

// Guard returns a reply without what belongs between an agent and its tools, and lists what it
// found. Ids and tokens are removed; tool and field names become plain words. Ordinary words,
// booking references, links and email addresses stay. specs are the tools that the agent has.
func Guard(text string, specs []Spec) (string, []Finding) {
	g := guard{names: namesIn(specs), found: []Finding{}, seen: map[Finding]bool{}}
	text = replyPiece.ReplaceAllStringFunc(strings.ReplaceAll(text, "\x00", ""), g.clean)
	return gap.ReplaceAllString(text, ""), g.found
}

type guard struct {
	names map[string]string // to the kind of finding
	found []Finding
	seen  map[Finding]bool
}

// clean leaves a NUL where it removes something, so that the space before it can go too.
func (g *guard) clean(piece string) string {
	parts := replyPiece.FindStringSubmatch(piece)
	link, open, written, closing, tool := parts[1], parts[2], parts[3], parts[4], parts[5]
	if link != "" {
		return bearer.ReplaceAllStringFunc(link, func(token string) string { return g.note("token", Clip(token, 12), "") })
	}
	word := strings.ReplaceAll(written, `\_`, "_") // as Markdown escapes it
	if quoted := closers[open] == closing; quoted {
		open, closing = "", ""
	}
	switch kind := g.names[strings.ToLower(word)]; {
	case bearer.MatchString(word):
		return open + g.note("token", Clip(word, 12), "\x00") + closing + tool
	case kind == "" && offerToken.MatchString(word) && strings.ContainsFunc(word, unicode.IsDigit):
		return open + g.note("token", word, "\x00") + closing + tool
	case kind == "" && internalID.MatchString(word):
		return open + g.note("id", word, "\x00") + closing + tool
	case kind == "":
		return piece
	// A name of one word is an ordinary word, unless it is written as code or called a tool.
	case !strings.Contains(word, "_") && (kind != "tool_name" || parts[2] != "`" && !strings.HasPrefix(closing, "()") && tool == ""):
		return piece
	default:
		if parts[2] == "(" {
			open, closing = parts[2], parts[4]
		} else if strings.HasPrefix(closing, "()") {
			open, closing = strings.TrimPrefix(open, "`"), ""
		}
		return open + g.note(kind, word, strings.ToLower(strings.ReplaceAll(word, "_", " "))) + closing
	}
}

func (g *guard) note(kind, text, replacement string) string {
	if finding := (Finding{kind, text}); !g.seen[finding] {
		g.seen[finding], g.found = true, append(g.found, finding)
	}
	return replacement
}

// resultWords are codes that results hold as values, where no schema lists them.
var resultWords = []string{
	"call_id", "reply_to", "conversation_id", "pending_approval", "retry_after_seconds", "quote_expired", "trip_changed", "offer_unavailable",
	"price_changed", "terms_changed", "flight_failed", "order_unknown", "late_order", "payment_unavailable", "supplier_balance",
}

var snakeCase = regexp.MustCompile(`\b[a-zA-Z][a-zA-Z0-9]*(?:_[a-zA-Z0-9]+)+\b`)

// namesIn collects the tools' names, and every snake_case word of their schemas.
func namesIn(specs []Spec) map[string]string {
	names := map[string]string{}
	for _, code := range Codes() {
		names[strings.ToLower(string(code))] = "field_name"
	}
	for _, word := range resultWords {
		names[word] = "field_name"
	}
	for _, spec := range specs {
		for _, word := range snakeCase.FindAll(slices.Concat[json.RawMessage](spec.InputSchema, spec.OutputSchema), -1) {
			if !internalID.Match(word) {
				names[strings.ToLower(string(word))] = "field_name"
			}
		}
	}
	for _, spec := range specs {
		names[spec.Name] = "tool_name"
	}
	return names
}
