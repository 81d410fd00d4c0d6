package event

import (
	"errors"
	"io"
	"strings"
)

type plainEvent struct {
	Kind    string
	TID     uint32
	Payload any
}

func readText(text string) (events []plainEvent, err error) {
	r := NewReader("log", strings.NewReader(text))
	e, err := r.Next()
	for ; err == nil; e, err = r.Next() {
		events = append(events, plainEvent{e.Shape.Kind, e.TID, e.Any(e.Shape.Layout.Tree())})
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return events, err
}
