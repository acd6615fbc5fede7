package dial

import (
	"encoding/json"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/internal/safejson"
)

// MaxAnswer bounds an answer that ReadAnswer takes. client-go would read one of any size.
const MaxAnswer = 8 << 20

// BadAnswer is an answer that came, but is of no use.
type BadAnswer string

func (b BadAnswer) Error() string { return string(b) }

// ReadAnswer decodes one object or Page. Any error but a BadAnswer is the connection's.
func ReadAnswer[T any](body io.Reader) (*T, error) {
	data, err := io.ReadAll(io.LimitReader(body, MaxAnswer+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxAnswer {
		return nil, BadAnswer(fmt.Sprintf("an answer of more than %d MiB", MaxAnswer>>20))
	}
	var answer T
	if _, err := safejson.Unmarshal(data, &answer, ""); err != nil {
		return nil, BadAnswer("an answer that the hub cannot read: " + err.Error())
	}
	return &answer, nil
}

// Page is a part of a list. Its items are decoded one at a time, by Item, since a few bytes of JSON
// can stand for a large struct.
type Page struct {
	Metadata metav1.ListMeta   `json:"metadata"`
	Items    []json.RawMessage `json:"items"`
}

// Item decodes an item of a Page, or returns nil if it holds a bad value.
func Item[T any](raw json.RawMessage) *T {
	var item T
	if problem, err := safejson.Unmarshal(raw, &item, ""); err != nil || problem != "" {
		return nil
	}
	return &item
}
