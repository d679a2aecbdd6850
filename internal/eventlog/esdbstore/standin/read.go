package standin

import (
	"slices"
	"sort"
	"strings"

	"github.com/EventStore/EventStore-Client-Go/v4/protos/streams"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Read serves the reads that the store makes, and refuses the rest.
func (s *server) Read(request *streams.ReadReq, call streams.Streams_ReadServer) error {
	options := request.Options
	fromEnd, backwards := options.GetAll().GetEnd() != nil, options.ReadDirection == streams.ReadReq_Options_Backwards
	all := s.wholeLog()
	var records []*record
	switch {
	case options.GetSubscription() != nil && fromEnd:
		return s.subscribe(call, len(all), options.GetFilter().GetStreamIdentifier().GetPrefix())
	case backwards && fromEnd && options.GetCount() == 1:
		records = all[len(all)-1:]
	case backwards || fromEnd || options.GetSubscription() != nil:
		return status.Error(codes.Unimplemented, "the stand-in does not serve this read")
	case options.GetAll() != nil:
		from := options.GetAll().GetPosition().GetCommitPosition()
		records = all[sort.Search(len(all), func(i int) bool { return all[i].CommitPosition >= from }):]
	default:
		var found bool
		if records, found = s.stream(options.GetStream()); !found {
			missing := &streams.ReadResp_StreamNotFound{StreamIdentifier: options.GetStream().StreamIdentifier}
			return call.Send(&streams.ReadResp{Content: &streams.ReadResp_StreamNotFound_{StreamNotFound: missing}})
		}
	}
	return send(call, records[:min(uint64(len(records)), options.GetCount())])
}

func (s *server) wholeLog() []*record {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.all
}

func (s *server) stream(options *streams.ReadReq_Options_StreamOptions) (records []*record, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := options.StreamIdentifier.StreamName
	records, deleted := s.streams[string(name)], s.deleted[string(name)]
	return records[min(max(int(options.GetRevision()), deleted), len(records)):], len(records) > deleted
}

func (s *server) subscribe(call streams.Streams_ReadServer, seen int, prefixes []string) error {
	err := call.Send(&streams.ReadResp{Content: &streams.ReadResp_Confirmation{Confirmation: &streams.ReadResp_SubscriptionConfirmation{}}})
	for err == nil {
		appended := s.appended.Next()
		fresh := slices.Clone(s.wholeLog()[seen:])
		seen += len(fresh)
		err = send(call, slices.DeleteFunc(fresh, func(r *record) bool {
			return !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(string(r.StreamIdentifier.StreamName), prefix) })
		}))
		select {
		case <-appended:
		case <-call.Context().Done():
			return call.Context().Err()
		}
	}
	return err
}

func send(call streams.Streams_ReadServer, records []*record) error {
	for _, r := range records {
		event := &streams.ReadResp_ReadEvent{Event: r, Position: &streams.ReadResp_ReadEvent_CommitPosition{CommitPosition: r.CommitPosition}}
		if err := call.Send(&streams.ReadResp{Content: &streams.ReadResp_Event{Event: event}}); err != nil {
			return err
		}
	}
	return nil
}
