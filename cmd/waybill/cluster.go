package main

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/waybill/waybill/internal/engine"
	"github.com/waybill/waybill/projections"
	"github.com/waybill/waybill/toolbus/kafka"
)

// The roles of a process.
const (
	roleAll     = "all"
	roleGateway = "gateway"
	roleWorker  = "worker"
)

type clusterFlags struct {
	Role            string   `default:"all" enum:"all,gateway,worker" help:"all, gateway or worker. The last two need --kafka and --database."`
	Kafka           []string `placeholder:"HOST:PORT" help:"Kafka brokers. Default: calls stay in the process."`
	TopicPrefix     string   `default:"waybill" help:"Starts the names of the topics and the consumer group."`
	KafkaPartitions int      `default:"4" help:"Of new topics. No more workers than this take calls."`
	KafkaTLS        bool     `name:"kafka-tls" help:"Connect with TLS."`
	KafkaCA         string   `name:"kafka-ca" placeholder:"FILE" help:"PEM certificates to trust instead of the system's."`
	KafkaCert       string   `placeholder:"FILE" help:"PEM client certificate."`
	KafkaKey        string   `placeholder:"FILE" help:"Its key."`
	KafkaSASL       string   `name:"kafka-sasl" placeholder:"MECHANISM" help:"PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."`
	KafkaUser       string   `placeholder:"NAME" help:"For SASL."`
	KafkaPassword   string   `placeholder:"SECRET" help:"For SASL."`
}

func (f clusterFlags) usesKafka() bool { return strings.Join(f.Kafka, "") != "" }

func (s settings) checkRole() error {
	if s.Role != roleAll && (!s.usesKafka() || s.Database == "") {
		return errors.New("--role " + s.Role + " needs --kafka and --database, through which the processes work together")
	}
	return nil
}

func (f clusterFlags) kafka(c *engine.Config) kafka.Config {
	return kafka.Config{
		Brokers: f.Kafka, TopicPrefix: f.TopicPrefix, Partitions: f.KafkaPartitions, Log: c.Log,
		TLS: f.KafkaTLS, CAFile: f.KafkaCA, CertFile: f.KafkaCert, KeyFile: f.KafkaKey,
		SASLMechanism: f.KafkaSASL, SASLUser: f.KafkaUser, SASLPassword: f.KafkaPassword,
	}
}

// connect gives an otherwise complete configuration this role's ends of the bus.
func (f clusterFlags) connect(ctx context.Context, c *engine.Config, undo *closers) error {
	if !f.usesKafka() {
		c.Bus = engine.LocalBus()
		return nil
	}
	if f.Role != roleWorker {
		config := f.kafka(c)
		draft, err := engine.Assemble(*c) // for the tools' time-outs
		if err != nil {
			return err
		}
		config.Registry = draft.Registry
		transport, err := kafka.NewTransport(ctx, config, config.ReplyTopic("gateway"))
		if err != nil {
			return err
		}
		undo.add(transport.Close)
		c.Bus.Calls, c.Bus.Ready = transport, transport.Ready
	}
	if f.Role == roleGateway {
		return nil
	}
	events, err := kafka.NewEvents(ctx, f.kafka(c))
	if err != nil {
		return err
	}
	undo.add(events.Close)
	c.Announcers["kafka"] = func(ctx context.Context, list []projections.Announcement) error {
		records := make([]kafka.Event, len(list))
		for i, announcement := range list {
			value, _ := json.Marshal(announcement) // strings, a number and a stored time
			records[i] = kafka.Event{Key: announcement.BookingID, Value: value}
		}
		return events.Publish(ctx, records)
	}
	worker, err := kafka.NewWorker(ctx, f.kafka(c), c.Metrics)
	if err != nil {
		return err
	}
	undo.add(worker.Close)
	c.Bus.Commands, c.Bus.Results, c.Bus.Ready = worker, worker, worker.Ready
	return nil
}
