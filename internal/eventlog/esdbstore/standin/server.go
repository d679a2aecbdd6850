// Package standin is a small EventStoreDB for tests, in memory, on the client's own gRPC stubs.
// It follows the server's documented behaviour, so it proves only our reading of that.
package standin

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/shared"
	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/waybill/waybill/internal/eventlog"
)

const maxAppendBytes = 1 << 20

type record = streams.ReadResp_ReadEvent_RecordedEvent

type server struct {
	streams.UnimplementedStreamsServer
	appended eventlog.Signal

	mu      sync.Mutex
	all     []*record
	streams map[string][]*record
	// deleted counts the events of each stream that reads of it no longer show.
	deleted map[string]int
}

// Start serves on loopback until the test ends, and returns the URL.
func Start(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &server{streams: map[string][]*record{}, deleted: map[string]int{}}
	s.addSystemEvent("$user-admin", "$UserCreated")
	rpc := grpc.NewServer()
	streams.RegisterStreamsServer(rpc, s)
	go func() { _ = rpc.Serve(listener) }() // it ends with Stop
	t.Cleanup(rpc.Stop)
	return "esdb://" + listener.Addr().String() + "?tls=false"
}

func (s *server) Append(call streams.Streams_AppendServer) error {
	header, err := call.Recv()
	if err != nil {
		return err
	}
	var proposed []*streams.AppendReq_ProposedMessage
	for size := 0; ; {
		next, err := call.Recv()
		if errors.Is(err, io.EOF) {
			return call.SendAndClose(s.append(header.GetOptions(), proposed))
		}
		if err != nil {
			return err
		}
		event := next.GetProposedMessage()
		if size += len(event.Data) + len(event.CustomMetadata); size > maxAppendBytes {
			return status.Error(codes.InvalidArgument, "maximum append size exceeded")
		}
		proposed = append(proposed, event)
	}
}

func (s *server) append(options *streams.AppendReq_Options, proposed []*streams.AppendReq_ProposedMessage) *streams.AppendResp {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := string(options.StreamIdentifier.StreamName)
	stored := s.streams[name]
	expected := len(stored)
	switch wanted := options.ExpectedStreamRevision.(type) {
	case *streams.AppendReq_Options_NoStream:
		expected = s.deleted[name]
	case *streams.AppendReq_Options_Revision:
		expected = int(wanted.Revision) + 1
	}
	// The same ids at the same revisions succeed without being written again.
	repeated := expected+len(proposed) <= len(stored) && slices.EqualFunc(stored[expected:][:len(proposed)], proposed,
		func(r *record, p *streams.AppendReq_ProposedMessage) bool { return r.Id.String() == p.Id.String() })
	if expected == len(stored) {
		for _, event := range proposed {
			s.add(name, event)
		}
	} else if !repeated {
		return &streams.AppendResp{Result: &streams.AppendResp_WrongExpectedVersion_{WrongExpectedVersion: &streams.AppendResp_WrongExpectedVersion{}}}
	}
	return &streams.AppendResp{Result: &streams.AppendResp_Success_{Success: &streams.AppendResp_Success{}}}
}

// Delete is the soft one: it writes the stream's metadata, and the events stay in the whole log.
func (s *server) Delete(_ context.Context, request *streams.DeleteReq) (*streams.DeleteResp, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := string(request.Options.StreamIdentifier.StreamName)
	if len(s.streams[name]) == 0 {
		return nil, status.Error(codes.FailedPrecondition, "wrong expected version")
	}
	s.deleted[name] = len(s.streams[name])
	s.addSystemEvent("$$"+name, "$metadata")
	return &streams.DeleteResp{PositionOption: &streams.DeleteResp_Position_{Position: &streams.DeleteResp_Position{}}}, nil
}

func (s *server) addSystemEvent(stream, kind string) {
	s.add(stream, &streams.AppendReq_ProposedMessage{Metadata: map[string]string{"type": kind, "content-type": "application/json"}, Data: []byte("{}")})
}

func (s *server) add(stream string, event *streams.AppendReq_ProposedMessage) {
	position := uint64(137)
	if len(s.all) > 0 { // positions are offsets in a file
		last := s.all[len(s.all)-1]
		position += last.CommitPosition + uint64(len(last.Data))
	}
	metadata := maps.Clone(event.Metadata)
	metadata["created"] = strconv.FormatInt(time.Now().UnixNano()/100, 10)
	r := &record{
		Id: event.Id, StreamIdentifier: &shared.StreamIdentifier{StreamName: []byte(stream)}, StreamRevision: uint64(len(s.streams[stream])),
		CommitPosition: position, PreparePosition: position, Metadata: metadata, CustomMetadata: event.CustomMetadata, Data: event.Data,
	}
	s.all, s.streams[stream] = append(s.all, r), append(s.streams[stream], r)
	s.appended.Raise()
}
