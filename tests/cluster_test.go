package tests

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/waybill/waybill/internal/testenv"
)

var masterKey = strings.Repeat("k", 43) + "="

// clusters keeps the tests within PostgreSQL's connections.
var clusters = make(chan struct{}, 5)

// cluster is a gateway and two workers as separate processes, on Kafka and PostgreSQL.
func cluster(t testing.TB, flags ...string) *stack {
	brokers := testenv.Kafka(t)
	clusters <- struct{}{}
	t.Cleanup(func() { <-clusters })
	return clusterOn(t, brokers, testenv.Postgres(t), flags...)
}

func clusterOn(t testing.TB, brokers, database string, flags ...string) *stack {
	s, address, providers := withSandbox(t)
	s.brokers, s.topicPrefix, s.database = brokers, "test"+strings.ToLower(rand.Text()), database
	shared := slices.Concat(providers, commonFlags, []string{
		"--kafka", brokers, "--topic-prefix", s.topicPrefix, "--database", database, "--master-key", masterKey, "--public-url", s.url,
	}, flags)
	// They start together, on an empty database.
	s.servers = []*process{launch(t, address, append([]string{"serve", "--role", "gateway"}, shared...)...)}
	for range 2 {
		s.servers = append(s.servers, launch(t, freeAddress(), append([]string{"serve", "--role", "worker"}, shared...)...))
	}
	for _, p := range s.servers {
		p.ready()
	}
	return s
}

// ownServices are a broker and a database that a test may crash.
func ownServices(t testing.TB, env ...string) (brokers, database string, control func(command string) string) {
	testenv.Kafka(t)
	testenv.Need(t, "WAYBILL_TEST_DATABASE", "this needs PostgreSQL, which `make test` starts if it is installed")
	dir := filepath.Join(os.TempDir(), "waybill-services-"+rand.Text()) // PostgreSQL's user cannot enter t.TempDir
	control = func(command string) string {
		cmd := exec.Command("../scripts/services", command)
		cmd.Env, cmd.Stderr = slices.Concat(os.Environ(), env, []string{"WAYBILL_SERVICES_DIR=" + dir}), t.Output()
		out, err := cmd.Output()
		must(t, err)
		return string(out)
	}
	t.Cleanup(func() { control("stop") })
	found := regexp.MustCompile(`WAYBILL_KAFKA=(\S+)\s+WAYBILL_DATABASE=(\S+)`).FindStringSubmatch(control("start"))
	return found[1], found[2], control
}

func TestAClusterOutlivesItsWorkersBrokerAndDatabase(t *testing.T) {
	t.Parallel()
	brokers, database, control := ownServices(t)
	s := clusterOn(t, brokers, database)
	c := s.crowd(6)
	c.progress()

	s.servers[1].kill()
	c.progress()
	s.servers[1].launch()
	s.servers[1].ready()
	control("restart-kafka")
	c.progress()
	control("restart-postgres")
	c.progress()
	s.servers[2].stop()
	c.progress()
	c.audit()
}

func TestEveryRoleServesHealthAndLagAndOnlyGatewaysServeCalls(t *testing.T) {
	t.Parallel()
	s := cluster(t)
	s.user("u").flight()
	gateway, worker := s.servers[0].url, s.servers[1].url
	contains(t, s.get(gateway+"/metrics"), "waybill_projection_lag_seconds")
	eventually(t, "the consumer's lag", func() bool {
		return strings.Contains(s.get(worker+"/metrics")+s.get(s.servers[2].url+"/metrics"), "waybill_kafka_consumer_lag")
	})
	equal(t, "a call to a worker", s.status(http.MethodPost, worker+"/v1/tools/trip", "{}"), http.StatusNotFound)
}

func TestStatusChangesReachTheEventsTopic(t *testing.T) {
	t.Parallel()
	kcat, err := exec.LookPath("kcat")
	if err != nil {
		testenv.Need(t, "WAYBILL_TEST_KCAT", "this needs kcat on the PATH")
	}
	s := cluster(t)
	o := s.user("u").flightAndHotel()
	o.payUntil("confirmed")
	var records string
	eventually(t, "the last announcement", func() bool {
		out, _ := exec.Command(kcat, "-b", s.brokers, "-C", "-t", s.topicPrefix+".events", "-e", "-q").Output() // tried again if it fails
		records = string(out)
		return strings.Contains(records, `"confirmed"`)
	})
	contains(t, records, `"pricing"`, `"awaiting_payment"`, `"processing"`, o.cart.text("trip_id"), `"user_id":"u"`, `"conversation_id":"conversation-1"`)
	lacks(t, records, "Lastname", "http")
}

func TestThePythonRuntimeBooksOverKafka(t *testing.T) {
	t.Parallel()
	interpreter := python(t)
	s := cluster(t)
	s.example([]string{"WAYBILL_KAFKA=" + s.brokers, "WAYBILL_TOPIC_PREFIX=" + s.topicPrefix}, interpreter, "../examples/python-kafka/agent.py")
}

func TestAnEmbeddedFolderGrowsIntoPostgreSQL(t *testing.T) {
	t.Parallel()
	database := testenv.Postgres(t)
	s := dev(t)
	done, unpaid := s.user("u").flightAndHotel(), s.user("u").flightAndHotel()
	before := done.payUntil("confirmed").String()
	migrate := []string{"migrate", "--data", s.data, "--database", database}
	out, _ := run(t, migrate...)
	contains(t, out, "another waybill")
	s.servers[0].stop()

	out, ok := run(t, migrate...)
	equal(t, "success, after "+out, ok, true)
	must(t, os.Remove(filepath.Join(s.data, "waybill.db")))
	s.servers[0].args = append(s.servers[0].args, "--database", database)
	s.restart()
	equal(t, "the booking", done.read().text("booking"), before)
	unpaid.payUntil("confirmed")
	equal(t, "the confirmed trips", len(done.ok("trips_list", `{"status":"confirmed"}`).list("trips")), 2)
}

func TestLiveKeysRefuseTheComposeFilesSecretsAndTestData(t *testing.T) {
	t.Parallel()
	compose, err := os.ReadFile("../docker-compose.yml")
	must(t, err)
	live := []string{
		"serve", "--listen", "127.0.0.1:0", "--public-url", "https://book.example", "--stripe-url", "https://127.0.0.1:1",
		"--stripe-key", "sk_live_1", "--auth-secret", authSecret,
	}
	for flag, variable := range map[string]string{
		"--master-key": "WAYBILL_MASTER_KEY", "--auth-secret": "WAYBILL_AUTH_SECRET", "--stripe-webhook-secret": "WAYBILL_STRIPE_WEBHOOK_SECRET", "--database": "POSTGRES_PASSWORD",
	} {
		value := regexp.MustCompile(fmt.Sprintf(`\$\{%s:-([^}]+)\}`, variable)).FindSubmatch(compose)[1]
		out, _ := run(t, append(live, flag, string(value))...)
		contains(t, out, flag+" has the sandbox's public default")
	}

	s := dev(t)
	s.servers[0].stop()
	out, _ := run(t, append(live, "--stripe-webhook-secret", webhookSecret, "--data", s.data)...)
	contains(t, out, "holds test bookings")
}
