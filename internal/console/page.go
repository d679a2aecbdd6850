package console

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/waybill/waybill/internal/eventlog"
	"github.com/waybill/waybill/projections/monitor"
	"github.com/waybill/waybill/toolbus"
)

// page is what every template gets.
type page struct {
	Title, Path, Problem string
	Caller               toolbus.Caller
	Sandbox              bool
	// Saved marks a page that stands alone in a file, where links lead nowhere.
	Saved bool
	Data  any

	name, redirect, token string
	status                int
	header                http.Header
}

func (p *page) show(name, title string, data any) { p.name, p.Title, p.Data = name, title, data }

func (p *page) has(roles []string) bool {
	return slices.ContainsFunc(p.Caller.Roles, func(role string) bool { return slices.Contains(roles, role) })
}

func (p *page) Staff() bool    { return p.has(staff) }
func (p *page) Operator() bool { return p.has(operators) }
func (p *page) Approver() bool { return p.has(approvers) }

// WriteReport writes the overview as one HTML file.
func WriteReport(w io.Writer, report monitor.Report) error {
	return templates.ExecuteTemplate(w, "overview", &page{Title: "Report", Saved: true, Data: reportView{Report: report}})
}

//go:embed pages
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"count":   humanize.Comma,
	"percent": func(share float64) string { return fmt.Sprintf("%.1f%%", share*100) },
	"millis":  millis,
	"micros":  func(micros int64) string { return millis(float64(micros) / 1000) },
	"when":    func(t time.Time) string { return t.UTC().Format(time.DateTime) },
	"words":   strings.NewReplacer("_", " ").Replace,
	"segment": url.PathEscape,
	"join":    strings.Join,
	"list":    func(items ...string) []string { return items },
	"pretty":  pretty,
	"literal": literal,
	"key":     eventlog.NewID,
	"part":    func(part, whole int64) int64 { return min(100, part*100/max(whole, 1)) },
	"volume":  volumeChart,
	"latency": latencyChart,
}).ParseFS(files, "pages/*"))

func millis(ms float64) string {
	switch {
	case ms >= 1000:
		return fmt.Sprintf("%.2f s", ms/1000)
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f ms", ms)
}

// literal shows an approver a value as it will be sent: a character that cannot be seen, or that
// turns the text around, is spelled out.
func literal(value string) string {
	var list []string
	if json.Unmarshal([]byte(value), &list) == nil && len(list) > 0 {
		value = "• " + strings.Join(list, "\n• ")
	}
	var out strings.Builder
	for _, r := range value {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "[%U]", r)
		}
	}
	return out.String()
}

// pretty indents JSON, given as text or as a value.
func pretty(value any) string {
	if text, ok := value.(string); ok {
		value = json.RawMessage(text)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if encoder.Encode(value) != nil {
		return fmt.Sprintf("%s", value)
	}
	return out.String()
}
