package tests

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/waybill/waybill/toolbus"
	"github.com/waybill/waybill/toolbus/kafka"
)

// BenchmarkTools times a lone caller: over HTTP and MCP on an embedded server, and over Kafka on a cluster.
func BenchmarkTools(b *testing.B) {
	type caller func(tool, arguments string) (ok bool)
	through := func(u agent) caller {
		return func(tool, arguments string) bool {
			result, err := u.client.Call(u.Context(), tool, arguments)
			return err == nil && result.Status == toolbus.StatusOK
		}
	}
	ways := map[string]func(b *testing.B) (*stack, func(agent) caller){
		"http": func(b *testing.B) (*stack, func(agent) caller) { return dev(b, "--log-level", "warn"), through },
		"mcp": func(b *testing.B) (*stack, func(agent) caller) {
			return dev(b, "--log-level", "warn"), func(u agent) caller {
				session := u.overMCP("")
				return func(tool, arguments string) bool {
					result, err := session.CallTool(b.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
					return err == nil && !result.IsError
				}
			}
		},
		"kafka": func(b *testing.B) (*stack, func(agent) caller) {
			s := cluster(b, "--log-level", "warn")
			broker, err := kafka.NewTransport(b.Context(), kafka.Config{Brokers: []string{s.brokers}, TopicPrefix: s.topicPrefix}, "")
			must(b, err)
			b.Cleanup(func() { broker.Close() })
			return s, func(u agent) caller { return through(agent{s, u.token, toolbus.NewClient(broker, u.token)}) }
		},
	}
	for _, way := range slices.Sorted(maps.Keys(ways)) {
		b.Run(way, func(b *testing.B) {
			s, connect := ways[way](b)
			for _, c := range benchCases(s) {
				call := connect(c.by)
				b.Run(c.tool+c.name, func(b *testing.B) {
					var watch stopwatch
					for b.Loop() {
						arguments, ok := c.arguments(), false
						if watch.time(func() { ok = call(c.tool, arguments) }); !ok {
							b.Fatal(c.by.call(c.tool, "%s", arguments))
						}
					}
					b.ReportMetric(0, "ns/op")
					watch.report(b, "call")
				})
			}
		})
	}
}

// The benchmarks are not run in CI, so this keeps their cases complete and working.
func TestEveryToolHasABenchmarkCase(t *testing.T) {
	t.Parallel()
	s, covered := dev(t), map[string]bool{}
	for _, c := range benchCases(s) {
		if c.name == "" || !covered[c.tool] {
			c.by.ok(c.tool, "%s", c.arguments())
		}
		covered[c.tool] = true
	}
	out, _ := run(t, "tools", "export", "--format", "mcp", "--role", "traveler,operator,approver")
	for _, tool := range names(parse(t, out).list("tools")) {
		equal(t, "whether "+tool+" has a case", covered[tool], true)
	}
}
