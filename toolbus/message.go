package toolbus

import (
	"context"

	"github.com/ThreeDotsLabs/watermill/message"
)

// The topics that a worker's router reads and writes.
const (
	TopicCommands = "waybill.commands"
	TopicResults  = "waybill.results"
)

// Between a transport and the pipeline, commands and results ride typed in their messages'
// contexts. Only a transport that leaves the process encodes them.
type (
	commandKey struct{}
	resultKey  struct{}
)

// CommandMessage wraps a command for a dispatcher. The end of ctx means that the caller has left.
func CommandMessage(ctx context.Context, cmd *Command) *message.Message {
	return message.NewMessageWithContext(context.WithValue(ctx, commandKey{}, cmd), cmd.CallID, nil)
}

// CommandOf is the command that a message carries or answers, or nil.
func CommandOf(msg *message.Message) *Command {
	cmd, _ := msg.Context().Value(commandKey{}).(*Command)
	return cmd
}

// ResultMessage wraps a result for a publisher. ctx is that of the command's message.
func ResultMessage(ctx context.Context, result *Result) *message.Message {
	return message.NewMessageWithContext(context.WithValue(ctx, resultKey{}, result), result.CallID, nil)
}

// ResultOf is the result that a message carries, or nil.
func ResultOf(msg *message.Message) *Result {
	result, _ := msg.Context().Value(resultKey{}).(*Result)
	return result
}
